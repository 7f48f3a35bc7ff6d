/* The packets inside a compressed one. */
#ifndef FORMATS_PERFETTO_READING_UNPACK_H
#define FORMATS_PERFETTO_READING_UNPACK_H

#include "libtrace/base/buffer.h"

/* Replaces the content of `out` by what the field PACKET_ZLIB or PACKET_ZSTD holds. False if that
 * is damaged, cut or beyond LIMIT_RECORD_SIZE; `out` then has what came before the fault. */
bool packets_unpack(unsigned field, struct bytes packed, struct buffer *out);

#endif
