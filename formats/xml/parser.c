/* Drives libxml2, and gets past the places where it gives up. */
#include "formats/xml/parser.h"

#include <stdio.h>

#include <libxml/parser.h>

#include "libtrace/base/words.h"
#include "libtrace/model/loss.h"

#if LIBXML_VERSION >= 21200
typedef const xmlError reported_error;
#else
typedef xmlError reported_error;
#endif

enum {
    MOST_ATTRIBUTES = 1024, /* libxml2 compares each of a tag's with all the others */
    MOST_PLACES = 1000,     /* of damage; the last takes in the rest of the file */
};

/* Of the tag in which the text given to libxml2 ends, if `is_open`. */
struct attribute_count {
    bool is_open;
    uint8_t quote; /* that began the value being passed, or 0 */
    uint8_t last;  /* character other than white space */
    unsigned values;
};

struct parse {
    tbt_session *session;
    const char *name;
    const struct xml_text *text;
    const struct xml_dialect *dialect;
    void *context;
    struct xml_findings *findings;
    struct buffer characters;
    size_t whole; /* the end of the last sound tag */
    size_t lines_counted;
    size_t line;

    /* Of one attempt. */
    xmlParserCtxtPtr parser;
    struct bytes ancestors; /* what the parser has yet to be given */
    struct bytes rest;
    struct attribute_count attributes;
    size_t ancestors_length;
    size_t from;
    unsigned depth;
    bool root_closed;
    bool stuck;
    size_t stuck_at;
};

struct bytes xml_attribute(const struct xml_element *element, const char *name)
{
    for (const char *const *pair = element->attributes; *pair; pair += 2) {
        if (strcmp(pair[0], name) == 0)
            return bytes_of_text(pair[1]);
    }
    return bytes_of(NULL, 0);
}

static size_t consumed(const struct parse *parse)
{
#if LIBXML_VERSION >= 21400
    unsigned long count = 0;
    (void)xmlCtxtGetInputPosition(parse->parser, 0, NULL, NULL, NULL, &count);
#else
    long count = xmlByteConsumed(parse->parser);
#endif
    return count > 0 ? (size_t)count : 0;
}

static size_t position(const struct parse *parse)
{
    size_t count = MAX(consumed(parse), parse->ancestors_length) - parse->ancestors_length;
    return MIN(parse->from + count, parse->text->content.length);
}

static bool is_over(struct parse *parse)
{
    return parse->stuck || session_check(parse->session) != TBT_OK;
}

static void exceed(struct parse *parse, int limit, const char *what)
{
    session_record_failure(parse->session, TBT_UNUSABLE, "%s: over the limit of %d %s in XML",
                           parse->name, limit, what);
}

static void on_start(void *context, const xmlChar *name, const xmlChar **attributes)
{
    static const char *const none[] = {NULL};
    struct parse *parse = context;
    if (parse->depth == LIMIT_XML_DEPTH)
        exceed(parse, LIMIT_XML_DEPTH, "nested elements");
    if (is_over(parse))
        return;
    struct xml_element element = {
        .name = (const char *)name,
        .attributes = attributes ? (const char *const *)attributes : none,
        .depth = parse->depth++,
        .is_assumed = consumed(parse) < parse->ancestors_length,
    };
    uint64_t *id = &parse->findings->id;
    for (const char *const *word = element.attributes; *word; word++)
        *id = hash_bytes(*id, bytes_of_text(*word));
    parse->characters.length = 0;
    parse->dialect->start(parse->context, &element);
}

static void on_end(void *context, const xmlChar *name)
{
    (void)name;
    struct parse *parse = context;
    if (is_over(parse))
        return;
    struct bytes text = buffer_bytes(&parse->characters);
    parse->findings->id = hash_bytes(parse->findings->id, xml_trim(text));
    parse->whole = position(parse);
    parse->root_closed = --parse->depth == 0;
    parse->dialect->end(parse->context, parse->depth, text, true);
    parse->characters.length = 0;
}

static void on_characters(void *context, const xmlChar *characters, int length)
{
    struct parse *parse = context;
    buffer_put(&parse->characters, bytes_of(characters, (size_t)length));
    if (parse->characters.failed)
        session_out_of_memory(parse->session);
}

static void on_error(void *context, reported_error *error)
{
    struct parse *parse = context;
    if (error->code == XML_ERR_NO_MEMORY)
        session_out_of_memory(parse->session);
    if (error->level != XML_ERR_FATAL || is_over(parse))
        return;
    parse->stuck = true;
    parse->stuck_at = position(parse);
}

