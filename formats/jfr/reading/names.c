/* Constants are found by the names of fields, which all recorders share. */
#include "formats/jfr/reading/names.h"

#include "libtrace/base/words.h"
#include "libtrace/model/label.h"

enum {
    MOST_STEPS_TO_TEXT = 4
};

void jfr_names_release(struct jfr_names *names)
{
    tbt_batch_free(names->tree);
    map_release(&names->symbols);
    ARRAY_RELEASE(&names->threads);
    ARRAY_RELEASE(&names->frames);
    buffer_release(&names->text);
    ARRAY_RELEASE(&names->batch_nodes);
    ARRAY_RELEASE(&names->batch_frames);
    ARRAY_RELEASE(&names->path);
}

void jfr_names_begin_batch(struct jfr_names *names)
{
    names->batch_nodes.count = names->batch_frames.count = 0;
}

void jfr_names_begin_chunk(struct jfr_names *names)
{
    batch_clear(names->tree);
    names->threads.count = 0;
    jfr_names_begin_batch(names);
}

static struct cursor value_of(const struct jfr_constant *constant)
{
    return cursor_over(constant->value, ORDER_BIG);
}

/* A class has a name, which is a symbol, which has a string, which may be in a pool. */
static bool put_text(const struct jfr_chunk *chunk, struct cursor cursor,
                     const struct jfr_field *field, struct buffer *out)
{
    if (!field || field->is_array)
        return false;
    const struct jfr_type *type = field->type;
    enum jfr_form form = field->form;
    for (int step = 0; step < 2 * MOST_STEPS_TO_TEXT; step++) {
        uint64_t key;
        if (form == JFR_FORM_STRUCT) {
            field =
                jfr_seek_field(&cursor, type, jfr_field_named(type, "name") ? "name" : "string");
            if (!field || field->is_array)
                return false;
            type = field->type;
            form = field->form;
            continue;
        }
        if (form == JFR_FORM_KEY)
            key = jfr_integer(&cursor);
        else if (form != JFR_FORM_STRING || !jfr_string(&cursor, out, &key))
            return form == JFR_FORM_STRING;
        const struct jfr_constant *constant = jfr_constant_of(&chunk->pools, type, key);
        if (!constant)
            return false;
        cursor = value_of(constant);
        form = type->form;
    }
    return false;
}

bool jfr_put_text_in(const struct jfr_chunk *chunk, struct cursor value,
                     const struct jfr_type *type, const char *name, struct buffer *out)
{
    const struct jfr_field *field = jfr_seek_field(&value, type, name);
    return put_text(chunk, value, field, out);
}

/* Also false for what stands in for a lost name, and for one that zeros have run into. */
static bool put_name(struct jfr_names *names, const struct jfr_constant *constant,
                     const char *field)
{
    size_t start = names->text.length;
    if (!jfr_put_text_in(names->chunk, value_of(constant), constant->type, field, &names->text))
        return false;
    struct bytes name = bytes_after(buffer_bytes(&names->text), start);
    return !words_equal(name, UNKNOWN_LABEL) && bytes_before_nul(name).length == name.length;
}

static void dot_slashes(struct buffer *text)
{
    for (size_t i = 0; i < text->length; i++)
        text->data[i] = text->data[i] == '/' ? '.' : text->data[i];
}

static uint32_t intern_text(struct jfr_names *names)
{
    names->failed |= names->text.failed;
    return catalog_intern(names->catalog,
                          bytes_head(buffer_bytes(&names->text), LIMIT_NAME_LENGTH));
}

/* The kind of a memo is in its low bits, as odd metadata could use one type for several. */
enum memo_kind {
    MEMO_NAME = 1,
    MEMO_THREAD,
    MEMO_METHOD,
    MEMO_HIDDEN_METHOD,
    MEMO_STACK,
    MEMO_KINDS = 8,
};

static bool has_memo(const struct jfr_constant *constant, enum memo_kind kind)
{
    return constant->memo % MEMO_KINDS == kind;
}

static void set_memo(struct jfr_constant *constant, enum memo_kind kind, uint32_t number)
{
    constant->memo = (uint64_t)number * MEMO_KINDS + kind;
}

static uint32_t memo_of(const struct jfr_constant *constant)
{
    return (uint32_t)(constant->memo / MEMO_KINDS);
}

uint32_t jfr_name_of(struct jfr_names *names, const struct jfr_type *type, uint64_t key)
{
    struct jfr_constant *constant = jfr_constant_of(&names->chunk->pools, type, key);
    if (constant && !has_memo(constant, MEMO_NAME)) {
        names->text.length = 0;
        bool is_known = put_name(names, constant, "name");
        dot_slashes(&names->text);
        set_memo(constant, MEMO_NAME, is_known ? intern_text(names) : 0);
    }
    return constant ? memo_of(constant) : 0;
}

struct jfr_thread jfr_thread_of(struct jfr_names *names, const struct jfr_type *type, uint64_t key)
{
    struct jfr_thread thread = {.tid = ABSENT_ID};
    struct jfr_constant *constant = jfr_constant_of(&names->chunk->pools, type, key);
    if (!constant)
        return thread;
    if (has_memo(constant, MEMO_THREAD))
        return names->threads.items[memo_of(constant)];
    /* A virtual thread has no id in the system. */
    uint64_t tid = jfr_number_in(value_of(constant), type, "osThreadId");
    thread.tid = tid && tid < ABSENT_ID ? (uint32_t)tid : ABSENT_ID;
    static const char *const fields[] = {"javaName", "osName"};
    for (size_t i = 0; i < COUNT_OF(fields) && !thread.name; i++) {
        names->text.length = 0;
        thread.name = put_name(names, constant, fields[i]) ? intern_text(names) : 0;
    }
    if (ARRAY_PUSH(&names->threads, thread))
        set_memo(constant, MEMO_THREAD, (uint32_t)names->threads.count - 1);
    else
        names->failed = true;
    return thread;
}

