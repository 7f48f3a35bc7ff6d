/* The pass over a profile's JSON. */
#include "formats/firefox/reading/document.h"

enum {
    MOST_OWNERS = 65536,
    MOST_NESTED_PROCESSES = 16,
    MOST_UNREAD_KEYS = 16,
    LONGEST_MEMBER = 4 * KIB,
    LONGEST_DESCRIPTION = 64 * KIB,
};

static const struct table_layout {
    const char *keys[2];
    const char *columns[MOST_CELLS];
} layouts[TABLE_KIND_COUNT] = {
    {{"samples"}, {"data", "stack", "time", "timeDeltas", "weight", "threadCPUDelta"}},
    {{"markers"}, {"data", "name", "time", "startTime", "endTime", "phase", "category", "data"}},
    {{"stackTable"}, {"data", "frame", "prefix", "prefixOffset", "category", "subcategory"}},
    {{"frameTable"},
     {"data", "func", "address", "inlineDepth", "category", "subcategory", "nativeSymbol",
      "innerWindowID", "line", "column", "lib", "location", "relevantForJS", "implementation",
      "flags"}},
    {{"funcTable"},
     {"data", "name", "isJS", "relevantForJS", "resource", "fileName", "source", "lineNumber",
      "flags"}},
    {{"resourceTable"}, {"data", "name", "host", "type", "lib"}},
    {{"nativeSymbols"}, {"data", "name", "address"}},
    {{"sources"}, {"data", "filename"}},
    {{"stringArray", "stringTable"}, {0}},
    {{"libs"}, {0}},
    {{"pages"}, {0}},
};

static tbt_session *session_of(const struct firefox_document *document)
{
    return document->spools[0].session;
}

static size_t find_word(struct bytes key, const char *const *words, size_t first, size_t end)
{
    while (first < end && !(words[first] && words_equal(key, words[first])))
        first++;
    return first;
}

static void note_unread(struct firefox_document *document, struct bytes key)
{
    if (document->unread.entries.count < MOST_UNREAD_KEYS)
        strings_intern(&document->unread, key);
}

/* An empty container is not worth a word. */
static void pass_over(struct firefox_document *document, struct bytes key)
{
    struct json_stream *stream = &document->stream;
    int first = json_stream_peek(stream);
    struct json json = json_over(bytes_after(input_peek(stream->input, KIB), 1));
    if ((first == '[' || first == '{') && json_peek(&json) != first + 2)
        note_unread(document, key);
    json_stream_skip(stream);
}

static tbt_status spool_column(struct firefox_document *document, struct firefox_table *table,
                               size_t cell)
{
    struct json_stream *stream = &document->stream;
    struct value_spool *spool = &document->spools[cell];
    struct spooled_column *column = &table->columns[cell];
    column->place = value_spool_place(spool);
    column->count = 0;
    if (!json_stream_enter(stream, '['))
        return TBT_OK;
    while (json_stream_next_element(stream)) {
        struct bytes value = json_stream_value(stream);
        if (!value.length)
            break;
        value_spool_put_text(spool, value);
        if (++column->count % (64 * KIB) == 0)
            TRY(session_check(session_of(document)));
    }
    return TBT_OK;
}

static void read_schema(struct firefox_table *table, enum firefox_table_kind kind,
                        struct bytes schema)
{
    struct json json = json_over(schema);
    for (struct bytes key, value; json_next_member(&json, &key, &value);) {
        size_t cell = find_word(key, layouts[kind].columns, CELL_LEAD, MOST_CELLS);
        if (cell < MOST_CELLS)
            table->columns[cell].in_row = cell_index(value) + 1;
        table->has_schema = true;
    }
}

