/* libtbtrace reads, repairs, reshapes and writes sampling-profiler data.
 *
 * Every job is one pipeline: a reader, some stages, and a writer or a report. To rescue a damaged
 * recording (error checks left out):
 *
 *     tbt_session *session = tbt_session_new();
 *     tbt_session_set_number(session, TBT_OPTION_SALVAGE, 1);
 *
 *     tbt_reader *reader;
 *     tbt_reader_open(session, "perf.data", &reader);
 *     tbt_write(&reader, tbt_format_named("tb"), "run.tb");
 *
 *     const tbt_report *damage = tbt_report_get(tbt_session_summary(session), "damage");
 *     printf("%zu damaged places\n", tbt_report_count(damage));
 *
 *     tbt_reader_free(reader);
 *     tbt_session_free(session);
 *
 * The library has no global state, and never prints or exits. A session and all that was made from
 * it belong to one thread at a time, and the session is freed last. Every _free takes NULL. */
#ifndef TBTRACE_TBTRACE_H
#define TBTRACE_TBTRACE_H

#include <tbtrace/batch.h>
#include <tbtrace/copies.h>
#include <tbtrace/pipeline.h>
#include <tbtrace/report.h>
#include <tbtrace/session.h>

#endif
