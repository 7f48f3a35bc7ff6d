/* Walks through the record files, which hold the samples of hardware events from XE 2017 on. */
#include "formats/vtune_database/hits.h"
#include "libtrace/io/file.h"
#include "libtrace/model/loss.h"

enum {
    RECORD_SIZE = 72,
    FULL_FILE = 58254 * RECORD_SIZE,
    LARGEST_DESCRIPTION = 64 * KIB,
};

static struct record loss_in(tbt_batch *batch, const char *path, enum loss_kind kind,
                             uint64_t offset, uint64_t length, uint64_t samples)
{
    struct record loss = loss_found(kind, offset, length);
    loss.loss.file = catalog_intern_text(batch->session->catalog, path);
    loss.loss.samples = samples;
    return loss;
}

static bool has_usual_fields(const char *text)
{
    static const char opening[] = "<field path=\"";
    static const char *const fields[] = {
        "dd_sample\"",
        "attr.callsite\"",
        "attr.event_type\"",
        "attr.cpu\"",
        "__bucket_idx.dd_thread\"",
        "nextSampleAttr.event_type\"",
        "nextSampleAttr.callsite\"",
        "duration\"",
        "count\"",
        "start_tsc\"",
        "nextCpuUsageDelta\"",
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        text = strstr(text, opening);
        if (!text || !bytes_start_with(bytes_of_text(text + strlen(opening)), fields[i]))
            return false;
        text += strlen(opening);
    }
    return !strstr(text, opening);
}

static tbt_status take_description(struct record_walk *walk, const char *path, const char *text,
                                   tbt_batch *losses)
{
    static const char size[] = ":size=\"";
    if (!strstr(text, "</bag>")) {
        batch_add_loss(losses, loss_in(losses, path, LOSS_HEADER, ABSENT, ABSENT, 0),
                       "it is not whole, so the records are taken to have the usual fields");
        return TBT_OK;
    }
    if (!has_usual_fields(text) && walk->listing.files.count)
        return session_fail(losses->session, TBT_UNUSABLE,
                            "%s: lists other fields than any known release of VTune does; without "
                            "the directory pmu_data, salvage gives the totals by function",
                            path);
    const char *number = strstr(text, size);
    if (number)
        walk->stated = strtoull(number + strlen(size), NULL, 10);
    return TBT_OK;
}

static tbt_status read_description(struct record_walk *walk, const char *path, tbt_batch *losses)
{
    struct input *input;
    TRY(input_open_regular(losses->session, path, &input));
    struct buffer text = {0};
    buffer_put(&text, bytes_head(input_peek(input, LARGEST_DESCRIPTION), LARGEST_DESCRIPTION));
    input_free(input);
    tbt_status status = take_description(walk, path, buffer_text(&text), losses);
    losses->failed |= text.failed;
    buffer_release(&text);
    return status;
}

static int compare_numbers(const void *left, const void *right)
{
    const char *one = ((const struct listed_file *)left)->path;
    const char *other = ((const struct listed_file *)right)->path;
    return strlen(one) == strlen(other) ? strcmp(one, other) : COMPARE(strlen(one), strlen(other));
}

static tbt_status list_files(struct record_walk *walk, tbt_session *session)
{
    TRY(directory_list(session, walk->directory, 0, &walk->listing));
    size_t kept = 0;
    ARRAY_EACH(file, &walk->listing.files) {
        const char *name = path_base_name(file->path);
        if (name[strspn(name, "0123456789")] == '\0')
            walk->listing.files.items[kept++] = *file;
    }
    walk->listing.files.count = kept;
    ARRAY_SORT(&walk->listing.files, compare_numbers);
    return TBT_OK;
}

tbt_status record_walk_open(struct record_walk *walk, const struct input *database,
                            tbt_batch *losses)
{
    tbt_session *session = database->session;
    walk->stated = walk->last_time = ABSENT;
    if (strcmp(database->name, STANDARD_INPUT_NAME) == 0)
        return TBT_OK;
    size_t length = (size_t)(path_base_name(database->name) - database->name);
    const char *home =
        length ? catalog_keep(session->catalog, bytes_of(database->name, length)) : ".";
    walk->directory = directory_join(session, home, "pmu_data/end_tsc");
    errno = 0;
    bool has_files = directory_has(home, "pmu_data/end_tsc");
    bool has_description = directory_has(home, "pmu_data/container.metadata");
    TRY(file_fail_if_exhausted(session, home));
    if (has_files)
        TRY(list_files(walk, session));
    if (!has_description)
        return TBT_OK;
    return read_description(walk, directory_join(session, home, "pmu_data/container.metadata"),
                            losses);
}

void record_walk_release(struct record_walk *walk)
{
    input_free(walk->input);
    ARRAY_RELEASE(&walk->listing.files);
}

static int64_t take_reference(struct cursor *cursor)
{
    int32_t id = (int32_t)cursor_u32(cursor);
    return MAX(id, NO_ROW);
}

/* A record repeats three columns of its site. That tells it from damage, and makes up for a site
 * that the database has lost. `bytes` runs on into the next record, if there is one. */
