/* Each constant is encoded when it is first used, with the fields that fresh_types.c declares. What
 * the columns do not hold is null, 0 or -1. */
#include "formats/jfr/writing/composer.h"

#include "formats/jfr/structure/basis.h"
#include "formats/jfr/structure/pools.h"
#include "libtrace/model/label.h"

#define NO_NUMBER UINT32_MAX /* -1 as an int */

/* A tick is a nanosecond. The first event has this many, which leaves room for earlier ones. */
#define FIRST_TICKS (UINT64_C(1) << 41)

void jfr_composer_release(struct jfr_composer *composer)
{
    for (size_t id = 0; id < COUNT_OF(composer->pools); id++) {
        map_release(&composer->pools[id].keys);
        buffer_release(&composer->pools[id].entries);
    }
    strings_release(&composer->texts);
    map_release(&composer->calls);
    ARRAY_RELEASE(&composer->batch_calls);
    ARRAY_RELEASE(&composer->path);
    buffer_release(&composer->body);
    buffer_release(&composer->frames);
    buffer_release(&composer->name);
    *composer = (struct jfr_composer){0};
}

void jfr_composer_begin_batch(struct jfr_composer *composer)
{
    composer->batch_calls.count = 0;
}

const struct jfr_sample_kind *jfr_kind_named(const char *name)
{
    for (size_t i = 0; i < JFR_SAMPLE_KINDS; i++) {
        if (strcmp(jfr_sample_kinds[i].name, name) == 0)
            return &jfr_sample_kinds[i];
    }
    return NULL;
}

/* Gives the constant's key. If it is new, the result is where its fields go, and else NULL. */
static struct buffer *find_constant(struct jfr_composer *composer, enum jfr_fresh_id type,
                                    uint64_t first, uint64_t second, uint64_t *key)
{
    struct jfr_fresh_pool *pool = &composer->pools[type];
    struct map_entry *entry = map_entry(&pool->keys, first, second);
    composer->failed |= !entry;
    *key = entry ? entry->value : 0;
    if (!entry || entry->value)
        return NULL;
    *key = entry->value = pool->keys.entries.count;
    jfr_put_integer(&pool->entries, *key);
    return &pool->entries;
}

/* For a type that has only a string. */
static uint64_t text_key(struct jfr_composer *composer, enum jfr_fresh_id type, struct bytes text)
{
    uint64_t key;
    struct buffer *out =
        find_constant(composer, type, strings_intern(&composer->texts, text), 0, &key);
    if (out)
        jfr_put_string(out, text);
    return key;
}

static uint64_t class_key(struct jfr_composer *composer, struct bytes name)
{
    uint64_t key;
    struct buffer *out =
        find_constant(composer, JFR_FRESH_CLASS, strings_intern(&composer->texts, name), 0, &key);
    if (!out)
        return key;
    composer->name.length = 0;
    for (size_t i = 0; i < name.length; i++)
        buffer_put_u8(&composer->name, name.data[i] == '.' ? '/' : name.data[i]);
    jfr_put_integer(out, 0); /* loader */
    jfr_put_integer(out, text_key(composer, JFR_FRESH_SYMBOL, buffer_bytes(&composer->name)));
    buffer_put_zeros(out, 2); /* package and modifiers */
    return key;
}

/* How much of a function's name is its class's. Readers would turn a slash in that into a dot. */
static size_t class_length(struct bytes name)
{
    size_t length = 0;
    for (size_t i = 0; i < name.length && name.data[i] != '/'; i++)
        length = name.data[i] == '.' ? i : length;
    return length;
}

/* The JDK's tools need a class and a descriptor, so the one may be empty, and the other is fixed.
 */
static uint64_t method_key(struct jfr_composer *composer, const struct catalog *catalog,
                           const struct symbol *symbol)
{
    uint32_t string = symbol->name;
    bool is_hidden = symbol->flags & SYMBOL_HIDDEN;
    uint64_t key;
    struct buffer *out = find_constant(composer, JFR_FRESH_METHOD, string, is_hidden, &key);
    if (!out)
        return key;
    struct bytes name = string ? catalog_bytes(catalog, string) : bytes_of_text(UNKNOWN_LABEL);
    size_t length = class_length(name);
    jfr_put_integer(out, class_key(composer, bytes_head(name, length)));
    jfr_put_integer(
        out, text_key(composer, JFR_FRESH_SYMBOL, bytes_after(name, length ? length + 1 : 0)));
    jfr_put_integer(out, text_key(composer, JFR_FRESH_SYMBOL, bytes_of_text("()V")));
    jfr_put_integer(out, 0); /* modifiers */
    buffer_put_u8(out, is_hidden);
    return key;
}

/* Equal stacks of all batches get the same number. */
static uint32_t call_of(struct jfr_composer *composer, const tbt_batch *batch, uint32_t node)
{
    composer->failed |= !ARRAY_EXTEND_TO(&composer->batch_calls, batch->nodes.count);
    if (composer->failed)
        return 0;
    uint32_t *known = composer->batch_calls.items;
    for (; node && !known[node]; node = batch_caller_of(batch, node))
        composer->failed |= !ARRAY_PUSH(&composer->path, node);
    uint32_t call = known[node];
    while (composer->path.count) {
        node = composer->path.items[--composer->path.count];
        const struct map_entry *entry =
            map_entry(&composer->calls, call, batch_frame_of(batch, node)->symbol);
        composer->failed |= !entry;
        call = known[node] = entry ? (uint32_t)(entry - composer->calls.entries.items) + 1 : 0;
    }
    return call;
}

