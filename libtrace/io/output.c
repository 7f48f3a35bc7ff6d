/* Writing through NAME.part. */
#include "libtrace/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "libtrace/base/limits.h"
#include "libtrace/io/file.h"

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

static tbt_status refuse_input(struct output *output, const char *name, const struct stat *file)
{
    if (!S_ISREG(file->st_mode) || !session_has_input(output->session, file))
        return TBT_OK;
    return session_fail(output->session, TBT_BAD_REQUEST,
                        "%s: this is an input, and inputs are never changed; choose another name",
                        name);
}

static tbt_status require_replaceable(struct output *output, const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0)
        TRY(refuse_input(output, path, &file));
    if (output->session->settings.overwrite || lstat(path, &file) != 0)
        return TBT_OK;
    return session_fail(output->session, TBT_BAD_REQUEST,
                        "%s: exists already; add -f to replace it, or choose another name with -o",
                        path);
}

static tbt_status open_stream(struct output *output, int descriptor, bool is_binary)
{
    output->is_stream = true;
    output->descriptor = descriptor;
    struct stat file;
    if (descriptor < 0 || fstat(descriptor, &file) != 0)
        return session_fail_errno(output->session, output->name, "open");
    if (is_binary && isatty(descriptor))
        return session_fail(output->session, TBT_BAD_REQUEST,
                            "%s: binary data is not written to a terminal; add -o FILE, or a pipe",
                            output->name);
    return refuse_input(output, output->name, &file);
}

static tbt_status open_part(struct output *output)
{
    tbt_session *session = output->session;
    struct buffer text = {0};
    buffer_printf(&text, "%s.part", output->name);
    const char *part_name = catalog_keep_text(&session->catalog, buffer_text(&text));
    buffer_release(&text);
    if (!*part_name)
        return session_out_of_memory(session);

    TRY(require_replaceable(output, output->name));
    TRY(require_replaceable(output, part_name));
    if (session->settings.overwrite)
        unlink(part_name);
    output->descriptor =
        open(part_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, session->inputs.permissions);
    if (output->descriptor < 0)
        return session_fail_errno(session, output->name, "create");
    output->part_name = part_name;
    return TBT_OK;
}

static tbt_status open_path(struct output *output, const char *path, bool is_binary)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        output->name = "standard output";
        return open_stream(output, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), is_binary);
    }
    output->name = catalog_keep_text(&output->session->catalog, path);
    TRY(session_check(output->session));
    struct stat file;
    bool is_descriptor = bytes_start_with(bytes_of_text(path), "/dev/fd/");
    if (is_descriptor || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)))
        return open_stream(output, open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY),
                           is_binary);
    return open_part(output);
}

tbt_status output_open(tbt_session *session, const char *path, bool is_binary,
                       struct output **output)
{
    TRY(output_open_counting(session, false, output));
    tbt_status status = open_path(*output, path, is_binary);
    if (status != TBT_OK) {
        output_free(*output);
        *output = NULL;
    }
    return status;
}

void output_free(struct output *output)
{
    if (!output)
        return;
    write_behind_release(&output->behind);
    syncer_release(&output->syncer);
    if (output->part_name) {
        const struct input_facts *inputs = &output->session->inputs;
        bool irreplaceable = inputs->has_pipe || inputs->files.entries.count == 0;
        if (irreplaceable && !output->is_disowned && lseek(output->descriptor, 0, SEEK_END) != 0)
            report_text(output->session->summary, "kept", output->part_name);
        else
            unlink(output->part_name);
    }
    if (output->descriptor >= 0)
        close(output->descriptor);
    buffer_release(&output->pending);
    free(output);
}

static tbt_status fail_to_write(struct output *output)
{
    if (errno == EPIPE)
        report_boolean(output->session->summary, "closed_pipe", true);
    return session_fail_errno(output->session, output->name, "write");
}

tbt_status output_flush(struct output *output)
{
    if (output->pending.failed)
        return session_out_of_memory(output->session);
    if (!write_behind_wait(&output->behind) ||
        (output->descriptor >= 0 &&
         !file_write(output->descriptor, buffer_bytes(&output->pending))))
        return fail_to_write(output);
    output->written += output->pending.length;
    output->pending.length = 0;
    return TBT_OK;
}

static tbt_status flush_in_background(struct output *output)
{
    output->written += output->pending.length;
    bool is_going = write_behind_put(&output->behind, output->descriptor, &output->pending) &&
                    syncer_notice(&output->syncer, output->descriptor, output->written);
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
    return is_worth_threads ? flush_in_background(output) : output_flush(output);
}

tbt_status output_patch(struct output *output, uint64_t offset, struct bytes bytes)
{
    TRY(output_flush(output));
    if (output->descriptor >= 0 && !file_write_at(output->descriptor, bytes, offset))
        return fail_to_write(output);
    return TBT_OK;
}

tbt_status output_commit(struct output *output)
{
    TRY(output_flush(output));
    if (!output->part_name)
        return TBT_OK;
    if (!syncer_finish(&output->syncer, output->descriptor))
        return fail_to_write(output);
    TRY(require_replaceable(output, output->name));
    if (rename(output->part_name, output->name) != 0)
        return session_fail_errno(output->session, output->name, "create");
    output->part_name = NULL;
    return TBT_OK;
}
