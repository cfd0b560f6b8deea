#include "format/parquet/held.h"

#include "expr/variant_reading.h"
#include "format/parquet/variant_calls.h"
#include "format/parquet/variant_group.h"
#include "variant/shredded.h"

static void note_access(Holder *holder, VariantAccess access) { holder->access = MAX(holder->access, access); }

/* Above a Variant */

Status stored_type(Arena *arena, const Type *type, const SchemaNode *parent, Origin origin, const Type **out) {
    *out = type;
    const SchemaNode *node = origin.kind == ORIGIN_STORED ? &parent->children[origin.index] : NULL;
    if (!node || node->logical == node->type) return STATUS_OK;
    *out = node->type;
    if (schema_is_variant(node)) return STATUS_OK;
    Type stored = *type;
    Field *fields;
    TRY(ARENA_COPY(arena, type->fields, type->field_count, &fields));
    for (uint32_t i = 0; i < type->field_count; i++) {
        TRY(stored_type(arena, fields[i].type, node, origin_child(&origin, i), &fields[i].type));
        stored.depth = MAX(stored.depth, fields[i].type->depth + 1);
    }
    stored.fields = fields;
    return ARENA_COPY(arena, &stored, 1, out);
}

static Status check_variants(const SchemaNode *node, Error *error) {
    if (schema_is_variant(node)) return variant_group_check(node, error);
    for (uint32_t i = 0; node->logical != node->type && i < node->type->field_count; i++)
        TRY(check_variants(&node->children[i], error));
    return STATUS_OK;
}

static Status rebuild(Holder *holder, const Held *held, const Expr **out) {
    bool is_whole = !held->metadata || schema_is_variant(held->node);
    note_access(holder, is_whole ? ACCESS_FULL : ACCESS_RESIDUAL);
    Rebuilding rebuilding = {held->node, held->type, held->is_field, holder->rows_rebuilt};
    return call_rebuild(holder->context->arena, &rebuilding, held->stored, held->metadata, out);
}

Status held_rebuild(Holder *holder, const Held *held, const Expr **out) {
    TRY(check_variants(held->node, holder->context->error));
    return rebuild(holder, held, out);
}

static Status hold(Holder *holder, const Type *type, const SchemaNode *parent, Origin origin, const Expr *stored,
                   Held *out) {
    *out = (Held){.type = type, .plain = stored};
    if (type_equal(type, stored->type)) return STATUS_OK;
    Held held = {.type = type, .stored = stored, .node = &parent->children[origin.index], .origin = origin};
    if (type->id == TYPE_VARIANT) {
        TRY(variant_group_check(held.node, holder->context->error));
        note_access(holder, ACCESS_LEAF);
        TRY(expr_new_field(holder->context->arena, stored, wrapper_fields(stored->type).metadata, &held.metadata));
        if (!holder->projects_variants) return rebuild(holder, &held, &out->plain);
    }
    *out = held;
    return STATUS_OK;
}

Status held_column(Holder *holder, const Type *type, Origin origin, const Expr *stored, Held *out) {
    return hold(holder, type, &holder->context->file->schema->root, origin, stored, out);
}

Status held_child(Holder *holder, const Held *parent, uint32_t index, const Expr *stored, Held *out) {
    const Type *type = parent->type->fields[index].type;
    if (!parent->metadata) return hold(holder, type, parent->node, origin_child(&parent->origin, index), stored, out);
    *out = (Held){.type = type, .stored = stored, .node = parent->node->children, .metadata = parent->metadata};
    return STATUS_OK;
}

/* Within one */

/* A wrapper's `typed_value`. */
typedef struct Typed {
    const SchemaNode *node;
    const Expr *expr; /* NULL if there is none */
} Typed;

static Status find_typed(const Holder *holder, const Held *variant, Typed *out) {
    uint32_t index = wrapper_fields(variant->node->type).typed;
    *out = (Typed){0};
    if (index == NO_FIELD) return STATUS_OK;
    out->node = &variant->node->children[index];
    if (!out->node->leaf_count || out->node->type->id == TYPE_NULL) return STATUS_OK;
    return expr_new_field(holder->context->arena, variant->stored, index, &out->expr);
}

static bool is_typed_as(Typed typed, TypeId id) { return typed.expr && typed.expr->type->id == id; }

/* A chunk that cannot be parsed has to be read, so that the reader says why. */
static bool holds_nothing(const ReadContext *context, const SchemaNode *value, bool drops_null) {
    ColumnChunk chunk;
    Error ignored;
    if (footer_chunk(&ignored, context->file, context->group, value, &chunk) != STATUS_OK) return false;
    const StoredStatistics *statistics = &chunk.statistics;
    if (chunk.value_count && statistics->null_count == (int64_t)chunk.value_count) return true;
    return drops_null && encodes_only_null(statistics->min, statistics->max);
}

/* A wrapper's `value`, unless it holds nothing. */
static Status find_value(Holder *holder, const Held *variant, bool drops_null, const Expr **out) {
    uint32_t index = wrapper_fields(variant->node->type).value;
    *out = NULL;
    if (index == NO_FIELD || holds_nothing(holder->context, &variant->node->children[index], drops_null))
        return STATUS_OK;
    note_access(holder, ACCESS_RESIDUAL);
    return expr_new_field(holder->context->arena, variant->stored, index, out);
}