/* Columns of different lengths no longer line up. Of samples, the stacks are still of use. */
static bool even_out(struct firefox_table *table, enum firefox_table_kind kind, uint64_t length)
{
    uint64_t count = table->columns[CELL_LEAD].count;
    bool is_even = length == ABSENT || length == count;
    for (size_t i = 0; i < MOST_CELLS; i++) {
        if (table->columns[i].count && table->columns[i].count != count) {
            table->columns[i].count = 0;
            is_even = false;
        }
    }
    if (!is_even && kind != TABLE_SAMPLES)
        *table = (struct firefox_table){0};
    return is_even;
}

static tbt_status read_columns(struct firefox_document *document, struct firefox_table *table,
                               enum firefox_table_kind kind)
{
    struct json_stream *stream = &document->stream;
    uint64_t offset = stream->input->offset;
    uint64_t length = ABSENT;
    if (!json_stream_enter(stream, '{'))
        return TBT_OK;
    for (struct bytes key; json_stream_next_member(stream, &key);) {
        size_t cell = find_word(key, layouts[kind].columns, CELL_DATA, MOST_CELLS);
        if (cell < MOST_CELLS)
            TRY(spool_column(document, table, cell));
        else if (words_equal(key, "schema"))
            read_schema(table, kind, json_stream_value(stream));
        else if (words_equal(key, "length"))
            length = cell_number(json_stream_value(stream));
        else if (words_equal(key, "weightType"))
            table->weight_type = catalog_intern(session_of(document)->catalog,
                                                json_unquoted(json_stream_value(stream)));
        else if (kind <= TABLE_MARKERS)
            pass_over(document, key);
        else
            json_stream_skip(stream);
    }
    table->is_whole = !stream->fault;
    if (table->is_whole && !table->has_schema && !even_out(table, kind, length)) {
        table->is_whole = false;
        document->uneven_offset = document->uneven_offset ? document->uneven_offset : offset;
    }
    return TBT_OK;
}

static enum firefox_table_kind kind_of_key(struct bytes key)
{
    enum firefox_table_kind kind = 0;
    while (kind < TABLE_KIND_COUNT && find_word(key, layouts[kind].keys, 0, 2) == 2)
        kind++;
    return kind;
}

static tbt_status read_table(struct firefox_document *document, struct firefox_owner *owner,
                             enum firefox_table_kind kind)
{
    /* Where damage has joined two threads, the second table is another's. */
    if (owner->tables[kind]) {
        document->stream.fault = JSON_BAD;
        return TBT_OK;
    }
    struct firefox_table *table = owner->tables[kind] = calloc(1, sizeof *table);
    if (!table)
        return session_out_of_memory(session_of(document));
    if (kind < TABLE_STRINGS)
        return read_columns(document, table, kind);
    TRY(spool_column(document, table, CELL_DATA));
    table->is_whole = !document->stream.fault;
    return TBT_OK;
}

static void keep_member(struct firefox_document *document, struct buffer *members, struct bytes key)
{
    static const char *const small[] = {"pausedRanges", "tbtool", NULL};
    int first = json_stream_peek(&document->stream);
    if (((first == '[' || first == '{') && !firefox_key_is_among(key, small)) ||
        key.length == JSON_STREAM_KEY_SIZE) {
        pass_over(document, key);
        return;
    }
    struct bytes value = json_stream_value(&document->stream);
    if (value.length > LONGEST_MEMBER || members->length > LONGEST_DESCRIPTION) {
        note_unread(document, key);
    } else if (value.length) {
        firefox_put_key(members, key);
        json_put_compact(members, value);
    }
}

static tbt_status read_thread(struct firefox_document *document, uint32_t process)
{
    struct json_stream *stream = &document->stream;
    struct firefox_owner added = {.process = process, .offset = stream->input->offset};
    if (document->threads.count == MOST_OWNERS)
        stream->fault = JSON_DEEP;
    if (!json_stream_enter(stream, '{'))
        return TBT_OK;
    if (!ARRAY_PUSH(&document->threads, added))
        return session_out_of_memory(session_of(document));
    struct firefox_owner *thread = ARRAY_LAST(&document->threads);
    buffer_put_u8(&thread->members, '{');
    for (struct bytes key; json_stream_next_member(stream, &key);) {
        enum firefox_table_kind kind = kind_of_key(key);
        if (kind < TABLE_KIND_COUNT)
            TRY(read_table(document, thread, kind));
        else
            keep_member(document, &thread->members, key);
    }
    buffer_put_u8(&thread->members, '}');
    return thread->members.failed ? session_out_of_memory(session_of(document)) : TBT_OK;
}

