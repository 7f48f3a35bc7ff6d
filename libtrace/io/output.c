/* Writing through NAME.part, or NAME.1.part and so on where that is somebody else's file. */
#include "libtrace/io/output.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "libtrace/base/limits.h"
#include "libtrace/io/file.h"
#include "libtrace/io/guard.h"
#include "libtrace/io/mark.h"
#include "libtrace/model/catalog.h"

enum {
    DRAIN_SIZE = 256 * KIB,
    /* Smaller files are written in less time than threads would save. */
    BACKGROUND_FROM = 8 * MIB,
};

tbt_status output_open_counting(tbt_session *session, bool is_stream, struct output **output)
{
    *output = malloc(sizeof **output);
    if (!*output)
        return session_out_of_memory(session);
    **output = (struct output){
        .session = session, .name = "the output", .is_stream = is_stream, .descriptor = -1};
    return TBT_OK;
}

static tbt_status open_stream(struct output *output, const char *path, bool is_binary)
{
    output->is_stream = true;
    output->descriptor = guard_open_stream(path);
    if (output->descriptor < 0 || fstat(output->descriptor, &output->file) != 0)
        return session_fail_errno(output->session, output->name, "open");
    if (is_binary && isatty(output->descriptor))
        return session_fail(output->session, TBT_BAD_REQUEST,
                            "%s: binary data is not written to a terminal; add -o FILE, or a pipe",
                            output->name);
    return guard_check_stream(output->session, output->name, &output->file);
}

/* Removes what a job that has ended left at `part_name`. Anybody else's file stays. */
static tbt_status clear_leftover(struct output *output, const char *part_name)
{
    tbt_session *session = output->session;
    TRY(guard_check_path(session, part_name));
    int descriptor = file_open_regular(part_name);
    if (descriptor < 0)
        return file_fail_if_exhausted(session, part_name);
    struct stat file;
    tbt_status status = TBT_OK;
    /* A job marks its file after locking it, so one that was marked and then is free is left over.
     */
    bool is_marked = fstat(descriptor, &file) == 0 && mark_says_unfinished(part_name, &file);
    bool is_free = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
    if (!is_free && errno == EWOULDBLOCK)
        status = session_fail(session, TBT_BAD_REQUEST,
                              "%s: another job is writing it; wait for that, or choose another "
                              "name with -o",
                              output->name);
    else if (is_free && is_marked && session->settings.overwrite)
        status = guard_remove_earlier(session, part_name, &file);
    close(descriptor);
    return status;
}

/* Leaves the descriptor at -1 if a file that has to stay is in the way. */
static tbt_status try_part_name(struct output *output, unsigned attempt)
{
    tbt_session *session = output->session;
    struct buffer text = {0};
    if (attempt)
        buffer_printf(&text, "%s.%u.part", output->name, attempt);
    else
        buffer_printf(&text, "%s.part", output->name);
    const char *part_name = catalog_keep_text(session->catalog, buffer_text(&text));
    buffer_release(&text);
    if (!*part_name)
        return session_out_of_memory(session);

    TRY(clear_leftover(output, part_name));
    TRY(guard_check_replaceable(session, part_name));
    output->descriptor = guard_create(session, part_name);
    if (output->descriptor < 0 && errno == EEXIST)
        return TBT_OK;
    if (output->descriptor < 0 || fstat(output->descriptor, &output->file) != 0)
        return session_fail_errno(session, output->name, "create");
    output->part_name = part_name;
    mark_unfinished(part_name, &output->file);
    return TBT_OK;
}

static tbt_status open_path(struct output *output, const char *path, bool is_binary,
                            unsigned attempt)
{
    bool is_standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    output->name =
        is_standard ? STANDARD_OUTPUT_NAME : catalog_keep_text(output->session->catalog, path);
    TRY(session_check(output->session));
    if (guard_is_stream(path))
        return open_stream(output, path, is_binary);
    TRY(guard_check_replaceable(output->session, path));
    for (; output->descriptor < 0; attempt++)
        TRY(try_part_name(output, attempt));
    return TBT_OK;
}

static tbt_status open_from(tbt_session *session, const char *path, bool is_binary,
                            unsigned first_attempt, struct output **output)
{
    TRY(output_open_counting(session, false, output));
    tbt_status status = open_path(*output, path, is_binary, first_attempt);
    if (status != TBT_OK) {
        output_free(*output);
        *output = NULL;
    }
    return status;
}

tbt_status output_open(tbt_session *session, const char *path, bool is_binary,
                       struct output **output)
{
    return open_from(session, path, is_binary, 0, output);
}

