/* Buffered reading of files and pipes. */
#include "libtrace/io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "libtrace/io/file.h"
#include "libtrace/io/temporary.h"
#include "libtrace/io/unwrap.h"

enum {
    /* Reads start small, so that a look at an index costs little, and grow while they go on. */
    FIRST_READ_SIZE = 16 * KIB,
    LARGEST_READ_SIZE = 64 * KIB,
    /* Two tools in a pipe then still get data to disk within two seconds. */
    STALL_MS = 700,
    INTERRUPT_CHECK_MS = 200,
};

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static bool wait_for_data(struct input *input, unsigned timeout_ms)
{
    struct pollfd wanted = {.fd = input->descriptor, .events = POLLIN};
    if (poll(&wanted, 1, 0) > 0)
        return true;
    uint64_t start = now_ms();
    bool ready = poll(&wanted, 1, (int)timeout_ms) > 0;
    input->waited_ms = (unsigned)MIN(input->waited_ms + now_ms() - start, (uint64_t)STALL_MS);
    return ready;
}

/* Appends one read's worth. False at the end, or after a failure. */
static bool read_into(struct input *input, struct buffer *buffer)
{
    tbt_session *session = input->session;
    if (!buffer_reserve(buffer, input->read_size))
        session_out_of_memory(session);
    while (session_check(session) == TBT_OK && !session_is_winding_down(session)) {
        if (input->is_pipe && !wait_for_data(input, INTERRUPT_CHECK_MS))
            continue;
        ssize_t count = read(input->descriptor, buffer->data + buffer->length, input->read_size);
        if (count >= 0) {
            buffer->length += (size_t)count;
            input->read_size = MIN(input->read_size * 2, (size_t)LARGEST_READ_SIZE);
            session_advance(session, input->is_spooled ? 0 : (uint64_t)count);
            return count > 0;
        }
        if (errno != EINTR && errno != EAGAIN)
            session_fail_errno(session, input->name, "read");
    }
    return false;
}

static bool is_unwrapping(const struct input *input)
{
    return input->unwrapper && !input->is_spooled;
}

/* Makes one step towards more bytes in the window. */
static void fill_once(struct input *input)
{
    if (input->taken >= input->window.length - input->taken) {
        buffer_drop(&input->window, input->taken);
        input->taken = 0;
    }
    if (!is_unwrapping(input)) {
        input->ended = !read_into(input, &input->window);
        return;
    }
    struct unwrapper *unwrapper = input->unwrapper;
    if (unwrapper_is_hungry(unwrapper) && !read_into(input, unwrapper_supply(unwrapper))) {
        unwrapper_end(unwrapper);
        input->ended = true;
        return;
    }
    input->ended = unwrapper_decode(unwrapper, &input->window) != TBT_OK;
}

void input_fill(struct input *input, size_t wanted)
{
    while (!input->ended && input_buffered(input).length < wanted)
        fill_once(input);
}

bool input_stalls(struct input *input, size_t wanted)
{
    while (input->is_pipe && !input->ended && input_buffered(input).length < wanted) {
        bool must_read = !is_unwrapping(input) || unwrapper_is_hungry(input->unwrapper);
        if (must_read && !session_is_winding_down(input->session) &&
            !wait_for_data(input, STALL_MS - input->waited_ms)) {
            input->waited_ms = 0;
            return true;
        }
        fill_once(input);
    }
    return false;
}

static tbt_status detect_wrapper(struct input *input)
{
    struct bytes head = input_peek(input, WRAPPER_MAGIC_SIZE);
    TRY(unwrapper_open(input->session, input->name, head, &input->unwrapper));
    if (input->unwrapper) {
        input->window.length = 0;
        input->size = ABSENT;
        input->ended = false;
    }
    return session_check(input->session);
}

static tbt_status examine(struct input *input)
{
    struct stat file;
    if (fstat(input->descriptor, &file) != 0)
        return session_fail_errno(input->session, input->name, "read");
    TRY(session_add_input(input->session, &file));
    input->is_pipe = !S_ISREG(file.st_mode);
    if (input->is_pipe) {
        /* A recorder then gets rid of its data sooner. Where this fails, the default will do. */
        fcntl(input->descriptor, F_SETPIPE_SZ, MIB);
    } else {
        off_t base = lseek(input->descriptor, 0, SEEK_CUR);
        input->base = base > 0 ? (uint64_t)MIN(base, file.st_size) : 0;
        input->size = (uint64_t)file.st_size - input->base;
    }
    return detect_wrapper(input);
}

