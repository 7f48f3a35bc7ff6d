/* Fits the C library's heap to batches, which are about a megabyte and come and go all the time. */
#ifndef TOOLS_RUNNING_HEAP_H
#define TOOLS_RUNNING_HEAP_H

/* Call it once, before any thread is started. It does nothing with a library other than glibc. */
void heap_tune(void);

#endif
