/* Removes a gzip or zstd wrapper, and gives whatever decodes of a cut or damaged one. */
#ifndef LIBTRACE_IO_UNWRAP_H
#define LIBTRACE_IO_UNWRAP_H

#include "libtrace/model/batch.h"

enum {
    WRAPPER_MAGIC_SIZE = 4
};

struct unwrapper;

/* Leaves NULL if `head` starts no wrapper. Otherwise `head` is the first of the supply. */
TBT_MUST_CHECK tbt_status unwrapper_open(tbt_session *session, const char *name, struct bytes head,
                                         struct unwrapper **unwrapper);
void unwrapper_free(struct unwrapper *unwrapper);

/* While it is hungry, append to its supply, or tell it that no more will come. */
bool unwrapper_is_hungry(const struct unwrapper *unwrapper);
struct buffer *unwrapper_supply(struct unwrapper *unwrapper);
void unwrapper_end(struct unwrapper *unwrapper);

/* Appends some decoded bytes, or none. After damage it looks for the next member or frame. */
TBT_MUST_CHECK tbt_status unwrapper_decode(struct unwrapper *unwrapper, struct buffer *out);

/* Adds a loss for the first damage, once. */
void unwrapper_report(struct unwrapper *unwrapper, tbt_batch *batch);

#endif
