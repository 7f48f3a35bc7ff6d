/* Makes one chosen call to the system fail. The linker's --wrap routes the library's calls here. */
#ifndef TESTS_FAILURES_FAULTS_H
#define TESTS_FAILURES_FAULTS_H

#include <stdbool.h>

enum fault {
    FAULT_ALLOCATION,
    FAULT_READ,
    FAULT_WRITE, /* syncing too */
    FAULT_KINDS,
};

/* Of the calls of this kind from now on, the one with this number fails. The first is 1. */
void fault_arm(enum fault kind, long number);

/* Says whether that call was made. */
bool fault_disarm(void);

/* Makes the file system look like one without extended attributes. */
void fault_refuse_attributes(bool refuses);

#endif
