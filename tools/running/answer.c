/* Prints the report of info or top. */
#include "tools/running/answer.h"

#include "tools/printing/print.h"
#include "tools/printing/progress.h"

tbt_status answer_give(struct job *job, tbt_report *report, answer_printer *print)
{
    tbt_status status = TBT_OK;
    progress_erase();
    if (job->request->json) {
        status = print_json(stdout, report);
    } else {
        if (job->inputs != job->request->inputs)
            putchar('\n');
        print(job, report);
    }
    fflush(stdout);
    tbt_report_free(report);
    return worse(status, job_confess_damage(job));
}
