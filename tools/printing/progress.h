/* The line that shows how far long work has come, on a terminal only. */
#ifndef TOOLS_PRINTING_PROGRESS_H
#define TOOLS_PRINTING_PROGRESS_H

#include "tools/tool.h"

/* Shows the session's progress once it has run for a second, if standard error is a terminal. */
void progress_follow(tbt_session *session);

/* Clears the line if it is shown. Call this before anything else is printed. */
void progress_erase(void);

#endif
