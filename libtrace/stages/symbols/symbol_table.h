/* The functions of one module, by address. Names stay as the file spells them until a sample
 * touches them. A zeroed table is empty. */
#ifndef LIBTRACE_STAGES_SYMBOLS_SYMBOL_TABLE_H
#define LIBTRACE_STAGES_SYMBOLS_SYMBOL_TABLE_H

#include "libtrace/model/catalog.h"

/* In rising order of preference among aliases. */
enum symbol_binding {
    BINDING_WEAK,
    BINDING_LOCAL,
    BINDING_GLOBAL,
};

struct function {
    uint64_t start;
    uint32_t size;
    uint32_t spelling; /* where its name starts in the table's text */
    uint32_t name;     /* string, once it has been asked for */
    unsigned order : 29;
    unsigned binding : 2;
    bool open_ended : 1; /* the size is only a bound: it ends where the next one starts */
};

struct symbol_table {
    ARRAY(struct function) functions;
    struct buffer text; /* a NUL follows each name */
    bool latest_wins;   /* an address was reused, where otherwise it has aliases */
    bool failed;        /* out of memory */
};

void symbol_table_release(struct symbol_table *table);
bool symbol_table_failed(const struct symbol_table *table);

/* Roughly how much memory it takes. */
size_t symbol_table_size(const struct symbol_table *table);

void symbol_table_add(struct symbol_table *table, struct function function);

/* Likewise, for a name that is not in the text yet. */
void symbol_table_add_named(struct symbol_table *table, struct function function, const char *name,
                            const char *suffix);

/* Call it after the last addition, and before symbol_table_find. */
void symbol_table_sort(struct symbol_table *table);

static inline const char *symbol_table_spelling(const struct symbol_table *table,
                                                const struct function *function)
{
    return (const char *)table->text.data + function->spelling;
}

/* Addresses from `first` to `last`. */
struct address_stretch {
    uint64_t first;
    uint64_t last;
};

/* The function that covers the address, with its demangled name filled in; or NULL. */
const struct function *symbol_table_find(struct symbol_table *table, struct catalog *catalog,
                                         uint64_t address);

/* The same, and a stretch around the address in which all have this answer. */
const struct function *symbol_table_find_alike(struct symbol_table *table, struct catalog *catalog,
                                               uint64_t address, struct address_stretch *alike);

/* A function that is spelt so, or NULL. It looks at each in turn. */
const struct function *symbol_table_find_spelling(const struct symbol_table *table,
                                                  const char *spelling);

#endif
