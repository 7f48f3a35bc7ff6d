/* What Ctrl-C and other signals do to a job. */
#ifndef TOOLS_RUNNING_SIGNALS_H
#define TOOLS_RUNNING_SIGNALS_H

#include "tools/tool.h"

void signals_install(void);

/* Signals now interrupt `session`, or end the program if it is NULL. With `reads_pipe`, the first
 * Ctrl-C is let pass: the recorder gets it too, and sends its last data before it closes. */
void signals_direct(tbt_session *session, bool reads_pipe);

/* Ends the program by the signal that interrupted a job, as the shell expects. */
void signals_obey(void);

#endif
