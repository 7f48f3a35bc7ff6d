/* Printing and matching labels. */
#include "libtrace/model/row_labels.h"

#include <inttypes.h>

void row_labels_put(const tbt_batch *batch, const struct sample *row, bool only_text,
                    struct buffer *out)
{
    const struct catalog *catalog = batch->session->catalog;
    const char *separator = "";
    for (size_t i = 0; i < row_detail(batch, row)->labels.length; i++) {
        const struct label *label = row_label(batch, row, i);
        if (only_text && !label->text)
            continue;
        buffer_printf(out, "%s%s=", separator, catalog_text(catalog, label->key));
        if (label->text)
            buffer_put(out, catalog_bytes(catalog, label->text));
        else
            buffer_printf(out, "%" PRId64, label->number);
        separator = " ";
    }
}

static bool has_label(const tbt_batch *batch, const struct sample *row,
                      const struct wanted_label *wanted)
{
    for (size_t i = 0; i < row_detail(batch, row)->labels.length; i++) {
        const struct label *label = row_label(batch, row, i);
        if (label->key == wanted->key &&
            (label->text ? label->text == wanted->text
                         : wanted->is_number && label->number == wanted->number))
            return true;
    }
    return false;
}

bool row_labels_match(const tbt_batch *batch, const struct sample *row,
                      const struct wanted_label *wanted, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool has_key = false;
        for (size_t k = 0; k < count && !has_key; k++)
            has_key = wanted[k].key == wanted[i].key && has_label(batch, row, &wanted[k]);
        if (!has_key)
            return false;
    }
    return true;
}
