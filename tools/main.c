/* Finds the command, and turns its result into the exit code. */
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <string.h>

#include "tools/arguments/options.h"
#include "tools/arguments/suggest.h"
#include "tools/printing/print.h"
#include "tools/running/job.h"
#include "tools/running/signals.h"

static const struct command *const commands[] = {
    &verify_command, &salvage_command,  &downsample_command, &split_command,
    &merge_command,  &convert_command,  &redact_command,     &info_command,
    &top_command,    &timeline_command, &diff_command,
};

static void print_overview(FILE *stream)
{
    fputs("usage: tbtool COMMAND [OPTION]... [INPUT]...\n"
          "Verify, salvage and reshape profiles and traces.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-12s%s\n", commands[i]->name, commands[i]->purpose);
    fputs("\nFormats (* can be written):", stream);
    for (size_t i = 0; tbt_format_at(i); i++) {
        const tbt_format *format = tbt_format_at(i);
        fprintf(stream, "%s %s%s", i % 8 ? "" : "\n ", tbt_format_name(format),
                tbt_format_extension(format) ? "*" : "");
    }
    fputs("\n\nAn INPUT is a file, a result directory, or standard input, and is never changed.\n"
          "'tbtool COMMAND --help' gives options and examples; 'man tbtool' gives the rest.\n",
          stream);
}

static tbt_status find_command(const char *name, const struct command **command)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        *command = commands[i];
        if (strcmp(name, commands[i]->name) == 0)
            return TBT_OK;
        suggestion_consider(&suggestion, commands[i]->name);
    }
    suggestion_consider(&suggestion, "--help");
    suggestion_consider(&suggestion, "--version");
    return suggestion_complain(&suggestion, "command", "");
}

static tbt_status print_help(const char *name)
{
    if (!name) {
        print_overview(stdout);
        return TBT_OK;
    }
    const struct command *command;
    TRY(find_command(name, &command));
    options_print_help(command);
    return TBT_OK;
}

static tbt_status dispatch(int count, char **arguments)
{
    if (count == 0) {
        print_overview(stderr);
        return TBT_BAD_REQUEST;
    }
    const char *word = arguments[0];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        return print_help(arguments[1]);
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
        printf("tbtool %s\n", tbt_version());
        return TBT_OK;
    }

    const struct command *command;
    TRY(find_command(word, &command));
    struct request request;
    tbt_status status = options_parse(command, count, arguments, &request);
    if (status == TBT_OK)
        status = request.help ? print_help(word) : job_run_command(&request);
    options_release(&request);
    return status;
}

/* Batches of about a megabyte come and go all the time. Left alone, glibc hands each back to the
 * kernel, and the page faults take a tenth of the run. One thread frees what another has taken, so
 * they share a heap. */
static void keep_freed_memory(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_ARENA_MAX, 1);
#endif
}

int main(int count, char **arguments)
{
    /* Names are UTF-8 whatever the locale; this tells which of their characters are printable. */
    setlocale(LC_CTYPE, "C.UTF-8");
    setvbuf(stderr, NULL, _IOLBF, 0);
    signals_install();
    keep_freed_memory();

    tbt_status status = dispatch(count - 1, arguments + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        status = TBT_SYSTEM;
        if (errno != EPIPE)
            complain(status, "standard output: cannot write: %s", strerror(errno));
    }
    signals_obey();
    return (int)status;
}
