/* tbtool split */
#include "print.h"

static tbt_status run(const struct request *request)
{
    return complain(TBT_BAD_REQUEST, "%s is not built yet", request->command->name);
}

const struct command split_command = {"split", "", "", 0, run};
