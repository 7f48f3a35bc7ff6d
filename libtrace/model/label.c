/* What frames and modules are called. */
#include "libtrace/model/label.h"

#include "libtrace/session/session.h"

struct bytes module_path(const struct catalog *catalog, uint32_t module)
{
    struct bytes path = catalog_bytes(catalog, catalog_module(catalog, module)->path);
    return bytes_start_with(path, KERNEL_MODULE) ? bytes_of_text(KERNEL_MODULE) : path;
}

struct bytes module_base_name(const struct catalog *catalog, uint32_t module)
{
    struct bytes path = module_path(catalog, module);
    const uint8_t *slash = memrchr(path.data, '/', path.length);
    return slash ? bytes_after(path, (size_t)(slash + 1 - path.data)) : path;
}

void frame_put_label(const tbt_batch *batch, const struct frame *frame, struct buffer *out)
{
    const struct catalog *catalog = batch->session->catalog;
    if (frame->symbol) {
        buffer_put(out, catalog_bytes(catalog, catalog_symbol(catalog, frame->symbol)->name));
        return;
    }
    struct bytes module = module_base_name(catalog, frame_module(batch, frame));
    uint64_t offset = frame_offset(batch, frame);
    if (module.length == 0) {
        buffer_put_text(out, UNKNOWN_LABEL);
    } else if (offset != ABSENT) {
        buffer_put(out, module);
        buffer_put_text(out, "+0x");
        buffer_put_hex(out, offset);
    } else if (bytes_start_with(module, "[")) {
        buffer_put(out, module);
    } else {
        buffer_printf(out, "[%.*s]", (int)module.length, (const char *)module.data);
    }
}
