/* Tells a Firefox profile from other JSON by the members at its top, whichever comes first. */
#include "formats/firefox/reading/reader.h"
#include "libtrace/base/json.h"
#include "libtrace/base/words.h"
#include "libtrace/io/encoding.h"
#include "libtrace/io/json_stream.h"

enum {
    MOST_SIGNS = 6,
};

static const struct {
    const char *member;
    const char *keys[MOST_SIGNS]; /* any one of them within it is enough */
} signs[] = {
    {"meta",
     {"\"preprocessedProfileVersion\"", "\"stackwalk\"", "\"markerSchema\"", "\"subcategories\""}},
    {"threads",
     {"\"stackTable\"", "\"frameTable\"", "\"weightType\"", "\"registerTime\"", "\"schema\"",
      "\"stringArray\""}},
    {"processes", {"\"stackTable\"", "\"frameTable\"", "\"stackwalk\""}},
    {"shared", {"\"stringArray\"", "\"stackTable\"", "\"frameTable\"", "\"funcTable\""}},
    {"libs", {"\"breakpadId\""}},
    {"counters", {"\"mainThreadIndex\""}},
    {"profile", {"\"breakpadId\"", "\"stackwalk\"", "\"stackTable\""}},
};

/* A name in another format's file may be such a word, but is followed by no colon. */
static bool has_key(struct bytes text, const char *key)
{
    for (const uint8_t *at;
         text.length && (at = memmem(text.data, text.length, key, strlen(key)));) {
        text = bytes_after(text, (size_t)(at - text.data) + strlen(key));
        struct json json = json_over(text);
        if (json_peek(&json) == ':')
            return true;
    }
    return false;
}

static bool is_sign(struct bytes member, struct bytes value)
{
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        for (size_t j = 0; j < MOST_SIGNS && words_equal(member, signs[i].member); j++) {
            if (signs[i].keys[j] && has_key(value, signs[i].keys[j]))
                return true;
        }
    }
    return false;
}

enum bid firefox_bid(struct bytes head, const char *name)
{
    (void)name;
    struct json_preview preview;
    head = json_head_preview(head, &preview);
    struct json json = json_over(utf8_without_mark(head));
    for (int separator = '{'; json_peek(&json) == separator; separator = ',') {
        json.at++;
        struct bytes member = json_key(&json);
        if (json.fault || words_equal(member, "traceEvents"))
            break;
        const uint8_t *start = json.at;
        json_value(&json);
        if (is_sign(member, bytes_of(start, (size_t)(json.at - start))))
            return BID_CERTAIN;
    }
    return BID_NONE;
}
