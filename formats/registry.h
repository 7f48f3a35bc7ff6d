/* Every format. A format's own files include this to declare it, and to open the files of other
 * formats that stand in its result directory. It knows those only by their names. */
#ifndef FORMATS_REGISTRY_H
#define FORMATS_REGISTRY_H

#include "libtrace/pipeline/format.h"

extern const tbt_format tb_format;
extern const tbt_format perf_format;
extern const tbt_format tb6_format;
extern const tbt_format vtune_format;
extern const tbt_format vtune_perf_format;
extern const tbt_format vtune_trace_format;
extern const tbt_format vtune_database_format;
extern const tbt_format oprofile_format;
extern const tbt_format opreport_format;
extern const tbt_format gperftools_format;
extern const tbt_format pprof_format;
extern const tbt_format pprof_text_format;
extern const tbt_format xml_format;
extern const tbt_format amplxe_format;
extern const tbt_format trace_json_format;
extern const tbt_format perfetto_format;
extern const tbt_format jfr_format;
extern const tbt_format perf_script_format;
extern const tbt_format folded_format;
extern const tbt_format cpuprofile_format;
extern const tbt_format speedscope_format;
extern const tbt_format firefox_format;
extern const tbt_format svg_format;
extern const tbt_format csv_format;

/* What a database's run tells its result: the files that it was made from, each ending in a slash.
 */
#define PROPERTY_RAW_FILES "vtune-database.raw_files"

/* The format with the highest bid for the input, or NULL. */
const tbt_format *registry_detect(struct input *input);
const tbt_format *registry_detect_directory(const char *path);

/* Opens the input with the given format, or with the detected one if that is NULL. The reader
 * borrows the input, and nothing that it reads is counted in the summary. */
TBT_MUST_CHECK tbt_status registry_open(struct input *input, const tbt_format *format,
                                        tbt_reader **reader);

/* Fails unless a format has this name. */
TBT_MUST_CHECK tbt_status registry_find(tbt_session *session, const char *name,
                                        const tbt_format **format);

/* Like registry_open, with the format of this name. This is how one format opens another. */
TBT_MUST_CHECK tbt_status registry_open_as(struct input *input, const char *name,
                                           tbt_reader **reader);

/* Likewise for a directory. `*reader` is NULL after a failure. */
TBT_MUST_CHECK tbt_status registry_open_directory_as(tbt_session *session, const char *path,
                                                     const char *name, tbt_reader **reader);

/* The format that opens this directory for `format`: a result's, where that reads a part of one. */
const tbt_format *registry_whole_of(const tbt_format *format, const char *path);

#endif