/* libxml2 tells of a tag only when it has spent its time on it, so the count runs ahead. */
static bool has_too_many_attributes(struct attribute_count *count, struct bytes text)
{
    for (size_t i = 0; i < text.length; i++) {
        uint8_t character = text.data[i];
        if (character == '<') {
            *count = (struct attribute_count){.is_open = true};
        } else if (count->quote) {
            if (character == count->quote)
                count->quote = 0;
        } else if (character == '>' || (character == '!' && count->last == '<')) {
            count->is_open = false;
        } else if (count->is_open && count->last == '=' &&
                   (character == '"' || character == '\'')) {
            count->quote = character;
            if (++count->values > MOST_ATTRIBUTES)
                return true;
        }
        if (character > ' ')
            count->last = character;
    }
    return false;
}

/* After an error libxml2 would read on to no purpose, so its input ends there. */
static int on_read(void *context, char *into, int room)
{
    struct parse *parse = context;
    struct bytes *source = parse->ancestors.length ? &parse->ancestors : &parse->rest;
    struct bytes some = bytes_head(*source, (size_t)room);
    if (!is_over(parse) && has_too_many_attributes(&parse->attributes, some))
        exceed(parse, MOST_ATTRIBUTES, "attributes of one element");
    if (is_over(parse) || some.length == 0)
        return 0;
    memcpy(into, some.data, some.length);
    *source = bytes_after(*source, some.length);
    return (int)some.length;
}

static void run_parser(struct parse *parse)
{
    /* The first version of SAX, which knows nothing of namespaces. */
    xmlSAXHandler handler = {
        .initialized = 1,
        .startElement = on_start,
        .endElement = on_end,
        .characters = on_characters,
        .ignorableWhitespace = on_characters,
        .cdataBlock = on_characters,
    };
    parse->parser =
        xmlCreateIOParserCtxt(&handler, parse, on_read, NULL, parse, XML_CHAR_ENCODING_NONE);
    if (!parse->parser) {
        session_out_of_memory(parse->session);
        return;
    }
    /* NOENT only has &amp; decoded in attributes, since no other kind of entity can exist. */
    xmlCtxtUseOptions(parse->parser, XML_PARSE_NONET | XML_PARSE_NOENT);
    xmlParseDocument(parse->parser);
    if (!parse->stuck)
        parse->stuck_at = position(parse);
    xmlFreeParserCtxt(parse->parser);
    parse->parser = NULL;
}

/* Parses from `from` until the end or the first damage. */
static tbt_status attempt(struct parse *parse, size_t from, const char *ancestors)
{
    parse->ancestors = bytes_of_text(ancestors);
    parse->ancestors_length = parse->ancestors.length;
    parse->rest = bytes_after(parse->text->content, from);
    parse->attributes = (struct attribute_count){0};
    parse->from = parse->whole = from;
    parse->root_closed = parse->stuck = false;

    /* Errors would otherwise be printed. The handler is the thread's own. */
    xmlStructuredErrorFunc earlier_handler = xmlStructuredError;
    void *earlier_context = xmlStructuredErrorContext;
    xmlSetStructuredErrorFunc(parse, on_error);
    xmlInitParser();
    run_parser(parse);
    xmlSetStructuredErrorFunc(earlier_context, earlier_handler);

    TRY(session_check(parse->session));
    while (parse->depth)
        parse->dialect->end(parse->context, --parse->depth, bytes_of(NULL, 0), false);
    return session_check(parse->session);
}

/* Moves `place` to the next foothold, or to the end. */
static const struct xml_foothold *find_foothold(const struct parse *parse, size_t *place)
{
    struct bytes content = parse->text->content;
    for (; *place < content.length; ++*place) {
        if (content.data[*place] != '<')
            continue;
        for (const struct xml_foothold *hold = parse->dialect->footholds; hold->ancestors; hold++) {
            if (xml_starts_tag(bytes_after(content, *place), hold->name))
                return hold;
        }
    }
    *place = content.length;
    return NULL;
}

static size_t line_at(struct parse *parse, size_t place)
{
    for (; parse->lines_counted < place; parse->lines_counted++)
        parse->line += parse->text->content.data[parse->lines_counted] == '\n';
    return parse->line + 1;
}

/* Unless `place` is SIZE_MAX, its line completes the cause. */
static tbt_status add_damage(struct parse *parse, struct record loss, const char *cause,
                             size_t place)
{
    /* A place in recoded text is not one in the file. */
    if (parse->text->recoded.length)
        loss.loss.offset = loss.loss.length = ABSENT;
    struct xml_damage damage = {.loss = loss};
    if (place == SIZE_MAX)
        (void)snprintf(damage.cause, sizeof damage.cause, "%s", cause);
    else
        (void)snprintf(damage.cause, sizeof damage.cause, "%s line %zu", cause,
                       line_at(parse, place));
    if (!ARRAY_PUSH(&parse->findings->damage, damage))
        return session_out_of_memory(parse->session);
    return TBT_OK;
}

