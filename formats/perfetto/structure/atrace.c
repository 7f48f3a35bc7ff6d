/* A mark is a letter, a pid and further parts, with bars between them. */
#include "formats/perfetto/structure/atrace.h"

#include "libtrace/base/hash.h"
#include "libtrace/base/json.h"
#include "libtrace/base/words.h"

static struct bytes line_of(struct bytes text)
{
    text = bytes_before_nul(text);
    return bytes_head(text, text.length - bytes_end_with(text, "\n"));
}

/* What follows the pid: NAME, NAME|VALUE, NAME|COOKIE, TRACK|NAME, TRACK|NAME|COOKIE, TRACK|COOKIE.
 */
static bool parse_rest(uint8_t letter, struct bytes rest, struct atrace_mark *mark)
{
    struct bytes last = {0};
    bool has_track = letter == 'G' || letter == 'H' || letter == 'N';
    if (letter == 'C') {
        mark->name = words_take_until(&rest, '|');
        mark->id = hash_bytes(mark->pid, mark->name);
        return json_real(words_trim(words_take_until(&rest, '|')), &mark->value);
    }
    if (strchr("SFGH", letter) && !words_split_last(&rest, "|", &last))
        return false;
    struct bytes owner = has_track ? words_take_until(&rest, '|') : rest;
    mark->name = letter == 'E' ? bytes_of(NULL, 0) : rest;
    mark->id = hash_bytes(hash_bytes(mark->pid, owner), last);
    return true;
}

bool atrace_parse(struct bytes text, struct atrace_mark *mark)
{
    static const char letters[] = "BECSFGHIN";
    static const uint8_t shapes[] = {SHAPE_BEGIN,       SHAPE_END,       SHAPE_COUNTER,
                                     SHAPE_ASYNC_BEGIN, SHAPE_ASYNC_END, SHAPE_ASYNC_BEGIN,
                                     SHAPE_ASYNC_END,   SHAPE_INSTANT,   SHAPE_INSTANT};
    struct bytes rest = line_of(text);
    struct bytes first = words_take_until(&rest, '|');
    const char *letter = first.length == 1 ? strchr(letters, first.data[0]) : NULL;
    if (!letter)
        return false;
    uint64_t pid;
    bool has_pid = word_as_decimal(words_take_until(&rest, '|'), &pid) && pid < ABSENT_ID;
    *mark =
        (struct atrace_mark){shapes[letter - letters], .pid = has_pid ? (uint32_t)pid : ABSENT_ID};
    return (has_pid || *letter == 'E') && parse_rest((uint8_t)*letter, rest, mark);
}

void atrace_put_end(struct bytes begin, struct buffer *out)
{
    struct bytes rest = line_of(begin);
    struct bytes letter = words_take_until(&rest, '|');
    bool is_async = words_equal(letter, "S") || words_equal(letter, "G");
    if (!is_async && !words_equal(letter, "B")) {
        buffer_put(out, begin);
        return;
    }
    buffer_put_text(out, !is_async ? "E|" : words_equal(letter, "S") ? "F|" : "H|");
    buffer_put(out, is_async ? rest : words_take_until(&rest, '|'));
    buffer_put_u8(out, '\n');
}
