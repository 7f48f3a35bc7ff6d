/* Damages files, and reads them back. */
#include "tests/support/injury.h"

#include <stdio.h>

#include "libtrace/stages/bind/bind.h"

struct buffer copy_of(struct bytes bytes)
{
    struct buffer copy = {0};
    buffer_put(&copy, bytes);
    return copy;
}

void splice_bytes(struct buffer *file, size_t offset, size_t length, struct bytes replacement)
{
    struct buffer spliced = copy_of(bytes_head(buffer_bytes(file), offset));
    buffer_put(&spliced, replacement);
    buffer_put(&spliced, bytes_after(buffer_bytes(file), offset + length));
    buffer_release(file);
    *file = spliced;
}

void injure(struct buffer *file, enum injury kind, size_t offset, size_t length,
            struct random *random)
{
    offset = MIN(offset, file->length);
    if (kind != INJURY_INSERTION)
        length = MIN(length, file->length - offset);
    struct buffer filling = {0};
    for (size_t i = 0; i < length && kind != INJURY_DELETION; i++)
        buffer_put_u8(&filling, kind == INJURY_ZEROS ? 0 : (uint8_t)random_below(random, 256));
    splice_bytes(file, offset, kind == INJURY_INSERTION ? 0 : length, buffer_bytes(&filling));
    buffer_release(&filling);
}

static tbt_session *salvaging_session(void)
{
    tbt_session *session = tbt_session_new();
    REQUIRE(session, "out of memory");
    tbt_session_set_number(session, TBT_OPTION_SALVAGE, 1);
    tbt_session_set_number(session, TBT_OPTION_NO_SYMBOLS, 1);
    tbt_session_set_number(session, TBT_OPTION_OVERWRITE, 1);
    tbt_session_set_number(session, TBT_OPTION_THREADS, 1);
    return session;
}

struct rescue rescue_files(const char *const *paths, size_t count)
{
    tbt_session *session = salvaging_session();
    tbt_reader *reader;
    struct rescue rescue = {.status = tbt_reader_open_copies(session, paths, count, &reader)};
    if (rescue.status == TBT_OK)
        rescue.status = stage_bind(&reader);
    if (rescue.status == TBT_OK)
        rescue.status = fingerprints_take(&rescue.samples, reader);

    rescue.read_count = rescue.samples.of.count;
    const tbt_report *summary = tbt_session_summary(session);
    rescue.places = tbt_report_integer(tbt_report_get(summary, "damaged_places"));
    rescue.lost = tbt_report_integer(tbt_report_get(summary, "counted_lost_samples"));
    rescue.is_loss_known = tbt_report_integer(tbt_report_get(summary, "uncounted_places")) == 0;
    const tbt_report *damage = tbt_report_get(summary, "damage");
    for (size_t i = 0, length = 0; i < tbt_report_count(damage) && length < sizeof rescue.kinds;
         i++)
        length += (size_t)snprintf(
            rescue.kinds + length, sizeof rescue.kinds - length, "%s%s", i ? " " : "",
            tbt_report_text(tbt_report_get(tbt_report_at(damage, i), "kind")));
    tbt_reader_free(reader);
    tbt_session_free(session);
    return rescue;
}

struct rescue rescue_bytes(struct bytes file)
{
    const char *path = "injured";
    write_file(path, file);
    return rescue_files(&path, 1);
}

void rescue_release(struct rescue *rescue)
{
    ARRAY_RELEASE(&rescue->samples.of);
}

tbt_status convert_file(const char *from, const char *format, const char *to)
{
    tbt_session *session = salvaging_session();
    tbt_reader *reader;
    tbt_status status = tbt_reader_open(session, from, &reader);
    if (status == TBT_OK)
        status = tbt_write(&reader, tbt_format_named(format), to);
    tbt_reader_free(reader);
    tbt_session_free(session);
    return status;
}

size_t count_invented(const struct rescue *rescue, const struct fingerprints *originals)
{
    size_t invented = 0;
    ARRAY_EACH(sample, &rescue->samples.of) {
        const struct fingerprint *original = fingerprints_find(originals, sample->identity);
        invented += !original || original->weight != sample->weight;
    }
    return invented;
}

bool is_whole(const struct rescue *rescue, const struct rescue *original)
{
    size_t size = sizeof(struct fingerprint);
    return rescue->status == TBT_OK &&
           bytes_equal(bytes_of(rescue->samples.of.items, rescue->samples.of.count * size),
                       bytes_of(original->samples.of.items, original->samples.of.count * size));
}
