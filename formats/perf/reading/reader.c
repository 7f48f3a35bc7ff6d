/* Goes through the recordings of an input, and through the files of a directory. */
#include "formats/perf/reading/reader.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>

#include "formats/perf/reading/deferred.h"
#include "formats/perf/reading/recording.h"
#include "formats/perf/repair/guess.h"
#include "formats/perf/repair/transfer.h"
#include "libtrace/io/directory.h"
#include "libtrace/model/loss.h"
#include "libtrace/pipeline/read_ahead.h"

enum {
    HARMLESS_TAIL = 64, /* some writers pad the last feature section */
    MOST_NAMED_MEMBERS = 4096,
    FEW_STACKS = 512, /* as when stack memory fills a batch */
};

struct perf_reader {
    tbt_reader base;
    struct input *input;
    struct input *restored; /* owned; what `input` is after a text transfer has been undone */
    struct recording recording;
    bool is_recording;
    bool has_ended;
    bool forgoes_stacks;
    bool has_samples;
    bool began_without_samples; /* the input's first recording has ended, and had none */
    struct read_ahead ahead;
    struct chain_joiner joiner;

    /* Directory mode. The reader then owns its inputs. */
    const char *stem; /* the header's file, which the others are named after */
    bool is_in_directory;
    ARRAY(uint32_t) numbers; /* of the files data.N */
    uint32_t fewest;         /* that there should be */
    uint32_t first_read;     /* the number of `input` */
    size_t next_number;
    struct input *member;
};

enum bid perf_bid(struct bytes head, const char *name)
{
    (void)name;
    enum byte_order order;
    if (starts_with_magic(head, &order) || is_widened_recording(head))
        return BID_CERTAIN;
    return holds_records(head) ? BID_REMAINS : BID_NONE;
}

/* `number` is ABSENT_ID for the file that has the header. */
static const char *member_path(const struct perf_reader *perf, uint32_t number)
{
    struct catalog *catalog = perf->base.session->catalog;
    if (number == ABSENT_ID)
        return perf->stem;
    struct buffer path = {0};
    buffer_printf(&path, "%s.%u", perf->stem, number);
    catalog->failed |= path.failed;
    const char *kept = catalog_keep(catalog, buffer_bytes(&path));
    buffer_release(&path);
    return kept;
}

static tbt_status open_member(const struct perf_reader *perf, uint32_t number, struct input **input)
{
    const char *path = member_path(perf, number);
    TRY(session_check(perf->base.session));
    return input_open_regular(perf->base.session, path, input);
}

static void report_missing(const struct perf_reader *perf, uint32_t number, tbt_batch *batch)
{
    const char *path = member_path(perf, number);
    struct record loss = loss_found(LOSS_MISSING, ABSENT, ABSENT);
    loss.loss.file = catalog_intern_text(perf->base.session->catalog, path);
    batch_add_loss(batch, loss, "the file %s is missing", path_base_name(path));
}

static tbt_status go_to_next_member(struct perf_reader *perf, tbt_batch *batch)
{
    if (perf->member)
        input_report_wrapper(perf->member, batch);
    input_free(perf->member);
    perf->member = NULL;
    uint32_t number;
    do {
        uint32_t expected = perf->next_number ? perf->numbers.items[perf->next_number - 1] + 1 : 0;
        perf->has_ended = perf->next_number == perf->numbers.count;
        number = perf->has_ended ? perf->fewest : perf->numbers.items[perf->next_number++];
        for (uint32_t gone = expected; gone < MIN(number, expected + MOST_NAMED_MEMBERS); gone++)
            report_missing(perf, gone, batch);
    } while (!perf->has_ended && number == perf->first_read);
    if (perf->has_ended)
        return TBT_OK;
    TRY(open_member(perf, number, &perf->member));
    recording_continue_in(&perf->recording, perf->member);
    return TBT_OK;
}

/* With --kcore there are no further files; with --threads there is at least one. VTune's build of
 * perf, which puts them beside the header, writes one for each CPU. */
static uint32_t fewest_members(const struct perf_reader *perf)
{
    const struct catalog *catalog = perf->base.session->catalog;
    uint32_t run = perf->recording.run.number;
    const char *command = run_text(catalog, run, PROPERTY_COMMAND);
    bool has_all_cpus = !perf->is_in_directory && strstr(command, "amplxe-perf") &&
                        strstr(command, " --threads ") && !strstr(command, " -C") &&
                        !strstr(command, " --cpu") && !strstr(command, " --per-thread");
    uint64_t cpus = has_all_cpus ? run_number(catalog, run, PROPERTY_CPU_COUNT) : 0;
    return (uint32_t)MIN(MAX(cpus, (uint64_t)perf->recording.context.ignores_rounds),
                         (uint64_t)MOST_NAMED_MEMBERS);
}

