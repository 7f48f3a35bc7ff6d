/* Formats, readers, the stages that wrap them, and the writers and reports that drain them.
 *
 * A function that takes `tbt_reader **` may wrap the reader in further stages, and stores the
 * outermost there. Whether it succeeds or not, the caller frees that one reader afterwards.
 * A function that opens something leaves NULL there when it fails. The path "-" is standard input
 * or output. */
#ifndef TBTRACE_PIPELINE_H
#define TBTRACE_PIPELINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tbtrace/batch.h>
#include <tbtrace/report.h>
#include <tbtrace/session.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tbt_comparison tbt_comparison;
typedef struct tbt_format tbt_format;
typedef struct tbt_reader tbt_reader;
typedef struct tbt_writer tbt_writer;

/* What tbt_top counts by, and what tbt_split parts by. */
typedef enum tbt_grouping {
    TBT_BY_NOTHING = 0,
    TBT_BY_FUNCTION = 1,
    TBT_BY_MODULE = 2,
    TBT_BY_PROCESS = 3,
    TBT_BY_THREAD = 4,
    TBT_BY_CPU = 5,
    TBT_BY_ADDRESS = 6,
    TBT_BY_EVENT = 7,
    TBT_BY_LINE = 8,
    TBT_BY_HOST = 9,
    TBT_BY_RUN = 10
} tbt_grouping;

/* Which weight puts rows in order. The usual one is self, and total for callers and callees. */
typedef enum tbt_sort {
    TBT_SORT_USUAL = 0,
    TBT_SORT_SELF = 1,
    TBT_SORT_TOTAL = 2
} tbt_sort;

/* Formats are static. Each lookup returns NULL where there is none. */
const tbt_format *tbt_format_at(size_t index);
const tbt_format *tbt_format_named(const char *name);
const tbt_format *tbt_format_of_path(const char *path);
const char *tbt_format_name(const tbt_format *format);
/* The extension of new files, with its dot; NULL for a format that cannot be written. */
const char *tbt_format_extension(const tbt_format *format);

/* Opens a file or result directory in whatever format its content has, through gzip or zstd.
 * Another directory is opened as the recordings in it, merged.
 * Like the next two that open, it gives only the samples that the session selects. */
TBT_MUST_CHECK tbt_status tbt_reader_open(tbt_session *session, const char *path,
                                          tbt_reader **reader);

/* Gives {"recordings": [PATH, ...], "passed_over": COUNT}, which the caller frees: the recordings
 * in a directory in the order of their names, and how many other entries it has. Any other path,
 * such as a file or a tool's result, is listed as itself. */
TBT_MUST_CHECK tbt_status tbt_list_recordings(tbt_session *session, const char *path,
                                              tbt_report **report);

/* Whether two files are copies of one, however damaged. What cannot be read is no copy.
 * Afterwards errno is 0, unless the answer is unknown because handles or memory ran out. */
bool tbt_are_copies(const char *path, const char *other_path);

/* Opens damaged copies of one file as their union. */
TBT_MUST_CHECK tbt_status tbt_reader_open_copies(tbt_session *session, const char *const *paths,
                                                 size_t count, tbt_reader **reader);

/* Opens any number of inputs as one stream in time order. */
TBT_MUST_CHECK tbt_status tbt_reader_open_merged(tbt_session *session, const char *const *paths,
                                                 size_t count, tbt_reader **reader);

/* The format of the input, or of the first of several. */
const tbt_format *tbt_reader_format(const tbt_reader *reader);

/* Gives the next batch, which the caller frees, or NULL at the end. Samples keep the
 * input's order, which in a perf.data is not that of time. */
TBT_MUST_CHECK tbt_status tbt_reader_next(tbt_reader *reader, tbt_batch **batch);

void tbt_reader_free(tbt_reader *reader);

/* Unwinds recorded stack memory, and gives frames their modules and functions. */
TBT_MUST_CHECK tbt_status tbt_reader_resolve(tbt_reader **reader);

/* Turns a timeline into samples: each stretch of a thread's time goes to the innermost open span,
 * with the spans around it as its callers. Its other rows are left out, and samples pass as they
 * are. tbt_top, and tbt_write for a format of samples, do this by themselves. */
TBT_MUST_CHECK tbt_status tbt_reader_flatten(tbt_reader **reader);

/* Flattens only if `format` is one of samples. Downsampling afterwards keeps the totals exact. */
TBT_MUST_CHECK tbt_status tbt_reader_flatten_for(tbt_reader **reader, const tbt_format *format);

/* Finds out by reading up to the first rows, which the reader still gives afterwards. */
TBT_MUST_CHECK tbt_status tbt_reader_is_timeline(tbt_reader **reader, bool *is_timeline);

/* Each of these keeps fewer samples that weigh more, so that every event's total stays exact:
 * one in `factor`; about `per_second` for each event; or as many as fit in `size` bytes when they
 * are then written as `format`. A timeline keeps its long spans, and some short ones that stand
 * for the others. */
