/* Takes constants from the middle of a pool whose start is lost. Nothing says where one begins, but
 * a reading that is out of step soon meets a key that no pool has, or a field that makes no sense.
 * So a long row of constants without either is believed, apart from its ends, which may have fitted
 * by chance. */
#include "formats/jfr/reading/chunk.h"

enum {
    SHORTEST_ROW = 6,
    DOUBTED_AT_START = 2,
    DOUBTED_AT_END = 2,
};

struct stray_search {
    struct jfr_chunk *chunk;
    const struct jfr_type *type;
    struct cursor cursor;
    size_t keys; /* that the constant at hand has, and that are known */
    int64_t *effort;
};

static void check_key(void *context, const struct jfr_field *field, uint64_t key)
{
    struct stray_search *search = context;
    if (field && jfr_constant_of(&search->chunk->pools, field->type, key))
        search->keys++;
    else if (field && key)
        cursor_fail(&search->cursor);
}

/* A symbol has no keys. Its text vouches for it, since no name in Java has a control character. */
static bool take_symbol(struct stray_search *search)
{
    struct cursor *cursor = &search->cursor;
    if (cursor_u8(cursor) != JFR_STRING_UTF8)
        return false;
    struct bytes text = cursor_bytes(cursor, jfr_count(cursor));
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] < ' ')
            return false;
    }
    *search->effort -= (int64_t)text.length;
    return !cursor->failed;
}

static bool is_signature(const struct jfr_constant *symbol)
{
    struct cursor cursor = cursor_over(symbol->value, ORDER_BIG);
    return cursor_u8(&cursor) == JFR_STRING_UTF8 && jfr_count(&cursor) && cursor_u8(&cursor) == '(';
}

/* async-profiler counts each pool's keys from 1, so nearly any small number is a known key. */
static bool makes_sense(const struct jfr_pools *pools, const struct jfr_field *field,
                        struct cursor value)
{
    if (field->is_array)
        return true;
    if (strcmp(field->type->name, "boolean") == 0)
        return cursor_u8(&value) <= 1;
    bool is_descriptor = strcmp(field->name, "descriptor") == 0;
    if (field->form != JFR_FORM_KEY || (!is_descriptor && strcmp(field->name, "name") != 0))
        return true;
    const struct jfr_constant *symbol = jfr_constant_of(pools, field->type, jfr_integer(&value));
    return symbol && is_signature(symbol) == is_descriptor;
}

static void take_fields(struct stray_search *search)
{
    struct cursor *cursor = &search->cursor;
    for (size_t i = 0; i < search->type->field_count && !cursor->failed; i++) {
        const struct jfr_field *field = &search->type->fields[i];
        if (makes_sense(&search->chunk->pools, field, *cursor))
            jfr_walk_field(cursor, field, &(struct jfr_visitor){check_key, search});
        else
            cursor_fail(cursor);
    }
}

static bool take_constant(struct stray_search *search, struct jfr_constant *constant)
{
    struct cursor *cursor = &search->cursor;
    *constant = (struct jfr_constant){.type = search->type, .key = jfr_integer(cursor)};
    size_t start = cursor->position;
    search->keys = 0;
    bool is_symbol =
        search->type->field_count == 1 && search->type->fields->form == JFR_FORM_STRING;
    if (!is_symbol)
        take_fields(search);
    *search->effort -= (int64_t)search->keys + 1;
    if (cursor->failed || !constant->key || !(is_symbol ? take_symbol(search) : search->keys > 0))
        return false;
    constant->value = bytes_of(cursor->data + start, cursor->position - start);
    return true;
}

/* The frames of a stack repeat themselves, and the keys of a pool do not. */
static bool repeats_key(uint64_t recent[SHORTEST_ROW], size_t count, uint64_t key)
{
    for (size_t i = 0; i < MIN(count, (size_t)SHORTEST_ROW); i++) {
        if (recent[i] == key)
            return true;
    }
    recent[count % SHORTEST_ROW] = key;
    return false;
}

