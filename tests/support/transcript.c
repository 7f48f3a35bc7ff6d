/* Writing transcripts. */
#include "tests/support/transcript.h"

#include "libtrace/base/words.h"
#include "libtrace/model/label.h"
#include "libtrace/pipeline/reader.h"

static struct buffer text;
static struct buffer messages;

static void put_number(uint64_t number, uint64_t absent, const char *after)
{
    if (number != absent)
        buffer_put_decimal(&text, number);
    buffer_put_text(&text, after);
}

static void put_functions(const struct catalog *catalog, uint32_t symbol)
{
    if (!symbol)
        return;
    put_functions(catalog, catalog_symbol(catalog, symbol)->outer);
    buffer_printf(&text, "%s>", catalog_text(catalog, catalog_symbol(catalog, symbol)->name));
}

static void put_stack(const tbt_batch *batch, uint32_t node)
{
    const struct catalog *catalog = batch->session->catalog;
    if (batch_caller_of(batch, node)) {
        put_stack(batch, batch_caller_of(batch, node));
        buffer_put_u8(&text, ';');
    }
    put_functions(catalog, catalog_symbol(catalog, batch_frame_of(batch, node)->symbol)->outer);
    frame_put_label(batch, batch_frame_of(batch, node), &text);
}

static void put_sample(const tbt_batch *batch, const struct sample *sample)
{
    const struct catalog *catalog = batch->session->catalog;
    buffer_printf(&text, "%s|%s|",
                  catalog_text(catalog, catalog_event(catalog, sample->event)->name),
                  catalog_text(catalog, sample->thread_name));
    put_number(sample->pid, ABSENT_ID, "/");
    put_number(sample->tid, ABSENT_ID, "|");
    put_number(sample->cpu, ABSENT_ID, "|");
    put_number(sample->time, ABSENT, "|");
    put_number(sample->count, ABSENT, "|");
    put_number(sample->weight, ABSENT, "|");
    if (sample->stack)
        put_stack(batch, sample->stack);
    for (uint32_t i = 0; i < sample->counters.length; i++) {
        struct counter counter = batch->counters.items[sample->counters.offset + i];
        buffer_printf(&text,
                      "|%s=", catalog_text(catalog, catalog_event(catalog, counter.event)->name));
        put_number(counter.weight, ABSENT, "");
    }
    buffer_put_u8(&text, '\n');
}

static tbt_status put_batch(void *context, tbt_batch *batch)
{
    (void)context;
    ARRAY_EACH(sample, &batch->samples)
        put_sample(batch, sample);
    return TBT_OK;
}

static void keep_message(void *context, tbt_severity severity, const char *message)
{
    (void)context;
    (void)severity;
    buffer_printf(&messages, "%s\n", message);
}

const char *transcript_of_file(const char *path, const char *format)
{
    text.length = messages.length = 0;
    tbt_session *session = tbt_session_new();
    tbt_session_on_message(session, keep_message, NULL);
    REQUIRE_OK(session, tbt_session_set_number(session, TBT_OPTION_SALVAGE, 1));
    if (format)
        REQUIRE_OK(session, tbt_session_set_text(session, TBT_OPTION_FROM, format));
    tbt_reader *reader;
    tbt_status status = tbt_reader_open(session, path, &reader);
    if (status == TBT_OK)
        status = reader_drain(reader, put_batch, NULL);
    const tbt_report *damage = tbt_report_get(tbt_session_summary(session), "damage");
    for (size_t i = 0; i < tbt_report_count(damage); i++) {
        const tbt_report *loss = tbt_report_at(damage, i);
        buffer_printf(&text, "lost %s@", tbt_report_text(tbt_report_get(loss, "kind")));
        put_number(tbt_report_integer(tbt_report_get(loss, "offset")), ABSENT, "\n");
        keep_message(NULL, TBT_WARNING, tbt_report_text(tbt_report_get(loss, "detail")));
    }
    if (status != TBT_OK)
        buffer_printf(&text, "failed %d\n", (int)status);
    buffer_put_text(&messages, tbt_session_error(session));
    tbt_reader_free(reader);
    tbt_session_free(session);
    return buffer_text(&text);
}

const char *transcript_of_bytes(struct bytes content, const char *format)
{
    write_file("input", content);
    return transcript_of_file("input", format);
}

const char *transcript_of_text(const char *content)
{
    return transcript_of_bytes(bytes_of_text(content), NULL);
}

const char *transcript_messages(void)
{
    return buffer_text(&messages);
}

size_t transcript_require_subset(const char *part, const char *whole)
{
    size_t count = 0;
    for (struct bytes rest = bytes_of_text(part); rest.length;) {
        struct bytes line = words_take_until(&rest, '\n');
        if (!words_contain(line, "|"))
            continue;
        REQUIRE(memmem(whole, strlen(whole), line.data, line.length + 1), "made up: %.*s",
                (int)line.length, (const char *)line.data);
        count++;
    }
    return count;
}
