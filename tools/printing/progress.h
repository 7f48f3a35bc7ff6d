/* The line that shows how far long work has come, on a terminal only. */
#ifndef TOOLS_PRINTING_PROGRESS_H
#define TOOLS_PRINTING_PROGRESS_H

#include "tools/tool.h"

void progress_follow(tbt_session *session);

/* Call it before anything else is printed. */
void progress_erase(void);

#endif
