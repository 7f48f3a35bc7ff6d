/* tbtool top */
#include "print.h"

static tbt_status run(const struct request *request)
{
    return complain(TBT_BAD_REQUEST, "%s is not built yet", request->command->name);
}

const struct command top_command = {"top", "", "", 0, run};
