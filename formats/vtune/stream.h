/* The stream of a result: one collector's batches, described by the XML, and followed by an account
 * of the result's files. */
#ifndef FORMATS_VTUNE_STREAM_H
#define FORMATS_VTUNE_STREAM_H

#include "formats/vtune/members.h"
#include "libtrace/pipeline/reader.h"

struct result_stream {
    tbt_reader base; /* its source gives the samples, and is NULL if there are none */
    struct result_members members;
    unsigned source_roles;  /* of the files that the source reads */
    tbt_batch *findings;    /* damage that was found before the first sample */
    ARRAY(uint32_t) donors; /* the runs of the XML files */
    struct bytes raw_files; /* see PROPERTY_RAW_FILES */
    uint64_t samples;
    bool is_forced;            /* the user has chosen the source */
    bool database_has_samples; /* although they are not the source */
    bool is_verified;          /* so a database is read to its end even if it is not the source */
    bool has_ended;
};

struct result_stream *result_stream_new(tbt_session *session, const char *root,
                                        tbt_reader **reader);

/* description.c has the next four. This reads one file into the result. `scope` is for that file
 * alone. */
typedef tbt_status member_reader(struct result_stream *result, tbt_session *scope, const char *path,
                                 void *context);

/* Reads each file of these roles, and makes a loss of a failure that is the file's fault. */
TBT_MUST_CHECK tbt_status result_read_members(struct result_stream *result, unsigned roles,
                                              member_reader *read, void *context);

/* What an attempt failed with, without the path that it starts with. */
const char *result_cause(tbt_session *scope, const char *path);

/* Reads the XML files; and gives a run what they say and it lacks. */
TBT_MUST_CHECK tbt_status result_read_metadata(struct result_stream *result);
void result_describe(const struct result_stream *result, uint32_t run);

/* Opens the result with the format of this name, in a scope of its own. Where that finds it
 * unusable, `*reader` is NULL and `*cause` says why. */
TBT_MUST_CHECK tbt_status result_try_format(struct result_stream *result, const char *format,
                                            tbt_reader **reader, const char **cause);

/* Damage that costs no sample, as another file stands in. It stops no strict job. */
void result_excuse(struct result_stream *result, tbt_batch *batch, struct record loss,
                   enum member_role role);

#endif
