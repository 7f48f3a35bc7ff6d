/* Times, ids and phases. */
#include "formats/trace_json/structure/members.h"

#include "libtrace/base/words.h"

const struct mark_key mark_keys[4] = {
    {MARK_CUT_START, "cut_start"},
    {MARK_CUT_END, "cut_end"},
    {MARK_WIDENED, "widened"},
    {MARK_SPILLED, "overlapping"},
};

struct column_value member_as_time(struct bytes value, uint64_t bias)
{
    int64_t time;
    enum json_precision precision = json_fixed(json_unquoted(value), TIME_DECIMALS, &time);
    if (precision == JSON_NO_NUMBER)
        return (struct column_value){ABSENT, false};
    if (time < 0 && (uint64_t)-time > bias)
        return (struct column_value){0, false};
    return (struct column_value){(uint64_t)time + bias,
                                 precision == JSON_EXACT && !json_is_string(value)};
}

struct column_value member_as_task(struct bytes value)
{
    const uint32_t first_hashed = 1U << 31;
    int64_t number;
    if (value.length == 0)
        return (struct column_value){ABSENT, false};
    if (json_fixed(json_unquoted(value), 0, &number) == JSON_EXACT && number >= 0 &&
        number < ABSENT_ID)
        return (struct column_value){(uint64_t)number, !json_is_string(value)};
    return (struct column_value){
        first_hashed + hash_bytes(0, json_unquoted(value)) % (ABSENT_ID - first_hashed), false};
}

uint64_t member_as_id(struct bytes value)
{
    struct bytes text = json_unquoted(value);
    uint64_t id = 0;
    bool is_number = bytes_start_with(text, "0x") ? word_as_hex(bytes_after(text, 2), &id)
                                                  : word_as_decimal(text, &id);
    return is_number || text.length == 0 ? id : hash_bytes(0, text);
}
