/* The oprofile format: a session directory, one run in it, or a single sample file. */
#include "formats/oprofile/reader.h"
#include "formats/registry.h"
#include "libtrace/io/file.h"

enum {
    DEEPEST_PATH = 256
};

/* The ways from what a user may name down to a run. `previous` is another run, never added. */
static const char *const ways[] = {
    ".",        "current",          "samples/current", "oprofile_data/samples/current",
    "previous", "samples/previous",
};

static bool is_image_root(const char *name)
{
    return strcmp(name, "{root}") == 0 || strcmp(name, "{kern}") == 0;
}

static const char *way_to_run(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (directory_any(path, ways[i], is_image_root))
            return ways[i];
    }
    return NULL;
}

static enum bid oprofile_bid_directory(const char *path)
{
    if (way_to_run(path))
        return BID_LIKELY;
    return directory_has(path, "samples/current") ? BID_REMAINS : BID_NONE;
}

static tbt_status add_source(struct oprofile_reader *reader, struct listed_file file)
{
    struct oprofile_source source = {file, oprofile_path_read(file.path), 0};
    if (!ARRAY_PUSH(&reader->sources, source))
        return session_out_of_memory(reader->base.session);
    return TBT_OK;
}

/* The others are counters, symbols of compiled code and operf's test of the file system. */
static tbt_status add_sample_files(struct oprofile_reader *reader, const struct listing *listing)
{
    ARRAY_EACH(file, &listing->files) {
        struct oprofile_path path = oprofile_path_read(file->path);
        if (path.event.length || (file->obstacle && strstr(file->path, "/{")))
            TRY(add_source(reader, *file));
        if (path.has_arcs)
            session_note(
                reader->base.session,
                "OProfile's call arcs are left out: they are pairs, not stacks of samples");
    }
    return TBT_OK;
}

/* operf profiles one command unless it was told to watch the whole system. */
static void name_command(struct oprofile_reader *reader)
{
    struct bytes command = {0};
    ARRAY_EACH(source, &reader->sources) {
        const char *root = strstr(source->file.path, "{root}/");
        const char *end = strstr(source->file.path, "/{dep}/");
        if (!root || !end || end < root)
            return;
        root += strlen("{root}");
        struct bytes program = bytes_of(root, (size_t)(end - root));
        if (command.length && !bytes_equal(command, program))
            return;
        command = program;
    }
    run_set(reader->base.session->catalog, reader->run, PROPERTY_COMMAND, command);
}

static tbt_status read_surroundings(struct oprofile_reader *reader, const char *path,
                                    const char *run)
{
    tbt_session *session = reader->base.session;
    struct stat own;
    struct stat current;
    if (stat(run, &own) != 0 || stat(directory_join(session, run, "../current"), &current) != 0 ||
        own.st_ino != current.st_ino)
        return session_check(session);
    errno = 0;
    bool has_previous = strcmp(path, run) != 0 && directory_any(run, "../previous", is_image_root);
    TRY(file_fail_if_exhausted(session, path));
    if (has_previous)
        session_note(session,
                     "%s: the run before this one is not included; to read it, name %.*sprevious",
                     path, (int)(path_base_name(run) - run), run);
    return operf_log_read(session, directory_join(session, run, "../operf.log"), &reader->logged);
}

static tbt_status oprofile_open_directory(tbt_session *session, const char *path,
                                          tbt_reader **opened)
{
    TRY(oprofile_reader_new(session, opened));
    struct oprofile_reader *reader = (struct oprofile_reader *)*opened;
    errno = 0;
    const char *way = way_to_run(path);
    TRY(file_fail_if_exhausted(session, path));
    const char *run = !way || way == ways[0] ? path : directory_join(session, path, way);
    if (way && strstr(way, "previous"))
        session_warn(session, "%s: the current run has no samples, so %s is read", path, run);

    struct listing listing = {0};
    tbt_status status = directory_list(session, run, DEEPEST_PATH, &listing);
    if (status == TBT_OK)
        status = add_sample_files(reader, &listing);
    ARRAY_RELEASE(&listing.files);
    TRY(status);
    if (reader->sources.count == 0)
        return session_fail(session, TBT_UNUSABLE, "%s: holds no OProfile sample file", path);
    name_command(reader);
    TRY(read_surroundings(reader, path, run));
    return oprofile_reader_start(reader);
}

static enum bid oprofile_bid(struct bytes head, const char *name)
{
    enum byte_order order;
    if (oprofile_version(head, &order))
        return BID_CERTAIN;
    struct oprofile_path path = oprofile_path_read(name);
    bool is_named_so = path.image.length || bytes_end_with(bytes_of_text(name), ".all.all.all");
    return head.length && path.event.length && is_named_so ? BID_REMAINS : BID_NONE;
}

static tbt_status oprofile_open(struct input *input, tbt_reader **opened)
{
    TRY(oprofile_reader_new(input->session, opened));
    struct oprofile_reader *reader = (struct oprofile_reader *)*opened;
    reader->borrowed = input;
    TRY(add_source(reader, (struct listed_file){.path = input->name}));
    if (reader->sources.items[0].path.has_arcs)
        return session_fail(
            input->session, TBT_UNUSABLE,
            "%s: holds call arcs, which are not samples; name the session directory", input->name);
    return oprofile_reader_start(reader);
}

const tbt_format oprofile_format = {
    .name = "oprofile",
    .bid = oprofile_bid,
    .open = oprofile_open,
    .bid_directory = oprofile_bid_directory,
    .open_directory = oprofile_open_directory,
};
