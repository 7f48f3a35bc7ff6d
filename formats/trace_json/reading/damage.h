/* Gets the reader past damage. */
#ifndef FORMATS_TRACE_JSON_READING_DAMAGE_H
#define FORMATS_TRACE_JSON_READING_DAMAGE_H

#include "formats/trace_json/reading/state.h"

/* Reports a flaw at the present place that costs nothing. */
void trace_note_repair(struct trace_reader *trace, size_t length, const char *cause);

/* Takes the event that the input goes on with, if that can be repaired. */
bool trace_repair_event(struct trace_reader *trace);

/* Begins a gap here. `fault` is that of the scan that failed. */
void trace_lose_place(struct trace_reader *trace, enum json_fault fault);

/* Reports that the array of events breaks off here, after a whole event. */
void trace_report_no_ending(struct trace_reader *trace);

/* The step in a gap: looks for the next event, or the end of their array. */
void trace_search(struct trace_reader *trace);

#endif
