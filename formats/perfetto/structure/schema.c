/* One table serves both the check of a packet and the search for its references. */
#include "formats/perfetto/structure/schema.h"

enum {
    RULED_FIELDS = 64,
    DEEPEST = 100, /* what is nested further is taken as it is */
    /* In ChromeTrackEvent, which extends TrackEvent. */
    EXTENSION_MEMORY_PRESSURE = 1003,
};

/* What a field is. The numbers below these are the tables that a field refers to. */
enum rule {
    RULE_NUMBER = 32,
    IS_PLAIN, /* a message of which no more is known */
    IS_LIST,  /* one in which every nested field is such */
    IS_EVENT,
    IS_LEGACY,
    IS_ANNOTATION,
    IS_LOCATED_BY_1, /* by a source location in that field */
    IS_LOCATED_BY_2,
    IS_LOG_MESSAGE,
    IS_HISTOGRAM,
    IS_MOJO,
    IS_SCHEDULER,
    IS_IMPL_FRAME,
    IS_FRAME_OBSERVER,
    IS_FRAME_SOURCE,
    IS_FRAME_ARGUMENTS,
    IS_BUNDLE,
    IS_DESCRIPTOR,
    IS_PERF_SAMPLE,
    IS_STACK_IN_1,
    IS_HEAP_PROFILE,
    IS_HEAP_DUMP,
    IS_STACK,
    IS_FRAME,
    IS_MAPPING,
    IS_RAW_LOCATION,
    RULE_END,
};

#define OF(message) [(message)-IS_PLAIN]

static const uint8_t rules[RULE_END - IS_PLAIN][RULED_FIELDS] = {
    OF(IS_EVENT) = {[EVENT_CATEGORY_IDS] = TABLE_CATEGORIES,
                    [EVENT_ANNOTATION] = IS_ANNOTATION,
                    [5] = IS_LOCATED_BY_1,
                    [EVENT_LEGACY] = IS_LEGACY,
                    [EVENT_TYPE] = RULE_NUMBER,
                    [EVENT_NAME_ID] = TABLE_EVENT_NAMES,
                    [EVENT_TRACK] = RULE_NUMBER,
                    [21] = IS_LOG_MESSAGE,
                    [24] = IS_SCHEDULER,
                    [28] = IS_HISTOGRAM,
                    [34] = TABLE_SOURCE_LOCATIONS,
                    [35] = IS_LOCATED_BY_2,
                    [38] = IS_MOJO,
                    [56] = TABLE_STACKS},
    OF(IS_LEGACY) = {[LEGACY_NAME_ID] = TABLE_EVENT_NAMES, [LEGACY_PHASE] = RULE_NUMBER},
    OF(IS_ANNOTATION) = {[ANNOTATION_NAME_ID] = TABLE_ARGUMENT_NAMES,
                         [ANNOTATION_MEMBER] = IS_ANNOTATION,
                         [ANNOTATION_ELEMENT] = IS_ANNOTATION,
                         [ANNOTATION_TYPE_NAME_ID] = TABLE_TYPE_NAMES,
                         [ANNOTATION_STRING_ID] = TABLE_ARGUMENT_STRINGS},
    OF(IS_LOCATED_BY_1) = {[1] = TABLE_SOURCE_LOCATIONS},
    OF(IS_LOCATED_BY_2) = {[2] = TABLE_SOURCE_LOCATIONS},
    OF(IS_LOG_MESSAGE) = {[1] = TABLE_SOURCE_LOCATIONS, [2] = TABLE_LOG_TEXTS},
    OF(IS_HISTOGRAM) = {[4] = TABLE_HISTOGRAM_NAMES},
    OF(IS_MOJO) = {[4] = TABLE_RAW_LOCATIONS},
    OF(IS_SCHEDULER) = {[14] = IS_IMPL_FRAME, [15] = IS_FRAME_OBSERVER, [16] = IS_FRAME_SOURCE},
    OF(IS_IMPL_FRAME) = {[4] = IS_FRAME_ARGUMENTS, [5] = IS_FRAME_ARGUMENTS},
    OF(IS_FRAME_OBSERVER) = {[2] = IS_FRAME_ARGUMENTS},
    OF(IS_FRAME_SOURCE) = {[4] = IS_FRAME_ARGUMENTS},
    OF(IS_FRAME_ARGUMENTS) = {[9] = TABLE_SOURCE_LOCATIONS},
    OF(IS_BUNDLE) =
        {[BUNDLE_CPU] = RULE_NUMBER, [BUNDLE_EVENT] = IS_LIST, [BUNDLE_COMPACT] = IS_PLAIN},
    OF(IS_DESCRIPTOR) = {[TRACK_UUID] = RULE_NUMBER,
                         [TRACK_PROCESS] = IS_PLAIN,
                         [TRACK_THREAD] = IS_PLAIN,
                         [TRACK_PARENT] = RULE_NUMBER,
                         [TRACK_COUNTER] = IS_PLAIN},
    OF(IS_PERF_SAMPLE) = {[PERF_SAMPLE_STACK_FIELD] = TABLE_STACKS},
    OF(IS_STACK_IN_1) = {[1] = TABLE_STACKS},
    OF(IS_HEAP_PROFILE) = {[5] = IS_HEAP_DUMP},
    OF(IS_HEAP_DUMP) = {[2] = IS_STACK_IN_1},
    OF(IS_STACK) = {[STACK_FRAMES] = TABLE_FRAMES},
    OF(IS_FRAME) =
        {[STACK_FRAME_NAME] = TABLE_FUNCTION_NAMES, [STACK_FRAME_MAPPING] = TABLE_MAPPINGS},
    OF(IS_MAPPING) = {[MAPPED_BUILD_ID] = TABLE_BUILD_IDS, [MAPPED_PATH] = TABLE_PATHS},
    OF(IS_RAW_LOCATION) = {[2] = TABLE_MAPPINGS},
};