static tbt_status report_cut(struct parse *parse)
{
    const struct xml_text *text = parse->text;
    struct record loss = loss_found(text->padding ? LOSS_ZEROED : LOSS_TRUNCATED, parse->whole,
                                    text->content.length + text->padding - parse->whole);
    if (text->content.length == 0)
        return add_damage(parse, loss,
                          text->padding ? "the file holds only NUL bytes" : "the file is empty",
                          SIZE_MAX);
    return add_damage(parse, loss,
                      text->padding ? "the XML gives way to NUL bytes in" : "the XML is cut off in",
                      text->content.length - 1);
}

static tbt_status report_tail(struct parse *parse)
{
    const struct xml_text *text = parse->text;
    bool has_text = parse->stuck || parse->stuck_at < text->content.length;
    if (!has_text && text->padding == 0)
        return TBT_OK;
    size_t start = has_text ? parse->whole : text->content.length;
    struct record loss =
        loss_found(LOSS_STRAY, start, text->content.length + text->padding - start);
    loss.loss.samples = has_text ? ABSENT : 0;
    loss.loss.repaired = !has_text;
    return add_damage(parse, loss,
                      has_text ? "something else follows the XML, which ends in"
                               : "NUL bytes follow the XML, which ends in",
                      parse->whole);
}

/* Reports the damage that stopped the last attempt, and makes further ones up to the end. */
static tbt_status get_past_damage(struct parse *parse)
{
    struct bytes content = parse->text->content;
    while (!parse->root_closed) {
        struct bytes rest = bytes_after(content, parse->stuck_at);
        if (!words_contain(rest, ">"))
            return report_cut(parse);
        size_t place = MAX(parse->stuck_at, parse->from + 1);
        if (parse->findings->damage.count == MOST_PLACES)
            place = content.length;
        const struct xml_foothold *hold = find_foothold(parse, &place);
        TRY(add_damage(parse, loss_found(LOSS_CORRUPT, parse->whole, place - parse->whole),
                       "the XML is not well-formed in", parse->stuck_at));
        if (!hold)
            return TBT_OK;
        TRY(attempt(parse, place, hold->ancestors));
    }
    return report_tail(parse);
}

static tbt_status start_without_root(struct parse *parse, size_t other_root)
{
    struct bytes content = parse->text->content;
    /* What follows a declaration was a root: this dialect's, if its entries are there. */
    bool is_declared =
        other_root != SIZE_MAX && bytes_end_with(xml_trim(bytes_head(content, other_root)), "?>");
    size_t place = is_declared && !xml_starts_tag(bytes_after(content, other_root),
                                                  parse->dialect->footholds->name)
                       ? other_root + 1
                       : 0;
    const struct xml_foothold *hold = find_foothold(parse, &place);
    if (other_root != SIZE_MAX && (!hold || (is_declared && !hold->name)))
        return session_fail(parse->session, TBT_UNUSABLE,
                            "%s: its root element, in line %zu, is not <%s>; is it another format?",
                            parse->name, line_at(parse, other_root), parse->dialect->root);
    if (!hold)
        return report_cut(parse);
    TRY(add_damage(parse, loss_found(LOSS_CORRUPT, 0, place),
                   "the start of the XML is destroyed, up to", place));
    TRY(attempt(parse, place, hold->ancestors));
    return get_past_damage(parse);
}

static tbt_status parse_all(struct parse *parse)
{
    struct bytes content = parse->text->content;
    size_t root = xml_find_root(content);
    struct bytes prolog = bytes_head(content, root);
    if (words_contain(prolog, "<!ENTITY"))
        return session_fail(parse->session, TBT_UNUSABLE,
                            "%s: its DOCTYPE declares entities, which no profiler writes and which "
                            "are never expanded; write their values out and remove the DOCTYPE",
                            parse->name);
    struct bytes rest = bytes_after(content, root);
    if (xml_starts_tag(rest, parse->dialect->root)) {
        TRY(attempt(parse, root, ""));
        return get_past_damage(parse);
    }
    bool is_cut = !words_contain(rest, ">");
    return start_without_root(parse, is_cut ? SIZE_MAX : root);
}

tbt_status xml_parse(tbt_session *session, const char *name, const struct xml_text *text,
                     const struct xml_dialect *dialect, void *context,
                     struct xml_findings *findings)
{
    struct parse parse = {
        .session = session,
        .name = name,
        .text = text,
        .dialect = dialect,
        .context = context,
        .findings = findings,
    };
    tbt_status status = parse_all(&parse);
    buffer_release(&parse.characters);
    return status;
}