/* Whether another recording follows a file-mode one, as after `cat`. */
static bool look_past_end(struct perf_reader *perf, tbt_batch *batch)
{
    struct input *input = perf->input;
    uint64_t end = perf->recording.run.header.end;
    if (end >= input->size || end < perf->recording.run.header.data_end ||
        end <= perf->recording.run.header.base)
        return false;
    input_seek(input, end);
    enum byte_order order;
    if (starts_with_magic(input_peek(input, WORD), &order))
        return true;
    if (input->size - end > HARMLESS_TAIL) {
        struct record loss = loss_found(LOSS_STRAY, end, input->size - end);
        loss.loss.samples = holds_records(input_peek(input, MIB)) ? ABSENT : 0;
        batch_add_loss(batch, loss, "bytes follow the last feature section");
    }
    return false;
}

/* The first of the further files that has any records; the header's own file has no samples. */
static tbt_status open_witness(struct perf_reader *perf, struct input **witness)
{
    ARRAY_EACH(number, &perf->numbers) {
        TRY(open_member(perf, *number, witness));
        if (*witness && (*witness)->size != ABSENT && (*witness)->size > 0)
            break;
        input_free(*witness);
        *witness = NULL;
    }
    return TBT_OK;
}

static tbt_status begin_recording(struct perf_reader *perf, tbt_batch *batch)
{
    recording_release(&perf->recording);
    if (!perf->stem && perf->input->offset == 0 && !perf->restored) {
        TRY(transfer_undo(perf->input, &perf->restored, batch));
        perf->input = perf->restored ? perf->restored : perf->input;
    }
    if (perf->stem && perf->first_read != ABSENT_ID)
        report_missing(perf, ABSENT_ID, batch);
    struct input *witness = NULL;
    if (perf->stem)
        TRY(open_witness(perf, &witness));
    tbt_status status = recording_begin(&perf->recording, perf->input, witness, batch);
    input_free(witness);
    TRY(status);
    perf->recording.context.ignores_rounds |= perf->numbers.count > 0;
    perf->is_recording = true;
    if (perf->stem)
        perf->fewest = fewest_members(perf);
    if (perf->recording.context.ignores_rounds && !perf->stem)
        session_warn(perf->base.session,
                     "%s: this is only the header of a recording made with --threads; give its "
                     "directory to read the samples",
                     perf->input->name);
    return TBT_OK;
}

static tbt_status pass_end(struct perf_reader *perf, enum walk step, tbt_batch *batch)
{
    if (perf->stem)
        return go_to_next_member(perf, batch);
    perf->has_ended = step == WALK_END && !look_past_end(perf, batch);
    perf->is_recording = false;
    return TBT_OK;
}

static tbt_status fill_job(tbt_reader *reader, void *place, enum pace *pace)
{
    struct perf_reader *perf = (struct perf_reader *)reader;
    struct stack_job *job = place;
    TRY(reader_new_batch(reader, BATCH_UNBOUND | BATCH_UNNAMED, &job->batch));
    if (!perf->is_recording)
        TRY(begin_recording(perf, job->batch));

    /* A writer that is told of several recordings before the first sample combines them, and then
     * encodes each sample anew from its stack. */
    job->forgoes_stacks = perf->forgoes_stacks && !perf->began_without_samples;
    enum walk step = recording_fill(&perf->recording, job);
    if (step == WALK_STALL)
        job->batch->flags |= BATCH_FLUSH;
    if (step >= WALK_END)
        TRY(pass_end(perf, step, job->batch));
    perf->has_samples |= job->batch->samples.count > 0;
    perf->began_without_samples |= !perf->is_recording && !perf->has_samples;
    *pace = perf->has_ended ? PACE_END : step == WALK_RECORD ? PACE_ON : PACE_PAUSE;
    return TBT_OK;
}

static void do_job(void *job)
{
    stack_job_do(job);
}

static void release_job(void *job)
{
    stack_job_release(job);
}

static bool job_is_slight(const void *job)
{
    return ((const struct stack_job *)job)->stacks.count < FEW_STACKS;
}

static tbt_status perf_next(tbt_reader *reader, tbt_batch **batch)
{
    struct perf_reader *perf = (struct perf_reader *)reader;
    struct chain_joiner *joiner = &perf->joiner;
    for (;;) {
        TRY(chain_joiner_take(joiner, batch));
        if (*batch)
            return TBT_OK;
        void *done;
        TRY(read_ahead_next(&perf->ahead, reader, &done));
        struct stack_job *job = done;
        if (!job) {
            chain_joiner_give_up(joiner);
            return chain_joiner_take(joiner, batch);
        }
        tbt_batch *filled = job->batch;
        job->batch = NULL;
        /* Nothing is read beyond a recording's end until its batches have come back. */
        const struct perf_layout *layout = &perf->recording.run.header.layout;
        if (joiner->held.held == 0 && (job->forgoes_stacks || !layout_defers_chains(layout))) {
            *batch = filled;
            return TBT_OK;
        }
        TRY(chain_joiner_put(joiner, filled, layout));
    }
}

