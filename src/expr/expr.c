#include "expr/expr.h"

#include "base/hash.h"
#include "base/index.h"
#include "expr/item_set.h"

#define INDEXED_MIN_NODES 256

/* What tells two nodes of one kind apart, beside their types and arguments. */
static uint64_t detail_of(const Expr *expr) {
    switch (expr->kind) {
    case EXPR_COLUMN: return expr->column.id;
    case EXPR_CONSTANT: return value_hash(&expr->constant);
    case EXPR_CALL: return (uintptr_t)expr->call.function;
    case EXPR_CAST: return expr->cast_mode;
    case EXPR_FIELD: return expr->field_index;
    case EXPR_COMPARE: return expr->compare_op;
    case EXPR_IN_SET: return expr->item_set->hash;
    case EXPR_ELEMENT: return expr->element.id;
    case EXPR_LAMBDA:
        return (uint64_t)expr->lambda.first_capture << 32 | expr->lambda.parameter_count << 8 | expr->lambda.op;
    default: return 0;
    }
}

static bool node_can_fail(const Expr *expr) {
    if (expr->kind == EXPR_CALL) return !(expr->call.flags & FUNCTION_CANNOT_FAIL);
    return expr->kind == EXPR_CAST && expr->cast_mode == CAST_OR_FAIL &&
           !(cast_flags(expr->cast_zone, expr->args[0]->type, expr->type) & FUNCTION_CANNOT_FAIL);
}

Status expr_new(Arena *arena, const Expr *shape, const Expr **out) {
    Expr expr = *shape;
    if (expr.kind == EXPR_IN) TRY(item_set_new(arena, shape, &expr.item_set));
    if (expr.kind == EXPR_IN && expr.item_set) {
        expr.kind = EXPR_IN_SET;
        expr.arg_count = 1;
    }
    TRY(ARENA_COPY(arena, shape->args, expr.arg_count, &expr.args));
    expr.can_fail = node_can_fail(&expr);
    expr.is_volatile = expr.kind == EXPR_CALL && (expr.call.flags & FUNCTION_VOLATILE);
    expr.has_elements = expr.kind == EXPR_ELEMENT;
    expr.has_columns = expr.kind == EXPR_COLUMN || expr.has_elements;
    expr.depth = 1;
    expr.hash = hash_combine(hash_word(expr.kind << 8 | expr.type->id), detail_of(&expr));
    uint64_t node_count = 1;
    for (uint32_t i = 0; i < expr.arg_count + (expr.kind == EXPR_LAMBDA); i++) {
        bool is_body = i == expr.arg_count;
        const Expr *arg = is_body ? expr.lambda.body : expr.args[i];
        expr.can_fail |= arg->can_fail && expr.kind != EXPR_LENIENT;
        expr.is_volatile |= arg->is_volatile;
        expr.has_columns |= arg->has_columns && !is_body;
        expr.has_elements |= arg->has_elements;
        expr.depth = MAX(expr.depth, arg->depth + 1);
        expr.hash = hash_combine(hash_word(expr.hash), arg->hash);
        node_count += arg->node_count;
    }
    expr.node_count = (uint32_t)MIN(node_count, UINT32_MAX);
    return ARENA_COPY(arena, &expr, 1, out);
}

Status expr_new_column(Arena *arena, const Column *column, const Expr **out) {
    return expr_new(arena, &(Expr){.kind = EXPR_COLUMN, .type = column->type, .column = *column}, out);
}

Status expr_new_constant(Arena *arena, Value value, const Expr **out) {
    return expr_new(arena, &(Expr){.kind = EXPR_CONSTANT, .type = value.type, .constant = value}, out);
}

Status expr_new_cast(Arena *arena, const Expr *operand, const Type *to, CastMode mode, const Expr **out) {
    *out = operand;
    if (type_equal(operand->type, to)) return STATUS_OK;
    Expr cast = {.kind = EXPR_CAST, .type = to, .span = operand->span, .args = &operand, .arg_count = 1};
    cast.cast_mode = mode;
    return expr_new(arena, &cast, out);
}

Status expr_new_compare(Arena *arena, CompareOp op, const Expr *left, const Expr *right, const Expr **out) {
    const Expr *sides[] = {left, right};
    Expr compare = {.kind = EXPR_COMPARE, .type = type_of(TYPE_BOOLEAN), .args = sides, .arg_count = 2};
    compare.compare_op = op;
    return expr_new(arena, &compare, out);
}

Status expr_new_field(Arena *arena, const Expr *parent, uint32_t index, const Expr **out) {
    Expr field = {.kind = EXPR_FIELD, .type = parent->type->fields[index].type, .args = &parent, .arg_count = 1};
    field.field_index = index;
    return expr_new(arena, &field, out);
}

Status expr_new_coalesce(Arena *arena, const Expr *first, const Expr *second, const Expr **out) {
    const Expr *args[] = {first, second};
    *out = first ? first : second;
    if (!first || !second) return STATUS_OK;
    return expr_new(arena, &(Expr){.kind = EXPR_COALESCE, .type = first->type, .args = args, .arg_count = 2}, out);
}

