/* Making and describing loss records. */
#include "libtrace/model/loss.h"

#include "libtrace/session/session.h"

struct record loss_found(enum loss_kind kind, uint64_t offset, uint64_t length)
{
    return (struct record){
        .kind = RECORD_LOSS,
        .time = ABSENT,
        .loss = {.origin = LOSS_FOUND,
                 .kind = (uint8_t)kind,
                 .offset = offset,
                 .length = length,
                 .samples = ABSENT,
                 .end_time = ABSENT},
    };
}

void batch_add_loss(tbt_batch *batch, struct record loss, const char *detail, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, detail);
    buffer_vprintf(&text, detail, arguments);
    va_end(arguments);
    loss.loss.detail = catalog_intern(batch->session->catalog, buffer_bytes(&text));
    batch->failed |= text.failed;
    buffer_release(&text);
    batch_add_record(batch, loss, bytes_of(NULL, 0));
}

void loss_report(const struct catalog *catalog, const struct record *loss, tbt_report *list)
{
    static const char *const kinds[LOSS_KIND_COUNT] = {
        [LOSS_CORRUPT] = "corrupt",
        [LOSS_ZEROED] = "zeroed",
        [LOSS_MISSING] = "missing",
        [LOSS_TRUNCATED] = "truncated",
        [LOSS_UNFINISHED] = "unfinished",
        [LOSS_HEADER] = "header",
        [LOSS_STRAY] = "stray",
        [LOSS_DUPLICATE] = "duplicate",
        [LOSS_REORDERED] = "reordered",
        [LOSS_FOREIGN] = "foreign",
        [LOSS_IMPLAUSIBLE] = "implausible",
        [LOSS_OVERRUN] = "overrun",
    };
    tbt_report *entry = report_object(list, NULL);
    report_if_known(entry, "offset", loss->loss.offset);
    report_if_known(entry, "length", loss->loss.length);
    report_text(entry, "kind", kinds[loss->loss.kind]);
    report_if_known(entry, "lost_samples", loss->loss.samples);
    report_boolean(entry, "estimated", loss->loss.estimated);
    report_boolean(entry, "repaired", loss->loss.repaired);
    report_if_known(entry, "start_ns", loss->time);
    report_if_known(entry, "end_ns", loss->loss.end_time);
    report_text(entry, "file", catalog_text(catalog, loss->loss.file));
    report_text(entry, "detail", catalog_text(catalog, loss->loss.detail));
}
