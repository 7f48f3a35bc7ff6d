/* Signal handling. */
#include "tools/running/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static _Atomic(tbt_session *) current_session;
static atomic_bool lets_one_pass;
static atomic_int caught;

static void end_by(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void tell_of_reading_on(void)
{
    static const char notice[] =
        "\ntbtool: reading on to the end of the input; Ctrl-C again stops now\n";
    int interrupted_errno = errno;
    while (isatty(STDERR_FILENO) && write(STDERR_FILENO, notice, sizeof notice - 1) < 0 &&
           errno == EINTR)
        continue;
    errno = interrupted_errno;
}

static void handle(int number)
{
    tbt_session *session = current_session;
    if (number == SIGINT && atomic_exchange(&lets_one_pass, false)) {
        tell_of_reading_on();
    } else if (!session || atomic_exchange(&caught, number) != 0) {
        end_by(number);
    } else {
        tbt_session_interrupt(session);
    }
}

void signals_install(void)
{
    /* A failed write then becomes an error with an exit code, and a chance to clean up. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN)
            continue;
        action = (struct sigaction){.sa_handler = handle, .sa_flags = SA_RESTART};
        sigaction(numbers[i], &action, NULL);
    }
}

void signals_direct(tbt_session *session, bool reads_pipe)
{
    current_session = session;
    lets_one_pass = reads_pipe;
}

void signals_obey(void)
{
    if (caught)
        end_by(caught);
}