static uint64_t stack_key(struct jfr_composer *composer, const tbt_batch *batch, uint32_t node)
{
    const struct catalog *catalog = batch->session->catalog;
    uint32_t call = call_of(composer, batch, node);
    uint64_t key = 0;
    struct buffer *out = call ? find_constant(composer, JFR_FRESH_STACK, call, 0, &key) : NULL;
    if (!out)
        return key;
    uint64_t frame_type = text_key(composer, JFR_FRESH_FRAME_TYPE, bytes_of_text("Unknown"));
    struct buffer *frames = &composer->frames;
    size_t depth = 0;
    for (frames->length = 0; node; node = batch_caller_of(batch, node), depth++) {
        const struct symbol *symbol = catalog_symbol(catalog, batch_frame_of(batch, node)->symbol);
        jfr_put_integer(frames, method_key(composer, catalog, symbol));
        jfr_put_integer(frames, symbol->line ? symbol->line : NO_NUMBER);
        jfr_put_integer(frames, NO_NUMBER); /* index in the bytecode */
        jfr_put_integer(frames, frame_type);
    }
    buffer_put_u8(out, 0); /* truncated */
    jfr_put_integer(out, depth);
    buffer_put(out, buffer_bytes(frames));
    return key;
}

static uint64_t thread_key(struct jfr_composer *composer, const struct catalog *catalog,
                           const struct sample *row)
{
    uint64_t key = 0;
    struct buffer *out =
        row->tid != ABSENT_ID || row->thread_name
            ? find_constant(composer, JFR_FRESH_THREAD, row->tid, row->thread_name, &key)
            : NULL;
    if (!out)
        return key;
    jfr_put_string(out, catalog_bytes(catalog, row->thread_name));
    jfr_put_integer(out, row->tid == ABSENT_ID ? 0 : row->tid);
    jfr_put_string(out, catalog_bytes(catalog, row->thread_name));
    jfr_put_integer(out, 0); /* its id in Java */
    return key;
}

/* That of the row's state or class. */
static uint64_t label_key(struct jfr_composer *composer, const tbt_batch *batch,
                          const struct sample *row, bool is_state)
{
    const struct catalog *catalog = batch->session->catalog;
    for (size_t i = 0; i < row_detail(batch, row)->labels.length; i++) {
        const struct label *label = row_label(batch, row, i);
        struct bytes text = catalog_bytes(catalog, label->text);
        if (text.length && strcmp(catalog_text(catalog, label->key),
                                  is_state ? JFR_STATE_LABEL : JFR_CLASS_LABEL) == 0)
            return is_state ? text_key(composer, JFR_FRESH_STATE, text) : class_key(composer, text);
    }
    return 0;
}

void jfr_compose_event(struct jfr_composer *composer, const tbt_batch *batch,
                       const struct sample *row, const struct jfr_sample_kind *kind,
                       struct buffer *out)
{
    uint64_t time = row->time <= INT64_MAX ? row->time : 0;
    if (composer->count++ == 0) {
        composer->origin = time;
        composer->time = NO_TIME_RANGE;
    }
    time_range_include(&composer->time, time);
    struct buffer *body = &composer->body;
    bool lasts = jfr_kind_lasts(kind);
    jfr_put_integer(body, JFR_FRESH_SAMPLE + (size_t)(kind - jfr_sample_kinds));
    jfr_put_integer(body, FIRST_TICKS + time - composer->origin);
    if (lasts)
        jfr_put_integer(body, row->weight);
    jfr_put_integer(body, thread_key(composer, batch->session->catalog, row));
    jfr_put_integer(body, stack_key(composer, batch, row->stack));
    if (kind->has_state || *kind->class_field)
        jfr_put_integer(body, label_key(composer, batch, row, kind->has_state));
    if (*kind->weight && !lasts)
        jfr_put_integer(body, row->weight);
    jfr_put_record(out, body);
}

size_t jfr_composer_size(const struct jfr_composer *composer)
{
    size_t size = composer->calls.entries.count * sizeof(struct map_entry);
    for (size_t id = JFR_FRESH_SYMBOL; id < COUNT_OF(composer->pools); id++)
        size += composer->pools[id].entries.length;
    return size;
}

static void put_pools(struct jfr_composer *composer, struct buffer *out)
{
    struct buffer *body = &composer->body;
    size_t pool_count = 0;
    for (size_t id = 0; id < COUNT_OF(composer->pools); id++)
        pool_count += composer->pools[id].keys.entries.count > 0;
    jfr_put_checkpoint_head(body, 0, pool_count);
    for (size_t id = 0; id < COUNT_OF(composer->pools); id++) {
        const struct jfr_fresh_pool *pool = &composer->pools[id];
        out->failed |= pool->entries.failed;
        if (!pool->keys.entries.count)
            continue;
        jfr_put_integer(body, id);
        jfr_put_integer(body, pool->keys.entries.count);
        buffer_put(body, buffer_bytes(&pool->entries));
    }
    jfr_put_record(out, body);
}

void jfr_compose_basis(struct jfr_composer *composer, struct buffer *out)
{
    struct time_range time = composer->time;
    struct jfr_header header = {
        .major = 2,
        .metadata = JFR_HEADER_SIZE,
        .clock = {time.first, FIRST_TICKS + time.first - composer->origin, JFR_NS_PER_SECOND},
        .duration = time.last - time.first,
    };
    jfr_basis_put(out, &(struct jfr_basis){.header = header, .events = composer->count});
    buffer_put_varint(out, JFR_HEADER_SIZE);
    size_t start = out->length;
    jfr_put_fresh_metadata(out);
    buffer_put_varint(out, JFR_HEADER_SIZE + out->length - start);
    put_pools(composer, out);
    out->failed |= composer->failed || composer->texts.failed || composer->frames.failed ||
                   composer->name.failed;
}
