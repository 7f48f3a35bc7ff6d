/* The tree of values behind summaries, `info` and `top`. */
#include "libtrace/base/report.h"

#include <inttypes.h>
#include <math.h>

#include "libtrace/base/escape.h"

struct tbt_report {
    tbt_report_type type;
    bool failed;
    const char *key;
    tbt_report *root;
    uint64_t integer; /* for a real that is a negative integer, its magnitude */
    double real;
    char *text;
    ARRAY(tbt_report *) members;
};

tbt_report *report_new(void)
{
    tbt_report *root = calloc(1, sizeof *root);
    if (root)
        *root = (tbt_report){.type = TBT_REPORT_OBJECT, .root = root};
    return root;
}

void tbt_report_free(tbt_report *report)
{
    if (!report)
        return;
    ARRAY_EACH(member, &report->members)
        tbt_report_free(*member);
    free(report->members.items);
    free(report->text);
    free(report);
}

bool report_failed(const tbt_report *root)
{
    return !root || root->failed;
}

static tbt_report *find_member(const tbt_report *object, const char *key)
{
    if (!key || tbt_report_type_of(object) != TBT_REPORT_OBJECT)
        return NULL;
    ARRAY_EACH(member, &object->members) {
        if (strcmp((*member)->key, key) == 0)
            return *member;
    }
    return NULL;
}

static tbt_report *set_member(tbt_report *parent, const char *key, tbt_report_type type)
{
    if (!parent)
        return NULL;
    tbt_report *member = find_member(parent, key);
    if (!member) {
        member = ARRAY_RESERVE(&parent->members, 1) ? malloc(sizeof *member) : NULL;
        if (!member) {
            parent->root->failed = true;
            return NULL;
        }
        *member = (tbt_report){.key = key, .root = parent->root};
        parent->members.items[parent->members.count++] = member;
    }
    member->type = type;
    return member;
}

tbt_report *report_object(tbt_report *parent, const char *key)
{
    return set_member(parent, key, TBT_REPORT_OBJECT);
}

tbt_report *report_list(tbt_report *parent, const char *key)
{
    return set_member(parent, key, TBT_REPORT_LIST);
}

void report_null(tbt_report *parent, const char *key)
{
    set_member(parent, key, TBT_REPORT_NULL);
}

void report_boolean(tbt_report *parent, const char *key, bool value)
{
    tbt_report *member = set_member(parent, key, TBT_REPORT_BOOLEAN);
    if (member)
        member->integer = value;
}

void report_integer(tbt_report *parent, const char *key, uint64_t value)
{
    tbt_report *member = set_member(parent, key, TBT_REPORT_INTEGER);
    if (member)
        member->integer = value;
}

void report_increase(tbt_report *parent, const char *key, uint64_t amount)
{
    report_integer(parent, key, tbt_report_integer(find_member(parent, key)) + amount);
}

void report_if_known(tbt_report *parent, const char *key, uint64_t value)
{
    if (value == UINT64_MAX)
        report_null(parent, key);
    else
        report_integer(parent, key, value);
}

void report_real(tbt_report *parent, const char *key, double value)
{
    tbt_report *member =
        set_member(parent, key, isfinite(value) ? TBT_REPORT_REAL : TBT_REPORT_NULL);
    if (member) {
        member->real = value;
        member->integer = 0;
    }
}

void report_negative(tbt_report *parent, const char *key, uint64_t magnitude)
{
    tbt_report *member = set_member(parent, key, TBT_REPORT_REAL);
    if (member) {
        member->real = -(double)magnitude;
        member->integer = magnitude;
    }
}

void report_text(tbt_report *parent, const char *key, const char *text)
{
    tbt_report *member = set_member(parent, key, TBT_REPORT_NULL);
    if (!member || !text || !*text)
        return;
    free(member->text);
    member->text = strdup(text);
    if (member->text)
        member->type = TBT_REPORT_TEXT;
    else
        member->root->failed = true;
}

tbt_report_type tbt_report_type_of(const tbt_report *report)
{
    return report ? report->type : TBT_REPORT_NULL;
}

size_t tbt_report_count(const tbt_report *report)
{
    return report ? report->members.count : 0;
}

const tbt_report *tbt_report_at(const tbt_report *report, size_t index)
{
    return index < tbt_report_count(report) ? report->members.items[index] : NULL;
}

const tbt_report *tbt_report_get(const tbt_report *object, const char *key)
{
    return find_member(object, key);
}

const char *tbt_report_key(const tbt_report *member)
{
    return member ? member->key : NULL;
}

uint64_t tbt_report_integer(const tbt_report *report)
{
    tbt_report_type type = tbt_report_type_of(report);
    return type == TBT_REPORT_INTEGER || type == TBT_REPORT_BOOLEAN ? report->integer : 0;
}

double tbt_report_real(const tbt_report *report)
{
    return tbt_report_type_of(report) == TBT_REPORT_REAL ? report->real
                                                         : (double)tbt_report_integer(report);
}

const char *tbt_report_text(const tbt_report *report)
{
    return tbt_report_type_of(report) == TBT_REPORT_TEXT ? report->text : NULL;
}

/* printf follows the program's locale, which may have a decimal comma. */
static void put_real(struct buffer *out, double value)
{
    size_t start = out->length;
    buffer_printf(out, "%.10g", value);
    for (size_t i = start; i < out->length; i++) {
        if (out->data[i] == ',')
            out->data[i] = '.';
    }
}

static void put_json(struct buffer *out, const tbt_report *report)
{
    tbt_report_type type = tbt_report_type_of(report);
    switch (type) {
    case TBT_REPORT_NULL:
        buffer_put_text(out, "null");
        break;
    case TBT_REPORT_BOOLEAN:
        buffer_put_text(out, report->integer ? "true" : "false");
        break;
    case TBT_REPORT_INTEGER:
        buffer_put_decimal(out, report->integer);
        break;
    case TBT_REPORT_REAL:
        if (report->integer)
            buffer_printf(out, "-%" PRIu64, report->integer);
        else
            put_real(out, report->real);
        break;
    case TBT_REPORT_TEXT:
        escape_json(out, bytes_of_text(report->text));
        break;
    case TBT_REPORT_LIST:
    case TBT_REPORT_OBJECT:
        buffer_put_text(out, type == TBT_REPORT_LIST ? "[" : "{");
        ARRAY_EACH(member, &report->members) {
            if (member != report->members.items)
                buffer_put_text(out, ", ");
            if (type == TBT_REPORT_OBJECT)
                buffer_printf(out, "\"%s\": ", (*member)->key);
            put_json(out, *member);
        }
        buffer_put_text(out, type == TBT_REPORT_LIST ? "]" : "}");
        break;
    }
}

char *tbt_report_json(const tbt_report *report)
{
    struct buffer out = {0};
    put_json(&out, report);
    buffer_put_u8(&out, 0);
    if (out.failed)
        buffer_release(&out);
    return (char *)out.data;
}
