/* Turns a chunk's events into rows, if they are samples, and else into native records. */
#ifndef FORMATS_JFR_READING_ROWS_H
#define FORMATS_JFR_READING_ROWS_H

#include "formats/jfr/reading/names.h"

/* What a sample's fields can mean. */
enum jfr_role {
    JFR_ROLE_TIME,
    JFR_ROLE_THREAD,
    JFR_ROLE_STACK,
    JFR_ROLE_WEIGHT,
    JFR_ROLE_STATE,
    JFR_ROLE_CLASS,
    JFR_ROLE_COUNT,
};

enum jfr_treatment {
    JFR_CARRY,
    JFR_SAMPLE,
    JFR_NOTE_WEIGHT,
    JFR_NOTE_THINNING,
    JFR_RECALL_LOSSES,
    JFR_COUNT_LOST, /* and carry */
};

enum {
    JFR_PLANNED_FIELDS = 64
};

/* What is done with the events of one type. */
struct jfr_plan {
    enum jfr_treatment treatment;
    uint32_t event;
    const struct jfr_field *fields[JFR_ROLE_COUNT]; /* NULL for what it lacks */
    uint8_t roles[JFR_PLANNED_FIELDS];              /* by field; JFR_ROLE_COUNT for one without */
    size_t field_count;                             /* up to the last that has a role */
};

struct jfr_rows {
    struct jfr_names names;
    uint32_t run;
    uint64_t basis;
    ARRAY(struct jfr_plan) plans; /* by the index of the type */
    const struct jfr_type *type;  /* of the last event */
    struct sample blank; /* rows are filled in place, for the reason that jfr_find_record gives */
    uint32_t pid;
    uint32_t state_label;
    uint32_t class_label;
    bool keys_are_tids;
    bool has_own_events;

    /* Of the last event, if that gave the weight of the next. */
    bool has_weight;
    uint64_t weight;
    uint64_t weight_ticks;
};

/* Plans for a chunk that has been scanned, and adds its events and facts to the run. */
void jfr_rows_begin_chunk(struct jfr_rows *rows);

/* The record is one that the scan took for an event. */
void jfr_rows_add(struct jfr_rows *rows, const struct jfr_record *record, tbt_batch *batch);

#endif
