/* A batch is a stretch of a run: up to some thousands of samples, with their stacks. */
#ifndef TBTRACE_BATCH_H
#define TBTRACE_BATCH_H

#include <stddef.h>
#include <stdint.h>

#include <tbtrace/session.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tbt_batch tbt_batch;

/* Returns NULL when out of memory. */
tbt_batch *tbt_batch_new(tbt_session *session);
void tbt_batch_free(tbt_batch *batch);

#ifdef __cplusplus
}
#endif

#endif