TBT_MUST_CHECK tbt_status tbt_reader_downsample(tbt_reader **reader, double factor);
TBT_MUST_CHECK tbt_status tbt_reader_downsample_to_rate(tbt_reader **reader, double per_second);
TBT_MUST_CHECK tbt_status tbt_reader_downsample_to_size(tbt_reader **reader,
                                                        const tbt_format *format, uint64_t size);

/* Resolves the reader, and then keeps only what is fit to share, as `tbtool redact` does. With
 * `hides_names`, names become pseudonyms, under the key in the file `key_path`. That is made if it
 * is missing; with NULL the key is random. Text that matches one of the extended regular
 * expressions is replaced too. At the end of the stream, the summary gets the member "redacted". */
TBT_MUST_CHECK tbt_status tbt_reader_redact(tbt_reader **reader, bool hides_names,
                                            const char *key_path, const char *const *patterns,
                                            size_t pattern_count);

/* Writes all that is left in the reader, through the stages that the format needs. */
TBT_MUST_CHECK tbt_status tbt_write(tbt_reader **reader, const tbt_format *format,
                                    const char *path);

/* Fills `directory` with parts that each open alone. A part holds one group, at most `size` bytes
 * and at most `duration_ns`; 0 is no limit. TBT_OPTION_OVERWRITE removes earlier parts, and no
 * other file. */
TBT_MUST_CHECK tbt_status tbt_split(tbt_reader **reader, const tbt_format *format,
                                    const char *directory, tbt_grouping grouping, uint64_t size,
                                    uint64_t duration_ns);

/* Decodes all that is left, so that the session's summary is complete. */
TBT_MUST_CHECK tbt_status tbt_verify(tbt_reader *reader);

/* These give what `tbtool info --json` and `tbtool top --json` print; the caller frees the report.
 * `rows` of 0 is all of them. */
TBT_MUST_CHECK tbt_status tbt_info(tbt_reader **reader, tbt_report **report);
TBT_MUST_CHECK tbt_status tbt_top(tbt_reader **reader, tbt_grouping grouping, size_t rows,
                                  tbt_report **report);

/* Gives what `tbtool timeline --json` prints; the caller frees the report. `grouping` says what the
 * "top" of a step names, and a `step_ns` of 0 is chosen to suit the run. */
TBT_MUST_CHECK tbt_status tbt_timeline(tbt_reader **reader, tbt_grouping grouping, uint64_t step_ns,
                                       tbt_report **report);

/* The same from the index of a .tb alone, so without names, and in steps of the index's own. Where
 * there is no index, or a selection, this is tbt_timeline. */
TBT_MUST_CHECK tbt_status tbt_timeline_coarse(tbt_reader **reader, uint64_t step_ns,
                                              tbt_report **report);

/* Writes the report of either as an SVG chart. */
TBT_MUST_CHECK tbt_status tbt_timeline_draw(tbt_session *session, const tbt_report *timeline,
                                            const char *path);

TBT_MUST_CHECK tbt_status tbt_top_sorted(tbt_reader **reader, tbt_grouping grouping, tbt_sort sort,
                                         size_t rows, tbt_report **report);

/* Like tbt_top, with a row for each function that calls `function` directly, or that it calls. A
 * row's total is the weight of the samples whose stack has that call. */
TBT_MUST_CHECK tbt_status tbt_callers(tbt_reader **reader, const char *function, tbt_sort sort,
                                      size_t rows, tbt_report **report);
TBT_MUST_CHECK tbt_status tbt_callees(tbt_reader **reader, const char *function, tbt_sort sort,
                                      size_t rows, tbt_report **report);

/* Reads and compares two runs, or two directories of repeated runs, as `tbtool diff` does. Only
 * with `keeps_stacks` can the result be drawn, and memory then grows with the different stacks. */
TBT_MUST_CHECK tbt_status tbt_compare(tbt_session *session, const char *before, const char *after,
                                      tbt_grouping grouping, bool keeps_stacks,
                                      tbt_comparison **comparison);

/* Gives what `tbtool diff --json` prints; the caller frees the report. `rows` of 0 is all of them.
 * They come by the size of their change, the significant ones first if that is asked for. */
TBT_MUST_CHECK tbt_status tbt_comparison_report(const tbt_comparison *comparison, size_t rows,
                                                bool significant_first, tbt_report **report);

/* Writes a differential flame graph. The format is "svg", or a compressed variant of it. */
TBT_MUST_CHECK tbt_status tbt_comparison_draw(const tbt_comparison *comparison,
                                              const tbt_format *format, const char *path);
void tbt_comparison_free(tbt_comparison *comparison);

/* A writer takes batches one by one, made by the program or taken from a resolved reader. The file
 * grows as PATH.part and gets its name from tbt_writer_finish. Freeing an unfinished writer removes
 * the .part, unless the session read a pipe or no input at all, since that data cannot be had
 * again. A PATH.part that the library did not write stays, and PATH.1.part is used instead. */
TBT_MUST_CHECK tbt_status tbt_writer_open(tbt_session *session, const tbt_format *format,
                                          const char *path, tbt_writer **writer);
TBT_MUST_CHECK tbt_status tbt_writer_write(tbt_writer *writer, const tbt_batch *batch);
TBT_MUST_CHECK tbt_status tbt_writer_finish(tbt_writer *writer);
void tbt_writer_free(tbt_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
