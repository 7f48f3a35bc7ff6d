/* The limits that every reader holds its input to. doc/limits.md states them. */
#ifndef LIBTRACE_BASE_LIMITS_H
#define LIBTRACE_BASE_LIMITS_H

enum {
    KIB = 1024,
    MIB = 1024 * 1024,

    LIMIT_RECORD_SIZE = 64 * MIB,    /* one record, header feature or line of text */
    LIMIT_CHUNK_SIZE = 128 * MIB,    /* one .tb chunk, stored or decoded */
    LIMIT_DOCUMENT_SIZE = 256 * MIB, /* a file that has to be read whole */
    LIMIT_JFR_CHUNK = 1024 * MIB,    /* one chunk of a flight recording, which is held whole */
    LIMIT_JFR_METADATA = 16 * MIB,
    LIMIT_STACK_DEPTH = 65536,
    LIMIT_NAME_LENGTH = MIB,
    LIMIT_EVENTS = 65536,             /* in one run */
    LIMIT_SPREAD_SAMPLES = 100000000, /* in one perf.data, made of the rows of histograms */
    LIMIT_XML_DEPTH = 128,
    LIMIT_JSON_DEPTH = 1024,
    LIMIT_INFLATION_RATIO = 4096, /* of gzip and zstd, past the first LIMIT_INFLATION_FREE bytes */
    LIMIT_INFLATION_FREE = 64 * MIB,
};

#endif
