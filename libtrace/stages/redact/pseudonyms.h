/* Pseudonyms under a key, and the table beside the key's file in which its owner looks them up. */
#ifndef LIBTRACE_STAGES_REDACT_PSEUDONYMS_H
#define LIBTRACE_STAGES_REDACT_PSEUDONYMS_H

#include "libtrace/base/siphash.h"
#include "libtrace/session/session.h"

/* A zeroed one has no key. */
struct pseudonyms {
    bool has_key;
    struct siphash_key key;
    const char *table_path; /* NULL if no table is kept */
    int table;
    struct strings listed;
    struct buffer unwritten; /* lines of the table */
};

/* Reads the key, which is made first if the file is missing. A NULL path gives a random key. */
TBT_MUST_CHECK tbt_status pseudonyms_open(struct pseudonyms *pseudonyms, tbt_session *session,
                                          const char *key_path);
void pseudonyms_release(struct pseudonyms *pseudonyms);

/* Appends the letter, an underscore and 16 hexadecimal digits; 13 for the letter t, since perf cuts
 * the names of threads at 15 bytes. */
void pseudonyms_put(struct pseudonyms *pseudonyms, char letter, struct bytes name,
                    struct buffer *out);

/* Adds the new ones to the table. */
TBT_MUST_CHECK tbt_status pseudonyms_save(struct pseudonyms *pseudonyms, tbt_session *session);

#endif
