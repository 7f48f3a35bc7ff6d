/* Reads an input as lines of UTF-8, however it was saved: with LF, CRLF or CR, with byte order
 * marks, or as UTF-16 or Windows-1252, which covers Latin-1. */
#ifndef LIBTRACE_IO_LINES_H
#define LIBTRACE_IO_LINES_H

#include "libtrace/io/encoding.h"

struct line {
    struct bytes text; /* without blanks at its end, until the next line is read */
    uint64_t number;   /* from 1 */
    uint64_t offset;   /* in the input */
    uint64_t length;   /* in the input */
    bool is_terminated;
    bool is_unreadable; /* it holds zeros or garbage, does not decode, or is over the limit */
    bool is_zeroed;
};

struct lines {
    struct input *input;
    struct decoder decoder; /* for all lines of UTF-16, or else for those that are not UTF-8 */
    uint8_t line_end;
    uint64_t number;
    size_t searched;  /* bytes known to hold no line end */
    bool is_skimming; /* the caller wants only ASCII, so lines of 8-bit text are not checked */
    bool is_overlong; /* the start of this line has been dropped */
    struct buffer converted;
};

enum line_outcome {
    LINE_READ,
    LINE_STALLED, /* see input_stalls */
    LINE_NONE,    /* the end, or a failure of the session */
};

/* Gives the start of the input, for a text_preview. */
struct bytes lines_open(struct lines *lines, struct input *input);
void lines_release(struct lines *lines);
enum line_outcome lines_next(struct lines *lines, struct line *line);

/* The first lines of some bytes, good enough to judge their syntax. It allocates nothing. */
struct text_preview {
    struct bytes rest;
    uint8_t line_end;
    unsigned lines_left;
    uint8_t narrowed[32 * KIB];
};

void text_preview_start(struct text_preview *preview, struct bytes head);

/* The last line may be cut. */
bool text_preview_next(struct text_preview *preview, struct bytes *text);

#endif
