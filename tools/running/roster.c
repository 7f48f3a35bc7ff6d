/* The table of which files are usable. */
#include "tools/running/roster.h"

#include <stdlib.h>

#include "tools/printing/damage.h"

tbt_status roster_init(struct roster *roster, const struct request *request)
{
    *roster = (struct roster){.rows = calloc(request->input_count, sizeof *roster->rows)};
    return roster->rows ? TBT_OK : complain(TBT_SYSTEM, "out of memory");
}

static const char *state_of(const tbt_report *summary, tbt_status status)
{
    if (status == TBT_UNUSABLE)
        return "unusable";
    if (status > TBT_DAMAGED)
        return "failed";
    if (!is_damaged(summary))
        return "sound";
    if (!has_lost_samples(summary))
        return "repairable";
    return number_at(summary, "samples") ? "partly usable" : "unusable";
}

void roster_add(struct roster *roster, const struct job *job, tbt_status status)
{
    const tbt_report *summary = tbt_session_summary(job->session);
    bool was_read = status <= TBT_DAMAGED;
    roster->rows[roster->count++] = (struct roster_row){
        .file = job->inputs[0],
        .copies = job->input_count - 1,
        .state = state_of(summary, status),
        .samples = was_read ? say_count(number_at(summary, "samples")) : (struct words){"-"},
        .lost = was_read ? say_lost_samples(summary) : (struct words){"-"},
    };
}

void roster_finish(struct roster *roster, FILE *stream)
{
    if (stream && roster->count > 1) {
        fprintf(stream, "\n%-14s %14s %22s  %s\n", "state", "samples", "lost", "file");
        for (size_t i = 0; i < roster->count; i++) {
            const struct roster_row *row = &roster->rows[i];
            print_text(stream, "%-14s %14s %22s  %s", row->state, row->samples.text, row->lost.text,
                       row->file);
            if (row->copies)
                print_text(stream, " with %zu cop%s", row->copies, row->copies == 1 ? "y" : "ies");
            fputc('\n', stream);
        }
    }
    free(roster->rows);
}
