/* The container of VTune's user-mode files: a magic number, and blocks that each unpack alone.
 *
 *     u32 mark, u32 size from here on, u16 codec, one zlib stream or zstd frame */
#ifndef FORMATS_VTUNE_TRACE_BLOCKS_H
#define FORMATS_VTUNE_TRACE_BLOCKS_H

#include <zstd.h>

#include "libtrace/io/input.h"
#include "libtrace/model/loss.h"

/* Zeroed but for its input, it stands at the start of a file. */
struct block_walk {
    struct input *input; /* borrowed */
    ZSTD_DCtx *zstd;
    uint64_t unpacked; /* from this file so far */

    /* The latest block. */
    struct buffer records; /* the last may be cut off, or unknown */
    uint64_t offset;
    bool is_zstd;
    bool follows_loss; /* records are missing before it */
    bool lost_its_end;
};

bool vtune_has_magic(struct bytes head);

/* Moves to the next block that can be believed, or is false at the end of the file. What it passes
 * over becomes a loss in the batch. Of a block that is cut off, it gives what unpacks. */
bool block_walk_next(struct block_walk *walk, tbt_batch *batch);

/* Starts on another file, and keeps the memory. */
void block_walk_restart(struct block_walk *walk, struct input *input);
void block_walk_release(struct block_walk *walk);

/* A loss that names the walk's file. */
struct record block_walk_loss(const struct block_walk *walk, enum loss_kind kind, uint64_t offset,
                              uint64_t length);

#endif
