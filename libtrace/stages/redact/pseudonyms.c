/* The key's file, and the table. */
#include "libtrace/stages/redact/pseudonyms.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "libtrace/base/escape.h"
#include "libtrace/base/limits.h"
#include "libtrace/base/words.h"
#include "libtrace/io/file.h"
#include "libtrace/io/guard.h"
#include "libtrace/model/catalog.h"

#define TABLE_HEADING \
    "# Pseudonyms from tbtool redact, and what they stand for. Keep this private.\n"

enum {
    NEW_KEY_SIZE = 16,
    LONGEST_KEY = 64 * KIB,
    LONGEST_TABLE = 1024 * MIB,
    THREAD_DIGITS = 13,
    USUAL_DIGITS = 16,
};

/* False and errno. */
static bool read_whole(int descriptor, size_t limit, struct buffer *out)
{
    ssize_t length = 1;
    while (length > 0 && out->length <= limit && buffer_reserve(out, LONGEST_KEY)) {
        length = read(descriptor, out->data + out->length, LONGEST_KEY);
        out->length += length > 0 ? (size_t)length : 0;
    }
    if (length > 0)
        errno = out->failed ? ENOMEM : EFBIG;
    return length == 0;
}

static tbt_status make_random(tbt_session *session, struct buffer *out)
{
    uint8_t random[NEW_KEY_SIZE];
    if (getentropy(random, sizeof random) != 0)
        return session_fail_errno(session, "the key", "get random bytes");
    buffer_put_hex_bytes(out, bytes_of(random, sizeof random));
    buffer_put_u8(out, '\n');
    return out->failed ? session_out_of_memory(session) : TBT_OK;
}

static tbt_status make_key_file(tbt_session *session, const char *path)
{
    struct buffer key = {0};
    tbt_status status = make_random(session, &key);
    if (status == TBT_OK)
        status = guard_create_private(session, path, buffer_bytes(&key));
    buffer_release(&key);
    return status;
}

static tbt_status read_key(tbt_session *session, const char *path, struct buffer *text)
{
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        TRY(make_key_file(session, path));
        session_note(session, "made the key %s; keep it private", path);
    }
    TRY(tbt_session_protect(session, path));
    FILE *file = fopen(path, "re");
    if (!file)
        return session_fail_errno(session, path, "read the key");
    tbt_status status = read_whole(fileno(file), LONGEST_KEY, text)
                            ? TBT_OK
                            : session_fail_errno(session, path, "read the key");
    (void)fclose(file);
    while (text->length &&
           (text->data[text->length - 1] == '\n' || byte_is_blank(text->data[text->length - 1])))
        text->length--;
    if (status == TBT_OK && text->length == 0)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: the key is empty; name a file that is not there, and it is made",
                            path);
    if (status == TBT_OK && text->length < NEW_KEY_SIZE)
        session_warn(session, "%s: a key of under 16 bytes can be guessed", path);
    return status;
}

static tbt_status read_table(struct pseudonyms *pseudonyms, tbt_session *session,
                             struct buffer *text)
{
    if (!read_whole(pseudonyms->table, LONGEST_TABLE, text))
        return session_fail_errno(session, pseudonyms->table_path, "read");
    struct bytes lines = buffer_bytes(text);
    if (lines.length && !bytes_start_with(lines, TABLE_HEADING))
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: the table of pseudonyms belongs here, and this is another file; "
                            "move it, or the key",
                            pseudonyms->table_path);
    if (!bytes_end_with(lines, "\n"))
        buffer_put_text(&pseudonyms->unwritten, lines.length ? "\n" : TABLE_HEADING);
    while (lines.length) {
        struct bytes line = words_take_until(&lines, '\n');
        if (bytes_end_with(line, "\""))
            strings_intern(&pseudonyms->listed, words_take_first(&line));
    }
    return pseudonyms_save(pseudonyms, session);
}

static tbt_status open_table(struct pseudonyms *pseudonyms, tbt_session *session,
                             const char *key_path, struct buffer *text)
{
    text->length = 0;
    buffer_printf(text, "%s.names", key_path);
    const char *path = catalog_keep(session->catalog, buffer_bytes(text));
    if (text->failed || session->catalog->failed)
        return session_out_of_memory(session);
    pseudonyms->table = guard_open_private(path);
    if (pseudonyms->table < 0) {
        session_warn(session, "%s: cannot write: %s; so the pseudonyms cannot be looked up there",
                     path, strerror(errno));
        return TBT_OK;
    }
    pseudonyms->table_path = path;
    text->length = 0;
    TRY(tbt_session_protect(session, path));
    return read_table(pseudonyms, session, text);
}

tbt_status pseudonyms_open(struct pseudonyms *pseudonyms, tbt_session *session,
                           const char *key_path)
{
    struct buffer text = {0};
    tbt_status status = key_path ? read_key(session, key_path, &text) : make_random(session, &text);
    pseudonyms->has_key = true;
    pseudonyms->key.low = siphash((struct siphash_key){0, 0}, buffer_bytes(&text));
    pseudonyms->key.high = siphash((struct siphash_key){1, 0}, buffer_bytes(&text));
    if (status == TBT_OK && key_path)
        status = open_table(pseudonyms, session, key_path, &text);
    buffer_release(&text);
    return status;
}

void pseudonyms_release(struct pseudonyms *pseudonyms)
{
    if (pseudonyms->table_path)
        close(pseudonyms->table);
    strings_release(&pseudonyms->listed);
    buffer_release(&pseudonyms->unwritten);
}

void pseudonyms_put(struct pseudonyms *pseudonyms, char letter, struct bytes name,
                    struct buffer *out)
{
    char text[sizeof "f_" + USUAL_DIGITS];
    (void)snprintf(text, sizeof text, "%c_%016" PRIx64, letter, siphash(pseudonyms->key, name));
    struct bytes pseudonym =
        bytes_of(text, strlen("f_") + (letter == 't' ? THREAD_DIGITS : USUAL_DIGITS));
    buffer_put(out, pseudonym);
    if (!pseudonyms->table_path || strings_find(&pseudonyms->listed, pseudonym))
        return;
    strings_intern(&pseudonyms->listed, pseudonym);
    buffer_put(&pseudonyms->unwritten, pseudonym);
    buffer_put_u8(&pseudonyms->unwritten, '\t');
    escape_json(&pseudonyms->unwritten, name);
    buffer_put_u8(&pseudonyms->unwritten, '\n');
}

tbt_status pseudonyms_save(struct pseudonyms *pseudonyms, tbt_session *session)
{
    if (pseudonyms->unwritten.failed || pseudonyms->listed.failed)
        return session_out_of_memory(session);
    if (pseudonyms->unwritten.length &&
        !file_write(pseudonyms->table, buffer_bytes(&pseudonyms->unwritten)))
        return session_fail_errno(session, pseudonyms->table_path, "write");
    pseudonyms->unwritten.length = 0;
    return TBT_OK;
}