static Status decode_value(Holder *holder, const Held *variant, bool drops_null, const Expr **out) {
    Arena *arena = holder->context->arena;
    TRY(find_value(holder, variant, drops_null, out));
    if (!*out) return STATUS_OK;
    return holder->doubts ? call_doubt(arena, *out, out)
                          : call_decode(arena, variant->node, variant->metadata, *out, out);
}

static uint32_t find_key(const Type *object, Str key) {
    for (uint32_t i = 0; i < object->field_count; i++)
        if (str_equal(object->fields[i].name, key)) return i;
    return NO_FIELD;
}

Status held_step(Holder *holder, const Held *variant, const Expr *step, Held *out) {
    Arena *arena = holder->context->arena;
    Held part = {.type = variant->type, .plain = variant->plain, .metadata = variant->metadata};
    if (part.plain) TRY(call_step(arena, step, &part.plain));
    if (variant->stored) {
        VariantStep way = variant_step_of(&step->args[1]->constant);
        Typed typed;
        const Expr *residual = NULL;
        TRY(find_typed(holder, variant, &typed));
        uint32_t field =
            !way.is_index && is_typed_as(typed, TYPE_STRUCT) ? find_key(typed.expr->type, way.key) : NO_FIELD;
        if (field != NO_FIELD) {
            part.node = &typed.node->children[field];
            part.is_field = true;
            TRY(expr_new_field(arena, typed.expr, field, &part.stored));
        } else if (way.is_index && is_typed_as(typed, TYPE_LIST)) {
            part.node = typed.node->children;
            TRY(call_pick(arena, typed.expr, step->args[1], &part.stored));
        }
        if (!part.stored || holder->doubts) TRY(decode_value(holder, variant, true, &residual));
        if (residual) TRY(call_step(arena, step, &residual));
        TRY(expr_new_coalesce(arena, residual, part.plain, &part.plain));
    }
    *out = part;
    return STATUS_OK;
}

Status held_elements(Holder *holder, const Held *variant, const Expr *elements, Held *out) {
    Arena *arena = holder->context->arena;
    Held list = {.type = elements->type, .plain = variant->plain, .metadata = variant->metadata};
    if (variant->stored) {
        Typed typed;
        const Expr *residual;
        TRY(find_typed(holder, variant, &typed));
        list.node = typed.node;
        list.stored = is_typed_as(typed, TYPE_LIST) ? typed.expr : NULL;
        TRY(decode_value(holder, variant, true, &residual));
        TRY(expr_new_coalesce(arena, residual, list.plain, &list.plain));
    }
    if (list.plain) TRY(expr_with_first(arena, elements, list.plain, &list.plain));
    *out = list;
    return STATUS_OK;
}

/* A wrapper that is there, and is no field, holds the Variant null when it holds nothing else. */
static Status null_unless_absent(Arena *arena, const Expr *wrapper, const Expr **out) {
    const Expr *args[3];
    TRY(expr_new_presence(arena, wrapper, &args[0]));
    TRY(expr_new_variant_null(arena, &args[1]));
    TRY(expr_new_constant(arena, value_null(args[1]->type), &args[2]));
    return expr_new(arena, &(Expr){.kind = EXPR_CASE, .type = args[1]->type, .args = args, .arg_count = 3}, out);
}

Status held_halves(Holder *holder, const Held *variant, bool drops_null, Halves *out) {
    Arena *arena = holder->context->arena;
    *out = (Halves){.rest = variant->plain};
    if (!variant->stored) return STATUS_OK;
    Typed typed;
    const Expr *rest, *null = NULL;
    TRY(find_typed(holder, variant, &typed));
    bool is_document = schema_is_variant(variant->node) && !(typed.expr && drops_null);
    if (is_document || (typed.expr && type_is_nested(typed.expr->type))) {
        TRY(rebuild(holder, variant, &rest));
    } else {
        out->typed = typed.expr;
        TRY(find_value(holder, variant, drops_null, &rest));
        if (typed.expr && rest && !holder->doubts) TRY(call_alone(arena, variant->node, rest, &out->typed));
        TRY(decode_value(holder, variant, drops_null, &rest));
        if (!drops_null && !variant->is_field) TRY(null_unless_absent(arena, variant->stored, &null));
        TRY(expr_new_coalesce(arena, rest, null, &rest));
    }
    return expr_new_coalesce(arena, rest, variant->plain, &out->rest);
}

static Status add_presence(Arena *arena, const Expr *value, const Expr **presence) {
    if (!value) return STATUS_OK;
    TRY(expr_new_presence(arena, value, &value));
    return expr_new_coalesce(arena, *presence, value, presence);
}

Status held_presence(Holder *holder, const Held *held, const Expr **out) {
    Arena *arena = holder->context->arena;
    Typed typed = {.expr = held->stored};
    const Expr *value = NULL;
    if (held->is_field) {
        TRY(find_typed(holder, held, &typed));
        TRY(find_value(holder, held, false, &value));
    }
    *out = NULL;
    TRY(add_presence(arena, typed.expr, out));
    TRY(add_presence(arena, value, out));
    return add_presence(arena, held->plain, out);
}
