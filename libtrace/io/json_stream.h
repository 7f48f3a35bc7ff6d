/* Walks through a JSON document of any size in an input, with the scanner of base/json.h. Enter
 * the containers that may be large, and take the values that are small:
 *
 *     if (json_stream_enter(stream, '['))
 *         while (json_stream_next_element(stream))
 *             use(json_stream_value(stream));
 *
 * The first fault sticks, and later calls then give nothing. The input's offset is then the start
 * of what could not be taken. Set `input`, and zero the rest. */
#ifndef LIBTRACE_IO_JSON_STREAM_H
#define LIBTRACE_IO_JSON_STREAM_H

#include "libtrace/base/json.h"
#include "libtrace/io/input.h"

enum {
    JSON_STREAM_KEY_SIZE = 256
};

struct json_stream {
    struct input *input;
    enum json_fault fault; /* JSON_SHORT is a cut, and JSON_DEEP any limit */

    /* The rest is private. */
    bool needs_comma;
    bool has_sequel; /* the fault is that another document starts after this one */
    uint8_t key[JSON_STREAM_KEY_SIZE];
};

/* Passes a byte order mark, and converts UTF-16. `*decoded` is then the input that the stream
 * reads, which the caller frees, or NULL. */
TBT_MUST_CHECK tbt_status json_stream_start(struct json_stream *stream, struct input *input,
                                            struct input **decoded);

/* The next byte that is no white space, without taking it; -1 at the end or after a fault. */
int json_stream_peek(struct json_stream *stream);

/* Takes the bracket, '{' or '['. Any other value is skipped, and gives false. */
bool json_stream_enter(struct json_stream *stream, int opener);

/* Each moves to the next value of the container that was entered last, which must then be taken,
 * skipped or entered. False after taking the closing bracket, or at a fault. The key has no quotes,
 * is cut to JSON_STREAM_KEY_SIZE, and lasts until the next key. */
bool json_stream_next_member(struct json_stream *stream, struct bytes *key);
bool json_stream_next_element(struct json_stream *stream);

/* Takes a value of up to LIMIT_RECORD_SIZE, whose text lasts until the next call. Empty at a fault.
 * A number at the very end of the input may lack digits, and so is a cut. */
struct bytes json_stream_value(struct json_stream *stream);

/* Passes a value of any size. */
void json_stream_skip(struct json_stream *stream);

/* Call it after the document: anything but white space is then a fault. */
void json_stream_end(struct json_stream *stream);

/* After a fault: passes the rest of the input, and adds the loss. `consequence` is a clause that
 * says what that means for the profile. `samples` is how many are lost, or ABSENT. */
void json_stream_report(struct json_stream *stream, tbt_batch *batch, uint64_t samples,
                        const char *consequence);

struct json_preview {
    uint8_t room[16 * KIB];
};

/* For a bid: `head` itself, or if that is UTF-16, its start as plain text in `preview`. */
struct bytes json_head_preview(struct bytes head, struct json_preview *preview);

/* For a bid: the rest of `head` from the value of this member on; empty unless `head` starts with
 * an object that has it. `head` may end anywhere. */
struct bytes json_head_member(struct bytes head, const char *key);

#endif