Status expr_with_first(Arena *arena, const Expr *expr, const Expr *first, const Expr **out) {
    Expr shape = *expr;
    const Expr **args;
    TRY(ARENA_COPY(arena, expr->args, expr->arg_count, &args));
    args[0] = first;
    shape.args = args;
    return expr_new(arena, &shape, out);
}

Status expr_new_junction(Arena *arena, ExprKind kind, const Expr *const *terms, uint32_t count, const Expr **out) {
    if (count == 0) return expr_new_constant(arena, value_boolean(kind == EXPR_AND), out);
    if (count > 1)
        return expr_new(arena, &(Expr){.kind = kind, .type = terms[0]->type, .args = terms, .arg_count = count}, out);
    *out = terms[0];
    return STATUS_OK;
}

Status expr_new_bits(Arena *arena, const Expr *const *conditions, uint32_t count, const Expr **out) {
    assert(count <= 64);
    return expr_new(
        arena, &(Expr){.kind = EXPR_BITS, .type = type_of(TYPE_UBIGINT), .args = conditions, .arg_count = count}, out);
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a == b) return true;
    if (a->hash != b->hash || a->kind != b->kind || a->arg_count != b->arg_count || !type_equal(a->type, b->type))
        return false;
    if (a->kind == EXPR_CONSTANT) return value_identical(&a->constant, &b->constant);
    if (detail_of(a) != detail_of(b)) return false;
    if (a->kind == EXPR_IN_SET && !item_set_equal(a->item_set, b->item_set)) return false;
    for (uint32_t i = 0; i < a->arg_count; i++)
        if (!expr_equal(a->args[i], b->args[i])) return false;
    return a->kind != EXPR_LAMBDA || expr_equal(a->lambda.body, b->lambda.body);
}

Status expr_split_conjuncts(Arena *arena, const Expr *expr, ExprList *conjuncts) {
    if (expr->kind != EXPR_AND) return LIST_PUSH(arena, conjuncts, expr);
    for (uint32_t i = 0; i < expr->arg_count; i++) TRY(expr_split_conjuncts(arena, expr->args[i], conjuncts));
    return STATUS_OK;
}

bool expr_is_leaf(const Expr *expr) {
    while (expr->kind == EXPR_FIELD) expr = expr->args[0];
    return expr->kind == EXPR_COLUMN;
}

uint32_t column_position_if_ascending(const Column *columns, uint32_t count, ColumnId id) {
    uint32_t low = 0;
    for (uint32_t span = count; span > 1; span -= span / 2)
        if (columns[low + span / 2].id <= id) low += span / 2;
    return count && columns[low].id == id ? low : count;
}

uint32_t column_position(const Column *columns, uint32_t count, ColumnId id) {
    uint32_t position = column_position_if_ascending(columns, count, id);
    if (position < count) return position;
    position = 0;
    while (position < count && columns[position].id != id) position++;
    return position;
}

/* The index's positions are the ids of the listed columns. */
static Status collect_by_index(Arena *arena, const Expr *expr, HashIndex *ids, ColumnList *columns) {
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++)
        TRY(collect_by_index(arena, expr->args[i], ids, columns));
    if (expr->kind != EXPR_COLUMN) return STATUS_OK;
    uint64_t hash = hash_word(expr->column.id);
    for (uint32_t cursor = 0, id; (id = hash_index_next(ids, hash, &cursor)) != INDEX_NONE;)
        if (id == expr->column.id) return STATUS_OK;
    TRY(hash_index_add(arena, ids, hash, expr->column.id));
    return LIST_PUSH(arena, columns, expr->column);
}

Status expr_collect_columns(Arena *arena, const Expr *expr, ColumnList *columns) {
    if (expr->node_count >= MAX(INDEXED_MIN_NODES, columns->count)) {
        HashIndex ids = {0};
        for (uint32_t i = 0; i < columns->count; i++)
            TRY(hash_index_add(arena, &ids, hash_word(columns->items[i].id), columns->items[i].id));
        return collect_by_index(arena, expr, &ids, columns);
    }
    if (expr->kind == EXPR_COLUMN && column_position(columns->items, columns->count, expr->column.id) == columns->count)
        return LIST_PUSH(arena, columns, expr->column);
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++)
        TRY(expr_collect_columns(arena, expr->args[i], columns));
    return STATUS_OK;
}

Status expr_rewrite(Arena *arena, const Expr *expr, ExprVisitor *visit, void *context, const Expr **out) {
    const Expr **changed = NULL;
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        const Expr *arg;
        TRY(expr_rewrite(arena, expr->args[i], visit, context, &arg));
        if (arg == expr->args[i]) continue;
        if (!changed) TRY(ARENA_COPY(arena, expr->args, expr->arg_count, &changed));
        changed[i] = arg;
    }
    if (changed) {
        Expr shape = *expr;
        shape.args = changed;
        TRY(expr_new(arena, &shape, &expr));
    }
    *out = expr;
    return visit(context, out);
}

CompareOp compare_op_mirror(CompareOp op) {
    switch (op) {
    case COMPARE_LESS: return COMPARE_GREATER;
    case COMPARE_LESS_EQUAL: return COMPARE_GREATER_EQUAL;
    case COMPARE_GREATER: return COMPARE_LESS;
    case COMPARE_GREATER_EQUAL: return COMPARE_LESS_EQUAL;
    default: return op;
    }
}
