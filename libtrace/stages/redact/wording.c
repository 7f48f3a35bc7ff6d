/* The one way by which text gets from the input to a redacted run. */
#include "libtrace/base/words.h"
#include "libtrace/stages/redact/paths.h"
#include "libtrace/stages/redact/redactor.h"

#define ADDRESS_STAND_IN "[address]"

enum {
    LEAST_HIDDEN_ID = 1 << 16
};

/* The first letter of each kind's pseudonyms; 0 if it gets none. */
static const char letters[TEXT_KIND_COUNT] = {
    [TEXT_FUNCTION] = 'f', [TEXT_SPAN] = 'f',     [TEXT_MODULE] = 'm', [TEXT_FILE] = 's',
    [TEXT_TASK] = 't',     [TEXT_CATEGORY] = 'c', [TEXT_KEY] = 'k'};

/* Formats give these names a meaning. */
static bool is_reserved(enum text_kind kind, struct bytes text)
{
    static const char *const names[] = {"thread_name",
                                        "process_name",
                                        "thread_sort_index",
                                        "process_sort_index",
                                        "Profile",
                                        "ProfileChunk",
                                        "(root)",
                                        "(program)",
                                        "(idle)",
                                        "(anonymous)",
                                        "(garbage collector)",
                                        "[unknown]"};
    for (size_t i = 0; i < COUNT_OF(names) && (kind == TEXT_FUNCTION || kind == TEXT_SPAN); i++) {
        if (words_equal(text, names[i]))
            return true;
    }
    return false;
}

/* A process may be named by its command line; py-spy makes a frame of that. */
static struct bytes without_options(enum text_kind kind, struct bytes text)
{
    bool is_process = bytes_start_with(text, "process ") && words_contain(text, ":\"");
    if (is_process)
        return words_take_until(&text, ':');
    for (size_t i = 0; i + 2 < text.length && kind == TEXT_TASK; i++) {
        if (text.data[i] == ' ' && text.data[i + 1] == '-' && text.data[i + 2] != ' ')
            return bytes_head(text, i);
    }
    return text;
}

/* Sets the mark of each byte that any pattern matches, so that overlapping matches all count. */
static void mark_matches(struct redactor *redactor, struct marked_text *marked)
{
    const char *text = buffer_text(&marked->text);
    if (marked->text.failed || marked->marks.failed)
        return;
    ARRAY_EACH(pattern, &redactor->patterns) {
        int result = 0;
        for (size_t at = 0; at < marked->text.length;) {
            regmatch_t match;
            result = regexec(&pattern->compiled, text + at, 1, &match, at ? REG_NOTBOL : 0);
            if (result != 0)
                break;
            memset(marked->marks.data + at + match.rm_so, 1, (size_t)(match.rm_eo - match.rm_so));
            pattern->has_matched |= match.rm_eo > match.rm_so;
            at += (size_t)MAX(match.rm_eo, match.rm_so + 1);
        }
        redactor->catalog->failed |= result != 0 && result != REG_NOMATCH;
    }
}

static void set_text(struct marked_text *marked, struct bytes text)
{
    marked->text.length = marked->marks.length = 0;
    buffer_put(&marked->text, text);
    buffer_put_zeros(&marked->marks, text.length);
}

/* A piece of the original takes its marks along. */
static void keep_piece(void *context, struct bytes piece)
{
    struct redactor *redactor = context;
    const struct marked_text *original = &redactor->original;
    if (piece.length) {
        size_t place = (size_t)(piece.data - original->text.data);
        buffer_put(&redactor->plain.text, piece);
        buffer_put(&redactor->plain.marks,
                   bytes_head(bytes_after(buffer_bytes(&original->marks), place), piece.length));
    } else {
        buffer_put_text(&redactor->plain.text, ADDRESS_STAND_IN);
        buffer_put_zeros(&redactor->plain.marks, strlen(ADDRESS_STAND_IN));
    }
}

static struct bytes without_marked(struct redactor *redactor, const struct marked_text *plain)
{
    struct buffer *out = &redactor->replaced;
    const uint8_t *marks = plain->marks.data;
    size_t length = MIN(plain->text.length, plain->marks.length);
    for (size_t start = 0, end = 0; start < length; start = end) {
        while (end < length && marks[end] == marks[start])
            end++;
        struct bytes stretch = bytes_of(plain->text.data + start, end - start);
        if (!marks[start])
            buffer_put(out, stretch);
        else if (redactor->pseudonyms.has_key)
            pseudonyms_put(&redactor->pseudonyms, 'x', stretch, out);
        else
            buffer_put_text(out, "REDACTED");
        redactor_note(redactor, REMOVED_MATCHES, marks[start]);
    }
    return buffer_bytes(out);
}

/* A pattern may have been written for the text as it was, or as it is without its paths. */
struct bytes redact_text(struct redactor *redactor, enum text_kind kind, struct bytes text)
{
    if (text.length == 0 || is_reserved(kind, text))
        return text;
    struct marked_text *plain = &redactor->plain;
    plain->text.length = plain->marks.length = redactor->replaced.length = 0;
    set_text(&redactor->original, bytes_before_nul(text));
    mark_matches(redactor, &redactor->original);
    struct bytes named = without_options(kind, buffer_bytes(&redactor->original.text));
    redactor_note(redactor, REMOVED_COMMAND, named.length < text.length);
    bool is_path = kind == TEXT_MODULE || kind == TEXT_FILE;
    name_without_places(is_path ? path_last_part(named) : named,
                        (struct name_keeper){keep_piece, redactor});
    redactor_note(redactor, REMOVED_DIRECTORIES, !bytes_equal(buffer_bytes(&plain->text), named));
    mark_matches(redactor, plain);
    if (!redactor->hides_names || !letters[kind]) {
        redactor->kept |= 1U << kind;
        return without_marked(redactor, plain);
    }
    redactor_note(redactor, REMOVED_NAMES, true);
    pseudonyms_put(&redactor->pseudonyms, letters[kind], buffer_bytes(&plain->text),
                   &redactor->replaced);
    return buffer_bytes(&redactor->replaced);
}

uint32_t redact_string(struct redactor *redactor, enum text_kind kind, uint32_t string)
{
    if (!string)
        return 0;
    const struct map_entry *known = map_find(&redactor->texts, string, kind);
    if (known)
        return (uint32_t)known->value;
    struct catalog *catalog = redactor->catalog;
    uint32_t made =
        catalog_intern(catalog, redact_text(redactor, kind, catalog_bytes(catalog, string)));
    catalog->failed |= !map_set(&redactor->texts, string, kind, made);
    return made;
}

/* The recording's own id is not in the output, so it serves as a key where there is no other. */
uint64_t redact_id(const struct redactor *redactor, uint64_t recording, uint64_t id)
{
    struct siphash_key key = redactor->pseudonyms.key;
    key.high ^= recording;
    uint64_t message = htole64(id);
    return id < LEAST_HIDDEN_ID ? id : siphash(key, bytes_of(&message, sizeof message));
}
