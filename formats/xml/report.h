/* What `opreport -X` says, gathered from its XML. Names stand after the counts that use them, so
 * nothing can be passed on before the end. */
#ifndef FORMATS_XML_REPORT_H
#define FORMATS_XML_REPORT_H

#include "formats/xml/parser.h"

/* Where counts were taken. Names are the catalog's strings. */
struct opreport_place {
    uint32_t program;
    uint32_t module;
    uint32_t pid;
    uint32_t tid;
    uint32_t symbol; /* its id, as a string; 0 if the count is of a whole module */
    uint64_t first_detail;
    uint64_t last_detail;
};

struct opreport_count {
    struct opreport_place place;
    uint32_t class; /* string */
    uint64_t samples;
};

struct opreport_detail {
    uint64_t id;
    uint64_t address;
    uint64_t samples;
    uint32_t symbol;
    uint32_t class;
    uint32_t file;
    uint32_t line;
};

struct opreport {
    tbt_session *session;
    uint32_t run;
    ARRAY(struct opreport_count) counts;
    ARRAY(struct opreport_detail) details;
    struct map events;  /* by id */
    struct map classes; /* by name: the event, and above its 32 bits the CPU */
    struct map symbols; /* by id: one of the catalog's, which starts at its linked address */
    uint64_t bad_counts;
    bool counts_ended; /* the symbol table was reached */
    struct xml_findings findings;
};

/* Fills a zeroed report. Release it either way. */
TBT_MUST_CHECK tbt_status opreport_read(struct input *input, struct opreport *report);
void opreport_release(struct opreport *report);

#endif
