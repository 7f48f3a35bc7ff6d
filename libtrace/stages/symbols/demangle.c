/* Demangles through libiberty's callbacks, since its other entry points exit without memory. */
#include "libtrace/stages/symbols/demangle.h"

#include "libtrace/base/limits.h"

#ifdef HAVE_DEMANGLER

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

static void collect(const char *text, size_t length, void *context)
{
    struct buffer *name = context;
    if (name->length < LIMIT_NAME_LENGTH)
        buffer_put(name, bytes_of(text, length));
}

static bool demangle(const char *symbol, struct buffer *name)
{
    /* Rust's older scheme is valid C++ too, so it goes first. */
    if (rust_demangle_callback(symbol, DMGL_NO_OPTS, collect, name))
        return true;
    name->length = 0;
    return cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, collect, name);
}

#else

static bool demangle(const char *symbol, struct buffer *name)
{
    (void)symbol;
    (void)name;
    return false;
}

#endif

uint32_t demangle_and_intern(struct catalog *catalog, const char *symbol)
{
    struct bytes text = bytes_head(bytes_of_text(symbol), LIMIT_NAME_LENGTH);
    if (!bytes_start_with(text, "_Z") && !bytes_start_with(text, "_R"))
        return catalog_intern(catalog, text);

    struct buffer stem = {0};
    struct buffer name = {0};
    buffer_put(&stem, bytes_head(text, strcspn(symbol, "@")));
    if (demangle(buffer_text(&stem), &name)) {
        buffer_put(&name, bytes_after(text, stem.length));
        text = bytes_head(buffer_bytes(&name), LIMIT_NAME_LENGTH);
    }
    uint32_t string = catalog_intern(catalog, text);
    catalog->failed |= stem.failed || name.failed;
    buffer_release(&stem);
    buffer_release(&name);
    return string;
}