static void perf_forgo_stacks(tbt_reader *reader)
{
    ((struct perf_reader *)reader)->forgoes_stacks = true;
}

static void perf_release(tbt_reader *reader)
{
    struct perf_reader *perf = (struct perf_reader *)reader;
    read_ahead_release(&perf->ahead);
    chain_joiner_release(&perf->joiner);
    recording_release(&perf->recording);
    if (perf->stem)
        input_free(perf->input);
    input_free(perf->restored);
    input_free(perf->member);
    ARRAY_RELEASE(&perf->numbers);
}

static struct perf_reader *perf_reader_new(tbt_session *session, tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct perf_reader),
        .next = perf_next,
        .release = perf_release,
        .forgo_stacks = perf_forgo_stacks,
    };
    static const struct read_ahead_ops job_ops = {sizeof(struct stack_job), fill_job, do_job,
                                                  release_job, .is_slight = job_is_slight};
    struct perf_reader *perf = reader_new(session, &ops, reader);
    if (perf)
        perf->ahead.ops = &job_ops;
    return perf;
}

tbt_status perf_open(struct input *input, tbt_reader **reader)
{
    struct perf_reader *perf = perf_reader_new(input->session, reader);
    if (!perf)
        return session_out_of_memory(input->session);
    perf->input = input;
    return TBT_OK;
}

static bool has_file(const char *directory, const char *name)
{
    char path[PATH_MAX];
    struct stat file;
    return snprintf(path, sizeof path, "%s/%s", directory, name) < (int)sizeof path &&
           stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

enum bid perf_bid_directory(const char *path)
{
    return has_file(path, "data") ? BID_LIKELY : has_file(path, "data.0") ? BID_REMAINS : BID_NONE;
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static tbt_status list_members(struct perf_reader *perf)
{
    tbt_session *session = perf->base.session;
    const char *name = path_base_name(perf->stem);
    const char *folder =
        name == perf->stem
            ? "."
            : catalog_keep(session->catalog, bytes_of(perf->stem, (size_t)(name - perf->stem)));
    DIR *directory = opendir(folder);
    if (!directory)
        return session_fail_errno(session, folder, "open");
    bool has_room = true;
    for (const struct dirent *entry; has_room && (entry = readdir(directory));) {
        if (!bytes_start_with(bytes_of_text(entry->d_name), name) ||
            entry->d_name[strlen(name)] != '.')
            continue;
        const char *digits = entry->d_name + strlen(name) + 1;
        if (*digits && strlen(digits) < 8 && !digits[strspn(digits, "0123456789")])
            has_room = ARRAY_PUSH(&perf->numbers, (uint32_t)strtoul(digits, NULL, 10));
    }
    closedir(directory);
    ARRAY_SORT(&perf->numbers, compare_numbers);
    return has_room ? TBT_OK : session_out_of_memory(session);
}

static off_t size_of_member(const struct perf_reader *perf, uint32_t number)
{
    struct stat file;
    return stat(member_path(perf, number), &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : 0;
}

/* Without the header's file, the largest of the others reads as one whose header is gone. */
static uint32_t choose_first(const struct perf_reader *perf)
{
    uint32_t first = ABSENT_ID;
    if (size_of_member(perf, ABSENT_ID) > 0)
        return first;
    ARRAY_EACH(number, &perf->numbers) {
        if (first == ABSENT_ID || size_of_member(perf, *number) > size_of_member(perf, first))
            first = *number;
    }
    return first;
}

tbt_status perf_open_directory(tbt_session *session, const char *path, tbt_reader **reader)
{
    struct perf_reader *perf = perf_reader_new(session, reader);
    if (!perf)
        return session_out_of_memory(session);
    struct bytes name = bytes_of_text(path);
    while (name.length > 1 && bytes_end_with(name, "/"))
        name.length--;
    struct stat file;
    perf->is_in_directory = stat(path, &file) == 0 && S_ISDIR(file.st_mode);
    perf->stem = catalog_keep(session->catalog, name);
    if (perf->is_in_directory)
        perf->stem = directory_join(session, perf->stem, "data");
    TRY(session_check(session));
    TRY(list_members(perf));
    perf->first_read = choose_first(perf);
    return open_member(perf, perf->first_read, &perf->input);
}
