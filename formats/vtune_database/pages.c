/* A read-only SQLite file system that holds one file. */
#include "formats/vtune_database/pages.h"

#include <stdio.h>

enum {
    FILE_HEADER_SIZE = 100,
    PAGE_SIZE_AT = 16,
    PAGE_COUNT_AT = 28,
    SMALLEST_PAGE = 512,
    LARGEST_PAGE = 65536,
    TABLE_LEAF = 13,
};

struct page_file {
    sqlite3_file base;
    struct page_source *source;
};

/* SQLite's own kind: big-endian, and with a ninth byte that counts whole. */
static uint64_t take_number(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < 8; i++) {
        uint8_t byte = cursor_u8(cursor);
        value = value << 7 | (byte & 0x7f);
        if (byte < 0x80)
            return value;
    }
    return value << 8 | cursor_u8(cursor);
}

/* SQLite would take the zeros of a hole for rows of nothing, and misread the row at its edge. */
static bool has_broken_rows(struct bytes page)
{
    struct cursor header = cursor_over(page, ORDER_BIG);
    if (cursor_u8(&header) != TABLE_LEAF)
        return false;
    cursor_skip(&header, sizeof(uint16_t));
    unsigned rows = cursor_u16(&header);
    cursor_skip(&header, sizeof(uint16_t) + sizeof(uint8_t));
    int64_t previous = 0;
    for (unsigned i = 0; i < rows; i++) {
        struct cursor row = cursor_over(page, ORDER_BIG);
        uint16_t start = cursor_u16(&header);
        cursor_seek(&row, start);
        uint64_t size = take_number(&row);
        int64_t id = (int64_t)take_number(&row);
        if (row.failed || start == 0 || size == 0 || (i && id <= previous))
            return true;
        previous = id;
    }
    return false;
}

static void make_blank_leaf(uint8_t *page)
{
    /* One row, which lies at offset 256; and there its size, its id, and one column of NULL. */
    static const uint8_t header[] = {TABLE_LEAF, 0, 0, 0, 1, 1, 0, 0, 1, 0};
    static const uint8_t row[] = {2, 1, 2, 0};
    memcpy(page, header, sizeof header);
    memcpy(page + SMALLEST_PAGE / 2, row, sizeof row);
}

static int read_page(sqlite3_file *file, void *data, int amount, sqlite3_int64 offset)
{
    struct page_source *source = ((struct page_file *)file)->source;
    struct input *input = source->input;
    size_t length = (size_t)amount;
    struct bytes page = input_read_at(input, (uint64_t)offset, length);
    bool is_whole = page.length == length && (length < SMALLEST_PAGE || !has_broken_rows(page));
    memset(data, 0, length);
    if (page.length && (is_whole || offset == 0))
        memcpy(data, page.data, page.length);
    if (source->fills_holes && offset && length >= SMALLEST_PAGE &&
        bytes_are_zero(bytes_of(data, length))) {
        make_blank_leaf(data);
        source->has_filled = true;
    }
    return input->session->status == TBT_OK ? SQLITE_OK : SQLITE_IOERR_READ;
}

static int give_size(sqlite3_file *file, sqlite3_int64 *size)
{
    const struct page_source *source = ((struct page_file *)file)->source;
    *size = (sqlite3_int64)MAX(source->stated_size, source->input->size);
    return SQLITE_OK;
}

static int close_file(sqlite3_file *file)
{
    (void)file;
    return SQLITE_OK;
}

static int ignore_lock(sqlite3_file *file, int level)
{
    (void)file;
    (void)level;
    return SQLITE_OK;
}

static int ignore_control(sqlite3_file *file, int operation, void *argument)
{
    (void)file;
    (void)operation;
    (void)argument;
    return SQLITE_NOTFOUND;
}

static int give_traits(sqlite3_file *file)
{
    (void)file;
    return SQLITE_IOCAP_IMMUTABLE;
}

static int open_file(sqlite3_vfs *system, const char *name, sqlite3_file *file, int flags,
                     int *granted)
{
    /* SQLite calls none of the others on a file that is read-only and immutable. */
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = close_file,
        .xRead = read_page,
        .xFileSize = give_size,
        .xLock = ignore_lock,
        .xUnlock = ignore_lock,
        .xFileControl = ignore_control,
        .xDeviceCharacteristics = give_traits,
    };
    (void)name;
    file->pMethods = NULL;
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return SQLITE_CANTOPEN;
    *(struct page_file *)file = (struct page_file){{&methods}, system->pAppData};
    if (granted)
        *granted = SQLITE_OPEN_READONLY;
    return SQLITE_OK;
}

static int deny_access(sqlite3_vfs *system, const char *name, int flags, int *result)
{
    (void)system;
    (void)name;
    (void)flags;
    *result = 0;
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *system, const char *name, int size, char *full)
{
    (void)system;
    snprintf(full, (size_t)size, "%s", name);
    return SQLITE_OK;
}

static uint64_t stated_size_of(struct input *input)
{
    struct cursor header = cursor_over(input_read_at(input, 0, FILE_HEADER_SIZE), ORDER_BIG);
    cursor_seek(&header, PAGE_SIZE_AT);
    uint64_t page_size = cursor_u16(&header);
    cursor_seek(&header, PAGE_COUNT_AT);
    return (page_size == 1 ? LARGEST_PAGE : page_size) * cursor_u32(&header);
}

bool page_source_offer(struct page_source *source, struct input *input)
{
    source->input = input;
    source->stated_size = stated_size_of(input);
    snprintf(source->name, sizeof source->name, "tbtrace-%p", (void *)source);
    source->system = (sqlite3_vfs){
        .iVersion = 1,
        .szOsFile = sizeof(struct page_file),
        .mxPathname = sizeof source->name,
        .zName = source->name,
        .pAppData = source,
        .xOpen = open_file,
        .xAccess = deny_access,
        .xFullPathname = keep_name,
    };
    /* The first to be registered would become the program's default, so SQLite's own go first. */
    return sqlite3_initialize() == SQLITE_OK &&
           sqlite3_vfs_register(&source->system, false) == SQLITE_OK;
}

void page_source_withdraw(struct page_source *source)
{
    if (source->input)
        sqlite3_vfs_unregister(&source->system);
}
