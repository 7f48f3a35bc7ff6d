/* Reads the path of a sample file. */
#include "formats/oprofile/path.h"

#include "libtrace/base/words.h"
#include "libtrace/io/directory.h"

/* Takes what follows the last separator off `text`, or nothing. */
static struct bytes take_last(struct bytes *text, const char *separator)
{
    struct bytes last = {0};
    words_split_last(text, separator, &last);
    return last;
}

static bool read_id(struct bytes text, uint32_t *id)
{
    uint64_t value = ABSENT_ID;
    if (!words_equal(text, "all") && !word_as_decimal(text, &value))
        return false;
    *id = (uint32_t)MIN(value, ABSENT_ID);
    return true;
}

static void read_leaf(struct bytes leaf, struct oprofile_path *path)
{
    struct oprofile_path read = *path;
    if (read_id(take_last(&leaf, "."), &read.cpu) && read_id(take_last(&leaf, "."), &read.tid) &&
        read_id(take_last(&leaf, "."), &read.pid) &&
        word_as_decimal(take_last(&leaf, "."), &read.unit_mask) &&
        word_as_decimal(take_last(&leaf, "."), &read.period) && read.period <= UINT32_MAX) {
        read.event = leaf;
        *path = read;
    }
}

/* {anon:NAME}/TGID.0xSTART.0xEND */
static void read_anonymous(struct bytes image, struct oprofile_path *path)
{
    struct bytes range = take_last(&image, "/");
    struct bytes name = bytes_after(image, strlen("{anon:"));
    name = bytes_head(name, name.length - 1);
    bool is_plain = name.length == 0 || words_equal(name, "anon");
    path->image = is_plain ? bytes_of_text("//anon") : name;
    uint64_t end;
    if (word_as_hex(take_last(&range, ".0x"), &end) &&
        word_as_hex(take_last(&range, ".0x"), &path->start)) {
        path->length = end - MIN(end, path->start);
        path->has_addresses = true;
    }
}

static void read_image(struct bytes image, struct oprofile_path *path)
{
    if (bytes_end_with(image, "}/no-vmlinux")) {
        path->image = bytes_of_text("/no-vmlinux"); /* as opreport calls it */
        path->is_kernel = path->has_addresses = true;
    } else if (bytes_start_with(image, "{anon")) {
        read_anonymous(image, path);
    } else {
        path->is_kernel = bytes_start_with(image, "{kern}/");
        path->image = bytes_after(image, path->is_kernel ? strlen("{kern}/") : strlen("{root}"));
    }
}

struct oprofile_path oprofile_path_read(const char *path)
{
    struct oprofile_path read = {.pid = ABSENT_ID, .tid = ABSENT_ID, .cpu = ABSENT_ID};
    const char *leaf = path_base_name(path);
    read_leaf(bytes_of_text(leaf), &read);
    const char *dependency = strstr(path, "/{dep}/");
    if (!dependency)
        return read;
    struct bytes owner = bytes_of(path, (size_t)(dependency - path));
    read.program = take_last(&owner, "/");

    const char *image = dependency + strlen("/{dep}/");
    const char *arcs = strstr(image, "/{cg}/");
    read.has_arcs = arcs != NULL;
    if (image < leaf)
        read_image(bytes_of(image, (size_t)((arcs ? arcs : leaf - 1) - image)), &read);
    return read;
}
