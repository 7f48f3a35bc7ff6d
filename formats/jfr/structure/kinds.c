/* The samples of the JDK and of async-profiler. */
#include "formats/jfr/structure/kinds.h"

const struct jfr_sample_kind jfr_sample_kinds[JFR_SAMPLE_KINDS] = {
    {"jdk.ExecutionSample", "", "", "", true},
    {"jdk.NativeMethodSample", "", "", "", true},
    {"jdk.CPUTimeSample", "samplingPeriod", "nanoseconds", "", false},
    {"profiler.WallClockSample", "samples", "", "", true},
    {"jdk.ObjectAllocationSample", "weight", "bytes", "objectClass", false},
    {"jdk.ObjectAllocationInNewTLAB", "tlabSize", "bytes", "objectClass", false},
    {"jdk.ObjectAllocationOutsideTLAB", "allocationSize", "bytes", "objectClass", false},
    {"jdk.JavaMonitorEnter", "duration", "nanoseconds", "monitorClass", false},
    {"jdk.ThreadPark", "duration", "nanoseconds", "parkedClass", false},
};
