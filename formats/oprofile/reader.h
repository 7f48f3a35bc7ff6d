/* The reader of one run from any number of OProfile sample files. */
#ifndef FORMATS_OPROFILE_READER_H
#define FORMATS_OPROFILE_READER_H

#include "formats/oprofile/log.h"
#include "formats/oprofile/path.h"
#include "formats/oprofile/table.h"
#include "libtrace/io/directory.h"
#include "libtrace/pipeline/reader.h"

struct oprofile_source {
    struct listed_file file;
    struct oprofile_path path;
    uint32_t event;
};

struct oprofile_reader {
    tbt_reader base;
    uint32_t run;
    ARRAY(struct oprofile_source) sources;
    struct operf_statistics logged;
    struct input *borrowed; /* the one source's, if the input is a file */

    size_t current;
    bool is_open;
    struct input *input;
    struct oprofile_table table;
    bool announced;
    uint64_t samples;
    bool is_damaged;
};

TBT_MUST_CHECK tbt_status oprofile_reader_new(tbt_session *session, tbt_reader **reader);

/* Describes the run, once the sources have their files and paths. */
TBT_MUST_CHECK tbt_status oprofile_reader_start(struct oprofile_reader *reader);

#endif
