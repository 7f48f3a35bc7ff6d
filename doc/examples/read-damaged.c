/* A viewer in miniature: prints each sample that a damaged file still has, and then the damage.
 * usage: read-damaged INPUT */
#include <inttypes.h>
#include <stdio.h>

#include <tbtrace/tbtrace.h>

static void print_samples(const tbt_batch *batch)
{
    for (size_t row = 0; row < tbt_batch_rows(batch); row++) {
        printf("%s %" PRIu64, tbt_sample_text(batch, row, TBT_FIELD_EVENT),
               tbt_sample_number(batch, row, TBT_FIELD_WEIGHT));
        for (tbt_frame frame = tbt_sample_stack(batch, row); frame;
             frame = tbt_frame_caller(batch, frame)) {
            const char *function = tbt_frame_text(batch, frame, 0, TBT_FIELD_FUNCTION);
            printf(" < %s", function ? function : "?");
        }
        putchar('\n');
    }
}

static void print_damage(const tbt_session *session)
{
    const tbt_report *places = tbt_report_get(tbt_session_summary(session), "damage");
    for (size_t i = 0; i < tbt_report_count(places); i++) {
        const tbt_report *place = tbt_report_at(places, i);
        printf("damage at byte %" PRIu64 ": %s\n",
               tbt_report_integer(tbt_report_get(place, "offset")),
               tbt_report_text(tbt_report_get(place, "detail")));
    }
}

int main(int count, char **arguments)
{
    tbt_session *session = count == 2 ? tbt_session_new() : NULL;
    if (!session)
        return TBT_BAD_REQUEST;
    tbt_session_set_number(session, TBT_OPTION_SALVAGE, 1);

    tbt_reader *reader;
    tbt_status status = tbt_reader_open(session, arguments[1], &reader);
    if (status == TBT_OK)
        status = tbt_reader_resolve(&reader);
    for (tbt_batch *batch;
         status == TBT_OK && (status = tbt_reader_next(reader, &batch)) == TBT_OK && batch;) {
        print_samples(batch);
        tbt_batch_free(batch);
    }

    if (status == TBT_OK)
        print_damage(session);
    else
        fprintf(stderr, "%s\n", tbt_session_error(session));
    tbt_reader_free(reader);
    tbt_session_free(session);
    return (int)status;
}
