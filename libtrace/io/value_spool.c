/* Numbers are varints, and a text follows its length. */
#include "libtrace/io/value_spool.h"

#include <unistd.h>

#include "libtrace/base/limits.h"
#include "libtrace/io/file.h"
#include "libtrace/io/temporary.h"

enum {
    MOST_HELD = 256 * KIB,
    LOADED_SIZE = 64 * KIB,
};

void value_spool_release(struct value_spool *spool)
{
    buffer_release(&spool->held);
    if (spool->has_file)
        close(spool->descriptor);
    *spool = (struct value_spool){.session = spool->session};
}

/* The failure sticks to the session. */
static void note_failure(struct value_spool *spool)
{
    tbt_status status = temporary_fail(spool->session);
    (void)status;
}

static void store(struct value_spool *spool)
{
    if (!spool->has_file && spool->session->status == TBT_OK)
        spool->has_file = temporary_open(spool->session, &spool->descriptor) == TBT_OK;
    if (spool->has_file && !file_write(spool->descriptor, buffer_bytes(&spool->held)))
        note_failure(spool);
    spool->start += spool->held.length;
    spool->held.length = 0;
}

static void finish_value(struct value_spool *spool)
{
    spool->count++;
    spool->size = spool->start + spool->held.length;
    if (spool->held.failed)
        (void)session_out_of_memory(spool->session);
    if (spool->held.length >= MOST_HELD)
        store(spool);
}

void value_spool_put(struct value_spool *spool, uint64_t number)
{
    buffer_put_varint(&spool->held, number);
    finish_value(spool);
}

void value_spool_put_text(struct value_spool *spool, struct bytes text)
{
    buffer_put_blob(&spool->held, text);
    finish_value(spool);
}

void value_spool_seek(struct value_spool *spool, uint64_t place)
{
    if (!spool->is_read && spool->has_file)
        store(spool);
    spool->is_read = true;
    if (place < spool->start || place - spool->start > spool->held.length) {
        spool->start = place;
        spool->held.length = 0;
    }
    spool->taken = (size_t)(place - spool->start);
}

/* At least so many bytes, unless the spool ends. */
static struct bytes load(struct value_spool *spool, size_t wanted)
{
    if (spool->held.length - spool->taken < wanted && spool->has_file &&
        spool->start + spool->held.length < spool->size) {
        spool->start += spool->taken;
        spool->taken = spool->held.length = 0;
        size_t length = (size_t)MIN(MAX(wanted, (size_t)LOADED_SIZE), spool->size - spool->start);
        if (!buffer_reserve(&spool->held, length))
            (void)session_out_of_memory(spool->session);
        else if (!file_read_at(spool->descriptor, spool->held.data, length, spool->start))
            note_failure(spool);
        else
            spool->held.length = length;
    }
    return bytes_after(buffer_bytes(&spool->held), spool->taken);
}

uint64_t value_spool_take(struct value_spool *spool)
{
    struct cursor cursor = cursor_over(load(spool, VARINT_MAX_SIZE), ORDER_LITTLE);
    uint64_t number = cursor_varint(&cursor);
    spool->taken += cursor.position;
    return number;
}

struct bytes value_spool_take_text(struct value_spool *spool)
{
    size_t length = (size_t)value_spool_take(spool);
    struct bytes text = bytes_head(load(spool, length), length);
    spool->taken += text.length;
    return text;
}
