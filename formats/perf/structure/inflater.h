/* Unpacks the records of `perf record -z`, whose payloads form one zstd stream.
 *
 * The stream has no checksum, and past a gap it decodes to wrong data without any error. So after
 * damage nothing more is taken from it, unless a new stream begins. */
#ifndef FORMATS_PERF_STRUCTURE_INFLATER_H
#define FORMATS_PERF_STRUCTURE_INFLATER_H

#include <zstd.h>

#include "formats/perf/structure/record.h"

/* A zeroed inflater is ready. */
struct inflater {
    ZSTD_DCtx *stream;
    struct buffer records;
    size_t taken;
    size_t checked;
    bool is_broken;
};

enum inflation {
    INFLATION_GOOD,
    INFLATION_DAMAGED, /* this record has broken the stream */
    INFLATION_SKIPPED, /* it was broken before */
};

void inflater_release(struct inflater *inflater);

/* Takes a compressed record, or the beginning of one. Lack of memory fails the session. */
enum inflation inflater_feed(struct inflater *inflater, struct bytes record,
                             const struct perf_layout *layout, tbt_session *session);

/* Only appends what the record holds to inflater_following, unchecked. False if it cannot. */
bool inflater_unpack(struct inflater *inflater, struct bytes record, enum byte_order order,
                     tbt_session *session);

/* Gives the next whole record, if there is one. */
bool inflater_next(struct inflater *inflater, const struct perf_layout *layout,
                   struct perf_record *record);

/* What has been unpacked beyond the last record given. */
struct bytes inflater_following(const struct inflater *inflater);

/* Says that compressed records may have been missed. */
void inflater_break(struct inflater *inflater);

#endif
