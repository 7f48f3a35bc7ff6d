/* Gathers the rows of ftrace into a bundle for each CPU. */
#ifndef FORMATS_PERFETTO_WRITING_BUNDLES_H
#define FORMATS_PERFETTO_WRITING_BUNDLES_H

#include "formats/perfetto/writing/envelope.h"
#include "libtrace/model/packet_source.h"

struct bundles {
    struct map numbers; /* by machine and CPU: the index in `of`, plus 1 */
    ARRAY(struct cpu_bundle) of;
    struct map threads; /* by machine and tid: the index in `latest`, plus 1 */
    ARRAY(struct latest_mark) latest;
    struct buffer scratch;
};

void bundles_release(struct bundles *bundles);

/* For a row that holds an ftrace event, a switch or a waking. */
void bundles_add(struct bundles *bundles, struct envelopes *envelopes,
                 struct written_sequence *sequence, const tbt_batch *batch,
                 const struct sample *row, const struct packet_source *source);

void bundles_flush(struct bundles *bundles, struct envelopes *envelopes);

#endif
