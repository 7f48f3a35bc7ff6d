/* What VTune's two metadata files share: reading, repair and writing.
 *
 * Reading gives a run without samples. The entries that say something of every run become its
 * properties, and the whole document is kept as one more, so that the writer can give back each
 * entry as it was. */
#ifndef FORMATS_XML_METADATA_H
#define FORMATS_XML_METADATA_H

#include "formats/xml/document.h"

enum value_form {
    VALUE_TEXT,
    VALUE_NUMBER,
    VALUE_SECONDS, /* since 1970 */
    VALUE_DATE,    /* HH:MM:SS DD/MM/YYYY UTC */
};

/* An entry that stands for a property. Where several do, the first that is there counts. */
struct metadata_binding {
    const char *entry;
    const char *property;
    const char *type; /* as the file spells it */
    enum value_form form;
    bool only_in_new; /* a sound file may lack it, so it is not added to one that was read */
};

struct metadata_kind {
    const char *name;     /* of the format */
    const char *property; /* that holds the document */
    struct xml_dialect dialect;
    const struct metadata_binding *bindings; /* up to one without an entry */

    /* The path from such a file's directory to the result's, or NULL if the name is not VTune's. */
    const char *(*way_to_result)(const char *path);

    /* An entry's value, or NULL; and a new entry. */
    uint32_t *(*find)(struct xml_document *document, const char *entry);
    void (*add)(struct xml_document *document, const struct metadata_binding *binding,
                struct bytes value);

    /* What the bindings cannot express, after reading (optional) and before writing. */
    void (*interpret)(struct xml_document *document, uint32_t run);
    void (*complete)(struct xml_document *document, uint32_t run);
};

extern const struct metadata_kind context_values_kind;
extern const struct metadata_kind descriptor_kind;

/* Reads the input into a new run. */
TBT_MUST_CHECK tbt_status xml_metadata_read(struct input *input, const struct metadata_kind *kind,
                                            uint32_t *run, struct xml_findings *findings);

/* A format's `open`. A damaged file is refilled from its result directory. */
TBT_MUST_CHECK tbt_status xml_metadata_open(struct input *input, const struct metadata_kind *kind,
                                            tbt_reader **reader);

/* Completes the run of the damaged file at `path` from the other files of its result directory. */
TBT_MUST_CHECK tbt_status xml_metadata_refill(tbt_session *session, const char *path,
                                              const struct metadata_kind *kind, uint32_t run);

/* The parts of a writer. It describes the stream's first run. */
struct metadata_writer {
    tbt_writer base;
    uint32_t run;
};

TBT_MUST_CHECK tbt_status xml_metadata_write(tbt_writer *writer, const tbt_batch *batch);
TBT_MUST_CHECK tbt_status xml_metadata_finish(tbt_writer *writer, const struct metadata_kind *kind);

#endif