static tbt_status read_process(struct firefox_document *document, unsigned depth);

static tbt_status read_list(struct firefox_document *document, uint32_t process, unsigned depth,
                            bool is_of_threads)
{
    if (!json_stream_enter(&document->stream, '['))
        return TBT_OK;
    document->has_threads |= is_of_threads;
    while (json_stream_next_element(&document->stream)) {
        if (json_stream_peek(&document->stream) == '"')
            return session_fail(
                session_of(document), TBT_UNUSABLE,
                "%s: holds a process as a string, as only the oldest Gecko profiles "
                "do; load it in the Firefox Profiler, and download it from there",
                document->stream.input->name);
        TRY(is_of_threads ? read_thread(document, process) : read_process(document, depth + 1));
    }
    return TBT_OK;
}

/* What `shared` holds, or the `profile` of old developer tools, is the process's own. */
static tbt_status read_members(struct firefox_document *document, uint32_t process, unsigned depth)
{
    struct json_stream *stream = &document->stream;
    if (depth > MOST_NESTED_PROCESSES)
        stream->fault = JSON_DEEP;
    if (!json_stream_enter(stream, '{'))
        return TBT_OK;
    for (struct bytes key; json_stream_next_member(stream, &key);) {
        struct firefox_owner *owner = &document->processes.items[process];
        enum firefox_table_kind kind = kind_of_key(key);
        if (kind > TABLE_MARKERS && kind < TABLE_KIND_COUNT) {
            TRY(read_table(document, owner, kind));
        } else if (words_equal(key, "meta")) {
            owner->members.length = 0;
            json_put_compact(&owner->members, json_stream_value(stream));
            session_of(document)->catalog->failed |= owner->members.failed;
        } else if (words_equal(key, "threads") || words_equal(key, "processes")) {
            TRY(read_list(document, process, depth, words_equal(key, "threads")));
        } else if (words_equal(key, "shared") || words_equal(key, "profile")) {
            TRY(read_members(document, process, depth + 1));
        } else {
            pass_over(document, key);
        }
    }
    return TBT_OK;
}

static tbt_status read_process(struct firefox_document *document, unsigned depth)
{
    if (document->processes.count == MOST_OWNERS) {
        document->stream.fault = JSON_DEEP;
        return TBT_OK;
    }
    if (!ARRAY_PUSH(&document->processes, (struct firefox_owner){0}))
        return session_out_of_memory(session_of(document));
    return read_members(document, (uint32_t)document->processes.count - 1, depth);
}

tbt_status firefox_document_read(struct firefox_document *document)
{
    for (size_t i = 0; i < MOST_CELLS; i++)
        document->spools[i].session = document->stream.input->session;
    TRY(read_process(document, 0));
    json_stream_end(&document->stream);
    return session_check(session_of(document));
}

static void release_owner(struct firefox_owner *owner)
{
    for (size_t i = 0; i < TABLE_KIND_COUNT; i++)
        free(owner->tables[i]);
    buffer_release(&owner->members);
}

void firefox_document_release(struct firefox_document *document)
{
    ARRAY_EACH(owner, &document->processes)
        release_owner(owner);
    ARRAY_EACH(owner, &document->threads)
        release_owner(owner);
    ARRAY_RELEASE(&document->processes);
    ARRAY_RELEASE(&document->threads);
    strings_release(&document->unread);
    for (size_t i = 0; i < MOST_CELLS; i++)
        value_spool_release(&document->spools[i]);
}
