/* The words of a timeline's chart, as XML text. `timeline` is the report of tbt_timeline. */
#ifndef LIBTRACE_REPORTS_TIMELINE_WORDS_H
#define LIBTRACE_REPORTS_TIMELINE_WORDS_H

#include <tbtrace/report.h>

#include "libtrace/base/buffer.h"

/* A longer name loses its middle. */
void timeline_put_name(struct buffer *out, const char *name, size_t characters);

/* Exact, and as --start takes it, in the unit that suits a chart which ends at `end`. */
void timeline_put_time(struct buffer *out, uint64_t time, uint64_t end);

/* Rounded. */
void timeline_put_length(struct buffer *out, uint64_t nanoseconds);
void timeline_put_weight(struct buffer *out, const tbt_report *timeline, double weight);

void timeline_put_summary(struct buffer *out, const tbt_report *timeline);
void timeline_put_step(struct buffer *out, const tbt_report *timeline, const tbt_report *step);

/* A sentence on the losses that have no place, if there are any. */
void timeline_put_untimed(struct buffer *out, const tbt_report *timeline);

#endif
