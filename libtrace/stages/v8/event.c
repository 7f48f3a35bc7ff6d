/* Finding V8's events among a timeline's rows. */
#include "libtrace/stages/v8/event.h"

#include "libtrace/base/hash.h"
#include "libtrace/base/json.h"
#include "libtrace/base/words.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/trace_source.h"

enum v8_kind v8_kind_of(const tbt_batch *batch, const struct sample *row)
{
    if (row->shape != SHAPE_INSTANT || row->time == ABSENT)
        return V8_NONE;
    struct bytes name = catalog_bytes(batch->session->catalog, row_name(batch, row));
    enum v8_kind kind = words_equal(name, "ProfileChunk") ? V8_CHUNK
                        : words_equal(name, "Profile")    ? V8_PROFILE
                                                          : V8_NONE;
    return kind != V8_NONE && trace_source_of(batch, row).phase == 'P' ? kind : V8_NONE;
}

uint64_t v8_profile_of(const tbt_batch *batch, const struct sample *row)
{
    struct sample process = *row;
    process.tid = ABSENT_ID;
    uint64_t hash = row_thread(batch, &process);
    /* Each member stands after a comma, as in an object that is already open. */
    struct json members = json_over(trace_source_of(batch, row).members);
    members.has_begun = true;
    for (struct bytes key, value; json_next_member(&members, &key, &value);) {
        if (words_equal(key, "id") || words_equal(key, "id2"))
            return hash_bytes(hash, value);
    }
    return hash;
}

struct bytes v8_data_of(const tbt_batch *batch, const struct sample *row)
{
    return json_member(trace_source_of(batch, row).arguments, "data");
}

bool v8_read_time(struct bytes number, uint64_t *time)
{
    int64_t nanoseconds = 0;
    bool is_number = json_fixed(json_unquoted(number), 3, &nanoseconds) != JSON_NO_NUMBER;
    *time = is_number ? (uint64_t)nanoseconds : 0;
    return is_number;
}