tbt_status input_adopt(tbt_session *session, const char *name, int descriptor, struct input **input)
{
    *input = NULL;
    if (descriptor < 0)
        return session_fail_errno(session, name, "open");
    *input = malloc(sizeof **input);
    if (!*input) {
        close(descriptor);
        return session_out_of_memory(session);
    }
    **input = (struct input){
        .session = session,
        .name = catalog_keep_text(session->catalog, name),
        .size = ABSENT,
        .descriptor = descriptor,
        .read_size = FIRST_READ_SIZE,
    };
    tbt_status status = examine(*input);
    if (status != TBT_OK) {
        input_free(*input);
        *input = NULL;
    }
    return status;
}

tbt_status input_open(tbt_session *session, const char *path, struct input **input)
{
    if (strcmp(path, "-") == 0)
        return input_adopt(session, STANDARD_INPUT_NAME, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
                           input);
    return input_adopt(session, path, open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), input);
}

tbt_status input_open_regular(tbt_session *session, const char *path, struct input **input)
{
    return input_adopt(session, path, file_open_regular(path), input);
}

void input_free(struct input *input)
{
    if (!input)
        return;
    close(input->descriptor);
    unwrapper_free(input->unwrapper);
    buffer_release(&input->window);
    free(input);
}

static tbt_status copy_rest(struct input *input, int descriptor)
{
    for (struct bytes some; (some = input_peek(input, 1)).length;) {
        if (!file_write(descriptor, some))
            return temporary_fail(input->session);
        input_take(input, some.length);
    }
    /* Half a copy is of no use, so there is nothing to wait for. */
    session_defer_interrupt(input->session, false);
    return session_check(input->session);
}

tbt_status input_make_seekable(struct input *input)
{
    if (input->size != ABSENT)
        return TBT_OK;
    int copy;
    TRY(temporary_open(input->session, &copy));
    tbt_status status = copy_rest(input, copy);
    close(input->descriptor);
    input->descriptor = copy;
    input->size = input->offset;
    input->base = 0;
    input->is_pipe = false;
    input->is_spooled = true;
    input->window.length = input->taken = 0;
    input_seek(input, 0);
    return status;
}

void input_seek(struct input *input, uint64_t offset)
{
    offset = MIN(offset, input->size);
    uint64_t window_offset = input->offset - input->taken;
    input->offset = offset;
    if (offset >= window_offset && offset - window_offset < input->window.length) {
        input->taken = (size_t)(offset - window_offset);
        return;
    }
    input->window.length = input->taken = 0;
    input->read_size = FIRST_READ_SIZE;
    input->ended = lseek(input->descriptor, (off_t)(input->base + offset), SEEK_SET) < 0;
    if (input->ended)
        session_fail_errno(input->session, input->name, "seek");
}

struct bytes input_read_at(struct input *input, uint64_t offset, size_t length)
{
    input_seek(input, offset);
    /* Growing step by step would copy a long stretch again and again. */
    if (input->window.length == 0)
        buffer_reserve(&input->window,
                       (size_t)MIN(length, input->size - input->offset) + LARGEST_READ_SIZE);
    struct bytes bytes = bytes_head(input_peek(input, length), length);
    input_take(input, bytes.length);
    return bytes;
}

tbt_status input_peek_all(struct input *input, struct bytes *all)
{
    *all = input_peek(input, (size_t)LIMIT_DOCUMENT_SIZE + 1);
    if (all->length > LIMIT_DOCUMENT_SIZE)
        return session_fail(input->session, TBT_UNUSABLE,
                            "%s: over the limit of %d MiB for a format that is read whole",
                            input->name, LIMIT_DOCUMENT_SIZE / MIB);
    return session_check(input->session);
}

void input_report_wrapper(struct input *input, tbt_batch *batch)
{
    if (input->unwrapper)
        unwrapper_report(input->unwrapper, batch);
}
