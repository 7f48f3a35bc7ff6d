/* Writes a timeline as a .tb: a server that handles ten requests, each in nested spans.
 *
 *     cc write-spans.c $(pkg-config --cflags --libs tbtrace) -o write-spans
 *     ./write-spans spans.tb && tbtool top spans.tb
 */
#include <stdio.h>

#include <tbtrace/tbtrace.h>

#define MS UINT64_C(1000000)

/* The first failure sticks to the session, so only the last call is checked. */
static tbt_status add_span(tbt_batch *batch, const char *name, uint64_t start, uint64_t end,
                           int request)
{
    tbt_batch_add_span(batch, name, start, end);
    tbt_batch_set_number(batch, TBT_FIELD_PID, 42);
    tbt_batch_set_number(batch, TBT_FIELD_TID, 42);
    tbt_batch_set_text(batch, TBT_FIELD_THREAD, "server");
    tbt_batch_add_label(batch, "tenant", request % 2 ? "south" : "north", 0);
    return tbt_batch_add_label(batch, "request", NULL, request);
}

/* Each span is added when it ends, as a tracer would. */
static tbt_status add_spans(tbt_batch *batch)
{
    for (int request = 0; request < 10; request++) {
        uint64_t start = 10 * MS * (uint64_t)request;
        add_span(batch, "parse", start, start + 2 * MS, request);
        add_span(batch, "query", start + 3 * MS, start + 8 * MS, request);
        add_span(batch, "handle", start, start + 9 * MS, request);
    }
    return add_span(batch, "serve", 0, 100 * MS, 0);
}

int main(int count, char **arguments)
{
    tbt_session *session = count == 2 ? tbt_session_new() : NULL;
    tbt_batch *batch = session ? tbt_batch_new(session) : NULL;
    tbt_writer *writer = NULL;
    tbt_status status = batch ? add_spans(batch) : TBT_BAD_REQUEST;
    if (status == TBT_OK)
        status = tbt_writer_open(session, tbt_format_named("tb"), arguments[1], &writer);
    if (status == TBT_OK)
        status = tbt_writer_write(writer, batch);
    if (status == TBT_OK)
        status = tbt_writer_finish(writer);
    if (status != TBT_OK && session)
        fprintf(stderr, "%s\n", tbt_session_error(session));
    tbt_writer_free(writer);
    tbt_batch_free(batch);
    tbt_session_free(session);
    return (int)status;
}