tbt_status output_open_beside_draft(tbt_session *session, const char *path, struct output **output)
{
    return open_from(session, path, false, 1, output);
}

tbt_status output_compress(struct output *output, enum compression compression, bool is_patched)
{
    if (compression == COMPRESSION_NONE)
        return TBT_OK;
    output->compressor = compressor_new(compression, is_patched && !output->is_stream);
    return output->compressor ? TBT_OK : session_out_of_memory(output->session);
}

void output_free(struct output *output)
{
    if (!output)
        return;
    write_behind_release(&output->behind);
    if (output->part_name) {
        const struct input_facts *inputs = &session_root(output->session)->inputs;
        bool irreplaceable = inputs->has_pipe || inputs->files.entries.count == 0;
        if (irreplaceable && !output->is_disowned && lseek(output->descriptor, 0, SEEK_END) != 0)
            report_text(output->session->summary, "kept", output->part_name);
        else
            guard_remove_own(output->part_name, &output->file);
    }
    if (output->descriptor >= 0)
        close(output->descriptor);
    buffer_release(&output->pending);
    buffer_release(&output->compressed);
    compressor_free(output->compressor);
    free(output);
}

static tbt_status fail_to_write(struct output *output)
{
    if (errno == EPIPE)
        report_boolean(output->session->summary, "closed_pipe", true);
    return session_fail_errno(output->session, output->name, "write");
}

/* Gives the buffer that holds what is pending as the file is to have it. The caller empties it. */
static struct buffer *take_pending(struct output *output, enum compressor_step step)
{
    struct buffer *ready = &output->pending;
    output->taken += ready->length;
    if (output->compressor && !ready->failed) {
        compressor_put(output->compressor, buffer_bytes(ready), step, &output->compressed);
        ready->length = 0;
        ready = &output->compressed;
    }
    output->written += ready->length;
    return ready;
}

static tbt_status write_pending(struct output *output, enum compressor_step step)
{
    struct buffer *ready = take_pending(output, step);
    if (ready->failed)
        return session_out_of_memory(output->session);
    if (!write_behind_wait(&output->behind) ||
        (output->descriptor >= 0 && !file_write(output->descriptor, buffer_bytes(ready))))
        return fail_to_write(output);
    ready->length = 0;
    return TBT_OK;
}

tbt_status output_flush(struct output *output)
{
    return write_pending(output, COMPRESSOR_FLUSH);
}

static tbt_status write_in_background(struct output *output)
{
    struct buffer *ready = take_pending(output, COMPRESSOR_CONTINUE);
    if (ready->failed)
        return session_out_of_memory(output->session);
    bool is_going = write_behind_put(&output->behind, output->descriptor, ready, output->written);
    return is_going ? TBT_OK : fail_to_write(output);
}

tbt_status output_drain(struct output *output)
{
    if (output->pending.failed)
        return session_out_of_memory(output->session);
    if (output->pending.length < DRAIN_SIZE)
        return TBT_OK;
    bool is_worth_threads = output->part_name && output->written >= BACKGROUND_FROM &&
                            output->session->settings.threads > 1;
    return is_worth_threads ? write_in_background(output)
                            : write_pending(output, COMPRESSOR_CONTINUE);
}

static tbt_status overwrite(struct output *output, uint64_t offset, struct bytes bytes)
{
    if (output->descriptor >= 0 && !file_write_at(output->descriptor, bytes, offset))
        return fail_to_write(output);
    return TBT_OK;
}

tbt_status output_patch(struct output *output, uint64_t offset, struct bytes bytes)
{
    TRY(output_flush(output));
    if (!output->compressor)
        return overwrite(output, offset, bytes);
    struct buffer *start = &output->compressed;
    if (!compressor_patch(output->compressor, offset, bytes, start))
        return session_fail(output->session, TBT_BAD_REQUEST,
                            "%s: this format cannot be compressed while it is written",
                            output->name);
    if (start->failed)
        return session_out_of_memory(output->session);
    TRY(overwrite(output, 0, buffer_bytes(start)));
    start->length = 0;
    return TBT_OK;
}

tbt_status output_commit(struct output *output)
{
    TRY(write_pending(output, COMPRESSOR_FINISH));
    output->is_complete = true;
    if (!output->part_name)
        return TBT_OK;
    if (!write_behind_sync(&output->behind, output->descriptor))
        return fail_to_write(output);
    TRY(guard_publish(output->session, output->part_name, &output->file, output->name,
                      output->session->settings.overwrite));
    if (!output->keeps_mark)
        mark_clear(output->descriptor);
    output->part_name = NULL;
    return TBT_OK;
}