static inline unsigned rule_of(enum rule message, const struct wire_field *field)
{
    if (message == IS_LIST)
        return field->is_nested ? IS_PLAIN : 0;
    if (field->number < RULED_FIELDS)
        return rules[message - IS_PLAIN][field->number];
    return message == IS_EVENT && field->number == EXTENSION_MEMORY_PRESSURE && field->is_nested
               ? IS_LOCATED_BY_2
               : 0;
}

/* 0 for a payload that is no message. */
static enum rule rule_of_payload(unsigned packet_field)
{
    switch (packet_field) {
    case PACKET_TRACK_EVENT:
        return IS_EVENT;
    case PACKET_FTRACE:
        return IS_BUNDLE;
    case PACKET_DESCRIPTOR:
        return IS_DESCRIPTOR;
    case PACKET_PERF_SAMPLE:
        return IS_PERF_SAMPLE;
    case PACKET_CHROME_SAMPLES:
        return IS_STACK_IN_1;
    case PACKET_HEAP_PROFILE:
        return IS_HEAP_PROFILE;
    case PACKET_INTERNED:
    case PACKET_DEFAULTS:
    case PACKET_SNAPSHOT:
    case PACKET_PROCESS_TREE:
    case PACKET_FRAME_TIMELINE:
        return IS_LIST;
    case PACKET_SYNC_MARKER:
    case PACKET_ZLIB:
    case PACKET_ZSTD:
        return 0;
    default:
        return IS_PLAIN;
    }
}

static bool is_sound(enum rule message, struct bytes bytes, unsigned depth)
{
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    for (struct wire_field field; wire_take(&cursor, &field);) {
        unsigned rule = rule_of(message, &field);
        if (rule < RULE_NUMBER)
            continue;
        if (field.type != (rule == RULE_NUMBER ? WIRE_VARINT : WIRE_NESTED) ||
            (field.is_nested && depth < DEEPEST && !is_sound(rule, field.bytes, depth + 1)))
            return false;
    }
    return !cursor.failed;
}

bool payload_is_sound(unsigned packet_field, struct bytes payload)
{
    enum rule rule = rule_of_payload(packet_field);
    return !rule || is_sound(rule, payload, 0);
}

bool table_is_followed(unsigned table)
{
    return (table >= TABLE_CATEGORIES && table <= TABLE_STACKS) || table == TABLE_BUILD_IDS ||
           table == TABLE_PATHS || table == TABLE_MAPPINGS || table == TABLE_LOG_TEXTS ||
           table == TABLE_HISTOGRAM_NAMES ||
           (table >= TABLE_TYPE_NAMES && table <= TABLE_ARGUMENT_STRINGS);
}

static void visit(enum rule message, struct bytes bytes, struct reference_visitor visitor,
                  unsigned depth)
{
    WIRE_EACH(field, bytes) {
        unsigned rule = rule_of(message, field);
        if (rule > IS_LIST && depth < DEEPEST)
            visit(rule, field->bytes, visitor, depth + 1);
        for (uint64_t id; rule && rule < RULE_NUMBER && wire_take_value(field, &id);)
            visitor.visit(visitor.context, rule, id, message == IS_ANNOTATION);
    }
}

void payload_visit_references(unsigned packet_field, struct bytes payload,
                              struct reference_visitor visitor)
{
    enum rule rule = rule_of_payload(packet_field);
    if (rule > IS_LIST)
        visit(rule, payload, visitor, 0);
}

void entry_visit_references(enum interned_table table, struct bytes entry,
                            struct reference_visitor visitor)
{
    enum rule rule = table == TABLE_STACKS          ? IS_STACK
                     : table == TABLE_FRAMES        ? IS_FRAME
                     : table == TABLE_MAPPINGS      ? IS_MAPPING
                     : table == TABLE_RAW_LOCATIONS ? IS_RAW_LOCATION
                                                    : IS_PLAIN;
    if (rule != IS_PLAIN)
        visit(rule, entry, visitor, 0);
}
