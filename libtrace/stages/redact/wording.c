/* The one way by which text gets from the input to a redacted run. */
#include "libtrace/base/words.h"
#include "libtrace/stages/redact/paths.h"
#include "libtrace/stages/redact/redactor.h"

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

/* The first match that is not empty, and of those that start there the longest. */
static bool find_match(struct redactor *redactor, const char *text, size_t from, regmatch_t *first)
{
    bool has_found = false;
    ARRAY_EACH(pattern, &redactor->patterns) {
        regmatch_t match = {0};
        int result = 0;
        for (size_t at = from; text[at] && result == 0; at = (size_t)match.rm_so + 1) {
            result = regexec(pattern, text + at, 1, &match, at ? REG_NOTBOL : 0);
            match.rm_so += (regoff_t)at;
            match.rm_eo += (regoff_t)at;
            if (result != 0 || match.rm_eo > match.rm_so || !text[match.rm_so])
                break;
        }
        redactor->catalog->failed |= result != 0 && result != REG_NOMATCH;
        if (result != 0 || match.rm_eo == match.rm_so)
            continue;
        if (!has_found || match.rm_so < first->rm_so ||
            (match.rm_so == first->rm_so && match.rm_eo > first->rm_eo))
            *first = match;
        has_found = true;
    }
    return has_found;
}

static struct bytes without_matches(struct redactor *redactor, struct buffer *plain)
{
    const char *text = buffer_text(plain);
    struct buffer *out = &redactor->replaced;
    size_t done = 0;
    for (regmatch_t match = {0}; find_match(redactor, text, done, &match);
         done = (size_t)match.rm_eo) {
        buffer_put(out, bytes_of(text + done, (size_t)match.rm_so - done));
        if (redactor->pseudonyms.has_key)
            pseudonyms_put(&redactor->pseudonyms, 'x',
                           bytes_of(text + match.rm_so, (size_t)(match.rm_eo - match.rm_so)), out);
        else
            buffer_put_text(out, "REDACTED");
        redactor_note(redactor, REMOVED_MATCHES, true);
    }
    buffer_put_text(out, text + done);
    return buffer_bytes(out);
}

struct bytes redact_text(struct redactor *redactor, enum text_kind kind, struct bytes text)
{
    if (text.length == 0 || is_reserved(kind, text))
        return text;
    struct buffer *plain = &redactor->plain;
    plain->length = redactor->replaced.length = 0;
    struct bytes named = without_options(kind, bytes_before_nul(text));
    redactor_note(redactor, REMOVED_COMMAND, named.length < text.length);
    bool is_path = kind == TEXT_MODULE || kind == TEXT_FILE;
    name_put_without_places(plain, is_path ? path_last_part(named) : named);
    redactor_note(redactor, REMOVED_DIRECTORIES, !bytes_equal(buffer_bytes(plain), named));
    if (!redactor->hides_names || !letters[kind]) {
        redactor->kept |= 1U << kind;
        return without_matches(redactor, plain);
    }
    redactor_note(redactor, REMOVED_NAMES, true);
    pseudonyms_put(&redactor->pseudonyms, letters[kind], buffer_bytes(plain), &redactor->replaced);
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