/* async-profiler gives native functions these descriptors, and their library as a class. */
static bool is_native(struct jfr_names *names, const struct jfr_constant *method)
{
    names->text.length = 0;
    return put_name(names, method, "descriptor") &&
           (words_equal(buffer_bytes(&names->text), "()L;") ||
            words_equal(buffer_bytes(&names->text), "()Lk;"));
}

/* `jfr print` leaves out the frames of such a method. */
static bool is_hidden(const struct jfr_constant *method)
{
    struct cursor cursor = value_of(method);
    const struct jfr_field *field = jfr_seek_field(&cursor, method->type, "hidden");
    return field && field->form == JFR_FORM_BYTE && !field->is_array && cursor_u8(&cursor);
}

static uint32_t method_name(struct jfr_names *names, struct jfr_constant *method)
{
    if (has_memo(method, MEMO_METHOD) || has_memo(method, MEMO_HIDDEN_METHOD))
        return memo_of(method);
    bool has_class = !is_native(names, method);
    names->text.length = 0;
    bool is_known = !has_class || put_name(names, method, "type");
    dot_slashes(&names->text);
    if (names->text.length)
        buffer_put_u8(&names->text, '.');
    is_known = is_known && put_name(names, method, "name");
    set_memo(method, is_hidden(method) ? MEMO_HIDDEN_METHOD : MEMO_METHOD,
             is_known ? intern_text(names) : 0);
    return memo_of(method);
}

static uint32_t symbol_of(struct jfr_names *names, struct jfr_constant *method, uint64_t line)
{
    uint32_t name = method ? method_name(names, method) : 0;
    if (!name)
        return 0;
    uint32_t flags = has_memo(method, MEMO_HIDDEN_METHOD) ? SYMBOL_HIDDEN : 0;
    line = line <= INT32_MAX ? line : 0;
    struct map_entry *entry = map_entry(&names->symbols, name, line << 32 | flags);
    names->failed |= !entry;
    if (entry && !entry->value)
        entry->value = catalog_intern_symbol(
            names->catalog,
            (struct symbol){.start = ABSENT, .name = name, .line = (uint32_t)line, .flags = flags});
    return entry ? (uint32_t)entry->value : 0;
}

/* Gives a node of the tree. */
static uint32_t resolve_stack(struct jfr_names *names, const struct jfr_constant *trace)
{
    struct cursor cursor = value_of(trace);
    const struct jfr_field *frames = jfr_seek_field(&cursor, trace->type, "frames");
    if (!frames || !frames->is_array || frames->form != JFR_FORM_STRUCT)
        return 0;
    const struct jfr_type *type = frames->type;
    const struct jfr_field *method_field = jfr_field_named(type, "method");
    const struct jfr_field *line_field = jfr_field_named(type, "lineNumber");
    names->frames.count = 0;
    size_t depth = jfr_count(&cursor);
    for (depth = MIN(depth, (size_t)LIMIT_STACK_DEPTH); depth; depth--) {
        struct jfr_constant *method = NULL;
        uint64_t line = 0;
        for (size_t i = 0; i < type->field_count; i++) {
            const struct jfr_field *field = &type->fields[i];
            if (field->is_array || field->form > JFR_FORM_KEY) {
                jfr_walk_field(&cursor, field, NULL);
                continue;
            }
            uint64_t number = jfr_integer(&cursor);
            if (field == method_field)
                method = jfr_constant_of(&names->chunk->pools, field->type, number);
            line = field == line_field ? number : line;
        }
        struct frame frame = {.form = FRAME_NAME, .symbol = symbol_of(names, method, line)};
        names->failed |= !ARRAY_PUSH(&names->frames, frame);
    }
    uint32_t node = batch_add_stack(names->tree, names->frames.items, names->frames.count);
    names->failed |= batch_failed(names->tree);
    return node;
}

/* The tree has no equal nodes or frames, so its copies need no lookup. */
static uint32_t copy_stack(struct jfr_names *names, uint32_t node, tbt_batch *batch)
{
    const tbt_batch *tree = names->tree;
    names->failed |= !ARRAY_EXTEND_TO(&names->batch_nodes, tree->nodes.count) ||
                     !ARRAY_EXTEND_TO(&names->batch_frames, tree->frames.count);
    if (names->failed)
        return 0;
    for (; node && !names->batch_nodes.items[node]; node = batch_caller_of(tree, node))
        names->failed |= !ARRAY_PUSH(&names->path, node);
    uint32_t copy = names->batch_nodes.items[node];
    while (names->path.count) {
        node = names->path.items[--names->path.count];
        uint32_t *frame = &names->batch_frames.items[tree->nodes.items[node].frame];
        if (!*frame && ARRAY_PUSH(&batch->frames, *batch_frame_of(tree, node)))
            *frame = (uint32_t)batch->frames.count - 1;
        names->failed |= !*frame;
        copy = names->batch_nodes.items[node] = batch_push_node(batch, copy, *frame);
    }
    return copy;
}

uint32_t jfr_stack_of(struct jfr_names *names, const struct jfr_type *type, uint64_t key,
                      tbt_batch *batch)
{
    struct jfr_constant *trace = jfr_constant_of(&names->chunk->pools, type, key);
    if (!trace)
        return 0;
    if (!has_memo(trace, MEMO_STACK))
        set_memo(trace, MEMO_STACK, resolve_stack(names, trace));
    return copy_stack(names, memo_of(trace), batch);
}
