/* The job of redacting: what needs the secrets is done first. */
#include "libtrace/stages/redact/redact.h"

#include "libtrace/model/trace_source.h"

tbt_status tbt_reader_redact(tbt_reader **reader, bool hides_names, const char *key_path,
                             const char *const *patterns, size_t pattern_count)
{
    TRY(tbt_reader_resolve(reader));
    return stage_redact(reader, &(struct redaction){hides_names, key_path, patterns, pattern_count,
                                                    tbt_format_named(PERFETTO_FORMAT)});
}