static bool decode(struct dicer_tables *tables, struct bytes bytes, bool is_in_step,
                   struct dicer_hit *hit)
{
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    hit->time = cursor_u64(&cursor);
    int64_t site = take_reference(&cursor);
    struct dicer_site copy = {.instance = NO_ROW};
    copy.call = take_reference(&cursor);
    copy.event = take_reference(&cursor);
    copy.cpu = take_reference(&cursor);
    hit->thread = take_reference(&cursor);
    cursor_skip(&cursor, 2 * sizeof(uint32_t) + sizeof(uint64_t));
    hit->weight = cursor_u64(&cursor);
    struct bytes rest = cursor_rest(&cursor);
    bool ends_in_hole = bytes.length > RECORD_SIZE && bytes_are_zero(rest);
    if (hit->time == 0 || hit->time > INT64_MAX || hit->weight > INT64_MAX || site <= 0 ||
        ends_in_hole)
        return false;
    if (!tables_site(tables, site, &hit->site)) {
        hit->site = copy;
        return is_in_step && tables->store.damage &&
               store_ask(&tables->store, ASK_THREAD, hit->thread);
    }
    if (hit->site.call <= 0)
        return copy.call <= 0;
    return copy.call == hit->site.call && copy.event == hit->site.event &&
           copy.cpu == hit->site.cpu &&
           (hit->thread == NO_ROW || tables->store.damage ||
            store_ask(&tables->store, ASK_THREAD, hit->thread));
}

/* Moves to the next whole record, and past it. False at the end of the file. */
static bool find_record(struct record_walk *walk, struct dicer_tables *tables, tbt_batch *losses,
                        struct dicer_hit *hit)
{
    const size_t wanted = RECORD_SIZE + sizeof(uint64_t);
    struct input *input = walk->input;
    uint64_t start = input->offset;
    bool is_found = false;
    bool follows_zero = false;
    for (;;) {
        struct bytes bytes = bytes_head(input_peek(input, wanted), wanted);
        if (bytes.length < RECORD_SIZE)
            break;
        /* A hole that ends within a record's time leaves the rest of it looking sound. */
        bool starts_in_hole = follows_zero && bytes.data[0] == 0;
        is_found = !starts_in_hole &&
                   decode(tables, bytes, (input->offset - start) % RECORD_SIZE == 0, hit);
        if (is_found)
            break;
        follows_zero = bytes.data[0] == 0;
        input_take(input, 1);
    }
    uint64_t length = input->offset - start;
    if (length) {
        uint64_t lost = (length + RECORD_SIZE - 1) / RECORD_SIZE;
        struct record loss = loss_in(losses, input->name, LOSS_CORRUPT, start, length, lost);
        if (is_found && walk->last_time <= hit->time) {
            loss.time = walk->last_time / DICER_TICKS_PER_NS;
            loss.loss.end_time = hit->time / DICER_TICKS_PER_NS;
        }
        walk->accounted += lost;
        batch_add_loss(losses, loss, "no records are there that fit the database");
    }
    if (is_found) {
        input_take(input, RECORD_SIZE);
        walk->accounted++;
        walk->last_time = hit->time;
    }
    return is_found;
}

static void close_file(struct record_walk *walk, tbt_batch *losses)
{
    struct input *input = walk->input;
    uint64_t size = input->offset + input_buffered(input).length;
    if (size < FULL_FILE && !walk->cut_file) {
        walk->cut_file = input->name;
        walk->cut_size = size;
    }
    if (size % RECORD_SIZE && (walk->stated == ABSENT || walk->stated <= walk->accounted))
        batch_add_loss(losses, loss_in(losses, input->name, LOSS_TRUNCATED, size, ABSENT, ABSENT),
                       "the file ends within a record");
    input_free(input);
    walk->input = NULL;
}

static void report_shortfall(const struct record_walk *walk, tbt_batch *losses)
{
    if (walk->stated == ABSENT || walk->stated <= walk->accounted)
        return;
    uint64_t lost = walk->stated - walk->accounted;
    /* The last file is short in any case, so it is only to blame if all the others are there. */
    bool is_cut = walk->cut_file && lost <= (FULL_FILE - walk->cut_size) / RECORD_SIZE + 1;
    batch_add_loss(
        losses,
        is_cut ? loss_in(losses, walk->cut_file, LOSS_TRUNCATED, walk->cut_size, ABSENT, lost)
               : loss_in(losses, walk->directory, LOSS_MISSING, ABSENT, ABSENT, lost),
        "there are fewer records than container.metadata says");
}

bool record_walk_step(struct record_walk *walk, struct dicer_tables *tables, tbt_batch *losses,
                      struct dicer_hit *hit)
{
    if (walk->input) {
        if (find_record(walk, tables, losses, hit))
            return hit->site.call > 0;
        close_file(walk, losses);
    } else if (walk->next_file == walk->listing.files.count) {
        report_shortfall(walk, losses);
        walk->is_ended = true;
    } else {
        const struct listed_file *file = &walk->listing.files.items[walk->next_file++];
        if (file->obstacle)
            batch_add_loss(losses,
                           loss_in(losses, file->path, LOSS_MISSING, ABSENT, ABSENT, ABSENT), "%s",
                           file->obstacle);
        else
            walk->is_ended =
                input_open_regular(losses->session, file->path, &walk->input) != TBT_OK;
    }
    return false;
}
