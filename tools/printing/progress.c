/* The progress line. */
#include "tools/printing/progress.h"

#include <time.h>
#include <unistd.h>

#include "tools/printing/words.h"

#define FIRST_SHOWN_AFTER 1.0
#define REDRAWN_AFTER 0.25

static struct {
    double start;
    double next;
    bool shown;
} line;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void show(void *context, uint64_t done, uint64_t total)
{
    (void)context;
    double time = now();
    if (time < line.next || done == 0)
        return;
    line.next = time + REDRAWN_AFTER;
    line.shown = true;

    double rate = (double)done / (time - line.start);
    fprintf(stderr, "\r%s", say_size(done).text);
    if (total)
        fprintf(stderr, " of %s (%.0f%%)", say_size(total).text,
                100 * (double)done / (double)total);
    fprintf(stderr, ", %s/s", say_size((uint64_t)rate).text);
    if (total)
        fprintf(stderr, ", %s left",
                say_duration((uint64_t)((double)(total - done) / rate * 1e9)).text);
    fputs("\033[K", stderr);
    fflush(stderr);
}

void progress_follow(tbt_session *session)
{
    if (!isatty(STDERR_FILENO))
        return;
    line.start = now();
    line.next = line.start + FIRST_SHOWN_AFTER;
    tbt_session_on_progress(session, show, NULL);
}

void progress_erase(void)
{
    if (!line.shown)
        return;
    fputs("\r\033[K", stderr);
    fflush(stderr);
    line.shown = false;
}
