/* tbtool info */
#include "print.h"

static tbt_status run(const struct request *request)
{
    return complain(TBT_BAD_REQUEST, "%s is not built yet", request->command->name);
}

const struct command info_command = {"info", "", "", 0, run};
