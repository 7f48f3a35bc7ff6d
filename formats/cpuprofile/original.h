/* Gives a .cpuprofile back as it was read, if all of it has come through unchanged. */
#ifndef FORMATS_CPUPROFILE_ORIGINAL_H
#define FORMATS_CPUPROFILE_ORIGINAL_H

#include "formats/cpuprofile/cpuprofile.h"
#include "libtrace/io/value_spool.h"

struct v8_original {
    bool has_source; /* some rows came from a .cpuprofile */

    /* The rest is private. */
    struct value_spool pieces;
    struct value_spool samples;
    struct value_spool times;
    struct cpuprofile_hash hash;
    struct buffer last_time;
    struct buffer scratch;
    uint64_t stated_hash;
    bool has_end;
    bool is_changed;
};

void v8_original_init(struct v8_original *original, tbt_session *session);
void v8_original_release(struct v8_original *original);

TBT_MUST_CHECK tbt_status v8_original_add(struct v8_original *original, const tbt_batch *batch);
bool v8_original_is_whole(const struct v8_original *original);
TBT_MUST_CHECK tbt_status v8_original_write(struct v8_original *original, struct output *output);

#endif
