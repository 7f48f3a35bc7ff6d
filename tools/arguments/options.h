/* The command line's options: one table, for parsing and for --help. */
#ifndef TOOLS_ARGUMENTS_OPTIONS_H
#define TOOLS_ARGUMENTS_OPTIONS_H

#include "tools/tool.h"

/* `arguments` starts with the command's name. Release the request whatever the result. */
TBT_MUST_CHECK tbt_status options_parse(const struct command *command, int count, char **arguments,
                                        struct request *request);
void options_release(struct request *request);

void options_print_help(const struct command *command);

#endif
