/* Reads the statistics that operf appends to its log after each run. */
#include "formats/oprofile/log.h"

#include <unistd.h>

#include "libtrace/base/words.h"
#include "libtrace/io/file.h"
#include "libtrace/io/input.h"

enum {
    TAIL_SIZE = 16 * KIB
};

static void read_line(struct bytes line, struct operf_statistics *statistics)
{
    if (bytes_start_with(line, "Profiling started"))
        *statistics = (struct operf_statistics){0};
    if (!bytes_start_with(line, "Nr. "))
        return;
    uint64_t number;
    if (!word_as_decimal(words_take_last(&line), &number) || number > UINT64_C(1) << 48)
        return;
    if (bytes_start_with(line, "Nr. non-backtrace samples"))
        statistics->taken = number;
    else if (words_contain(line, " lost "))
        statistics->lost += number;
}

static void read_tail(struct bytes tail, struct operf_statistics *statistics)
{
    while (tail.length)
        read_line(words_take_until(&tail, '\n'), statistics);
}

tbt_status operf_log_read(tbt_session *session, const char *path,
                          struct operf_statistics *statistics)
{
    *statistics = (struct operf_statistics){0};
    int descriptor = file_open_regular(path);
    if (descriptor < 0)
        return file_fail_if_exhausted(session, path);
    close(descriptor);

    struct input *input;
    TRY(input_open_regular(session, path, &input));
    if (input->size != ABSENT)
        read_tail(
            input_read_at(input, input->size - MIN(input->size, (uint64_t)TAIL_SIZE), TAIL_SIZE),
            statistics);
    input_free(input);
    return session_check(session);
}
