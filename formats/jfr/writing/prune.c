/* Follows keys with a list, since constants may form long chains and circles. */
#include "formats/jfr/writing/prune.h"

#include "libtrace/model/label.h"

/* Keys that no recorder reaches, for what stand-ins refer to. */
#define UNKNOWN_KEY UINT64_C(0x7ffffffffffffff0)
#define UNKNOWN_DESCRIPTOR_KEY (UNKNOWN_KEY + 1)

void jfr_pruner_release(struct jfr_pruner *pruner)
{
    strings_release(&pruner->stand_ins);
    ARRAY_RELEASE(&pruner->waiting);
}

static bool is_part_of_a_name(const struct jfr_type *type)
{
    struct bytes name = bytes_of_text(type->name);
    return bytes_end_with(name, ".types.Method") || bytes_end_with(name, ".types.Symbol") ||
           strcmp(type->name, "java.lang.Class") == 0;
}

static bool is_descriptor(const struct jfr_field *field)
{
    return strcmp(field->name, "descriptor") == 0;
}

/* False if the type has a field that zeros cannot fill. */
static bool put_stand_in(struct buffer *out, const struct jfr_field *origin)
{
    for (size_t i = 0; i < origin->type->field_count; i++) {
        const struct jfr_field *field = &origin->type->fields[i];
        if (field->is_array || (field->form > JFR_FORM_BYTE && field->form != JFR_FORM_STRING))
            return false;
        if (field->form == JFR_FORM_STRING)
            jfr_put_string(out, bytes_of_text(is_descriptor(origin) || is_descriptor(field)
                                                  ? "(L" UNKNOWN_LABEL ";)V"
                                                  : UNKNOWN_LABEL));
        else if (field->form == JFR_FORM_KEY && is_part_of_a_name(field->type))
            jfr_put_integer(out, is_descriptor(field) ? UNKNOWN_DESCRIPTOR_KEY : UNKNOWN_KEY);
        else
            buffer_put_u8(out, 0);
    }
    return out->length > 0;
}

static struct jfr_constant *supply(struct jfr_pruner *pruner, const struct jfr_field *field,
                                   uint64_t key)
{
    struct jfr_pools *pools = pruner->pools;
    struct buffer value = {0};
    if (put_stand_in(&value, field)) {
        uint32_t kept = strings_intern(&pruner->stand_ins, buffer_bytes(&value));
        struct jfr_constant constant = {
            .type = field->type, .key = key, .value = strings_bytes(&pruner->stand_ins, kept)};
        if (kept && ARRAY_PUSH(&pools->constants, constant))
            jfr_pools_index(pools, pools->constants.count - 1);
        else
            pools->failed = true;
    }
    pools->failed |= value.failed;
    buffer_release(&value);
    return jfr_constant_of(pools, field->type, key);
}

static void visit(void *context, const struct jfr_field *field, uint64_t key)
{
    struct jfr_pruner *pruner = context;
    struct jfr_pools *pools = pruner->pools;
    struct jfr_constant *constant =
        jfr_constant_of(pools, field ? field->type : pruner->schema->string_type, key);
    if (!constant && pruner->supplies_names && key && field && is_part_of_a_name(field->type))
        constant = supply(pruner, field, key);
    if (!constant || constant->memo)
        return;
    constant->memo = 1;
    pools->failed |= !ARRAY_PUSH(&pruner->waiting, (size_t)(constant - pools->constants.items));
}

void jfr_pruner_follow(struct jfr_pruner *pruner, const struct jfr_type *type, struct cursor value)
{
    struct jfr_visitor visitor = {visit, pruner};
    jfr_walk_value(&value, type, &visitor);
    while (pruner->waiting.count) {
        struct jfr_constant constant =
            pruner->pools->constants.items[pruner->waiting.items[--pruner->waiting.count]];
        value = cursor_over(constant.value, ORDER_BIG);
        jfr_walk_value(&value, constant.type, &visitor);
    }
}
