/* From numbers to planes of bytes, and back. */
#include "formats/tb/content/planes.h"

#include <limits.h>

void planes_put(const struct number_list *list, struct buffer *column)
{
    const uint64_t *numbers = list->of.items;
    size_t count = list->of.count;
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= numbers[i];
    uint8_t width = 1;
    while (bits >>= CHAR_BIT)
        width++;
    if (count == 0 || !buffer_reserve(column, 1 + width * count))
        return;
    buffer_put_u8(column, width);
    for (unsigned plane = 0; plane < width; plane++) {
        uint8_t *bytes = column->data + column->length;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            bytes[i] = (uint8_t)(numbers[i] >> plane * CHAR_BIT);
        column->length += count;
    }
}

enum decoding planes_take(struct bytes column, size_t most, struct number_list *list)
{
    size_t count = column_plane_size(column);
    if (count > most || (count == 0 && column.length))
        return DECODING_MALFORMED;
    list->of.count = 0;
    if (!ARRAY_EXTEND_TO(&list->of, count + 1))
        return DECODING_OUT_OF_MEMORY;
    list->of.count = count;
    uint64_t *numbers = list->of.items;
    struct cursor planes = cursor_over(bytes_after(column, count > 0), ORDER_LITTLE);
    for (unsigned shift = 0; cursor_left(&planes); shift += CHAR_BIT) {
        struct bytes plane = cursor_bytes(&planes, count);
#pragma GCC unroll 4
        for (size_t i = 0; i < plane.length; i++)
            numbers[i] |= (uint64_t)plane.data[i] << shift;
    }
    return DECODING_DONE;
}
