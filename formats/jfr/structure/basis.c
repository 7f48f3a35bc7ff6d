/* The layout of a basis. */
#include "formats/jfr/structure/basis.h"

#include "formats/jfr/structure/encoding.h"

void jfr_basis_put(struct buffer *out, const struct jfr_basis *basis)
{
    jfr_header_put(out, &basis->header);
    buffer_put_varint(out, basis->flags);
    buffer_put_varint(out, basis->previous);
    buffer_put_varint(out, basis->events);
}

bool jfr_basis_parse(struct bytes bytes, struct jfr_basis *basis)
{
    struct cursor cursor = cursor_over(bytes_after(bytes, JFR_HEADER_SIZE), ORDER_BIG);
    basis->flags = cursor_varint(&cursor);
    basis->previous = cursor_varint(&cursor);
    basis->events = cursor_varint(&cursor);
    basis->tables = cursor_rest(&cursor);
    return !cursor.failed && jfr_header_parse(bytes, &basis->header);
}

bool jfr_basis_next_table(struct cursor *tables, uint64_t *offset, struct bytes *record)
{
    *offset = cursor_varint(tables);
    struct jfr_record table =
        jfr_record_at(bytes_of(tables->data, tables->length), tables->position);
    *record = cursor_bytes(tables, table.size);
    return table.is_whole && !tables->failed;
}
