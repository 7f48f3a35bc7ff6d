/* Sets up the allocator for the way in which the library uses memory. */
#ifndef TOOLS_HEAP_H
#define TOOLS_HEAP_H

/* Call it first. It changes the speed, and nothing else. */
void heap_prepare(void);

#endif
