/* tbtool merge */
#include "print.h"

static tbt_status run(const struct request *request)
{
    return complain(TBT_BAD_REQUEST, "%s is not built yet", request->command->name);
}

const struct command merge_command = {"merge", "", "", 0, run};