/* Adds the row that starts the bytes. Gives how many of them it has, or 0 if it is too short. */
static size_t take_row(struct stray_search *search, struct bytes bytes)
{
    struct jfr_pools *pools = &search->chunk->pools;
    size_t before = pools->constants.count;
    size_t count = 0, length = 0;
    search->cursor = cursor_over(bytes, ORDER_BIG);
    uint64_t recent[SHORTEST_ROW] = {0};
    for (struct jfr_constant constant;
         take_constant(search, &constant) && !repeats_key(recent, count, constant.key); count++) {
        length = search->cursor.position;
        if (count >= DOUBTED_AT_START)
            pools->failed |= !ARRAY_PUSH(&pools->constants, constant);
    }
    if (count < SHORTEST_ROW || pools->failed) {
        pools->constants.count = before;
        return 0;
    }
    pools->constants.count -= length < bytes.length ? DOUBTED_AT_END : 0;
    return length;
}

/* Adds the constants if the bytes are just one pool, with its type and count. Its ends need no
 * doubt then, and a stack is only found if all its methods are. */
static void take_whole_pool(struct stray_search *search, struct bytes bytes)
{
    struct jfr_pools *pools = &search->chunk->pools;
    search->cursor = cursor_over(bytes, ORDER_BIG);
    if (jfr_integer(&search->cursor) != search->type->id)
        return;
    size_t before = pools->constants.count;
    size_t stated = jfr_count(&search->cursor), count = 0;
    uint64_t recent[SHORTEST_ROW] = {0};
    for (struct jfr_constant constant; count < stated && take_constant(search, &constant) &&
                                       !repeats_key(recent, count, constant.key);
         count++)
        pools->failed |= !ARRAY_PUSH(&pools->constants, constant);
    if (count < MAX(stated, (size_t)SHORTEST_ROW) || search->cursor.position != bytes.length)
        pools->constants.count = before;
}

/* Where bytes are missing from a checkpoint, nothing shows the place. The start of one constant and
 * the end of another may meet there, and look like one. */
static bool has_hidden_joint(const struct jfr_chunk *chunk, const struct jfr_gap *gap)
{
    struct jfr_record record = jfr_record_at(chunk->bytes, gap->offset);
    return gap->kind == LOSS_CORRUPT && record.type == JFR_CHECKPOINT && record.size > gap->length;
}

static void search_gap(struct stray_search *search, const struct jfr_gap *gap)
{
    struct bytes rest =
        bytes_of(search->chunk->bytes.data + gap->unread.offset, gap->unread.length);
    for (size_t offset = 0; *search->effort > 0 && offset < rest.length; offset++)
        take_whole_pool(search, bytes_after(rest, offset));
    while (rest.length && *search->effort > 0) {
        size_t length = take_row(search, rest);
        rest = bytes_after(rest, MAX(length, 1));
    }
}

void jfr_rescue_strays(struct jfr_chunk *chunk, int64_t *effort)
{
    /* What makes names, each after those that it has keys of. */
    static const char *const types[] = {"jdk.types.Symbol", "java.lang.Class", "jdk.types.Method",
                                        "jdk.types.StackTrace"};
    for (size_t i = 0; i < COUNT_OF(types) && chunk->gaps.count; i++) {
        struct stray_search search = {chunk, jfr_type_named(&chunk->schema, types[i]),
                                      .effort = effort};
        size_t first = chunk->pools.constants.count;
        ARRAY_EACH(gap, &chunk->gaps) {
            /* Other pools of texts look like that of symbols. */
            if (search.type && (i > 0 || gap->broken_pool == search.type) &&
                !has_hidden_joint(chunk, gap))
                search_gap(&search, gap);
        }
        jfr_pools_index(&chunk->pools, first);
    }
}
