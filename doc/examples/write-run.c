/* A collector in miniature: writes a run of 1,000 samples.
 * usage: write-run OUTPUT */
#include <stdio.h>

#include <tbtrace/tbtrace.h>

enum {
    PERIOD_NS = 1000000
};

/* The first failure sticks to the session, so only the last call is checked. */
static tbt_status add_sample(tbt_batch *batch, uint64_t time, const char *function)
{
    tbt_batch_add_sample(batch, "cpu-clock", PERIOD_NS);
    tbt_batch_set_text(batch, TBT_FIELD_UNIT, "nanoseconds");
    tbt_batch_set_number(batch, TBT_FIELD_TIME, time);
    tbt_batch_set_number(batch, TBT_FIELD_PID, 42);
    tbt_batch_set_text(batch, TBT_FIELD_THREAD, "server");
    tbt_batch_push_frame(batch, "main", "/opt/server", TBT_ABSENT, TBT_ABSENT);
    return tbt_batch_push_frame(batch, function, "/opt/server", TBT_ABSENT, TBT_ABSENT);
}

static tbt_status write_run(tbt_session *session, const char *path)
{
    tbt_writer *writer;
    tbt_status status = tbt_writer_open(session, tbt_format_named("tb"), path, &writer);
    for (uint64_t time = 0; status == TBT_OK && time < 1000ULL * PERIOD_NS;) {
        tbt_batch *batch = tbt_batch_new(session);
        status = batch ? TBT_OK : TBT_SYSTEM;
        for (int i = 0; status == TBT_OK && i < 100; i++, time += PERIOD_NS)
            status = add_sample(batch, time, i % 4 ? "render" : "parse");
        if (status == TBT_OK) {
            /* What has been flushed can be salvaged if this program dies. */
            tbt_batch_mark_flush(batch);
            status = tbt_writer_write(writer, batch);
        }
        tbt_batch_free(batch);
    }
    if (status == TBT_OK)
        status = tbt_writer_finish(writer);
    tbt_writer_free(writer);
    return status;
}

int main(int count, char **arguments)
{
    tbt_session *session = count == 2 ? tbt_session_new() : NULL;
    if (!session)
        return TBT_BAD_REQUEST;
    tbt_status status = write_run(session, arguments[1]);
    if (status != TBT_OK)
        fprintf(stderr, "%s\n", tbt_session_error(session));
    tbt_session_free(session);
    return (int)status;
}
