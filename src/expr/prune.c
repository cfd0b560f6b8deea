/* expr/prune.c: evaluating an expression over bounds rather than rows.
 *
 * Every step may only widen what is possible. A condition's bounds are the truth values that it may take; it rules
 * the rows out when true is not among them. Rows that are ruled out may have held a value on which the condition
 * would have failed: like any row that is not read, they raise no error. */
#include "expr/prune.h"

#include "expr/element.h"
#include "expr/evaluate.h"
#include "expr/item_set.h"
#include "expr/lambda.h"
#include "expr/match.h"
#include "types/variant.h"

/* Each look-up in a Bloom filter has its false positives; a longer list would hardly ever be ruled out. */
#define MAX_FILTER_PROBES 256

enum { MAY_BE_FALSE = 1, MAY_BE_TRUE = 2, MAY_BE_NULL = 4 };
typedef unsigned Truths;

typedef struct Pruner {
    Arena *arena;
    Statistics *statistics;
    Error *ignored;
} Pruner;

static Status find_bounds(Pruner *pruner, const Expr *expr, Bounds *out);

static bool is_leaf(const Pruner *pruner, const Expr *expr) {
    if (!pruner->statistics->knows_elements) return expr_is_leaf(expr);
    while (expr->kind == EXPR_FIELD || expr->kind == EXPR_ELEMENT) expr = expr->args[0];
    return expr->kind == EXPR_COLUMN;
}

static Truths truths_of(const Bounds *bounds) {
    if (bounds->all_null) return MAY_BE_NULL;
    return (bounds->no_nulls ? 0 : MAY_BE_NULL) | (bounds->has_min && bounds->min.integer ? 0 : MAY_BE_FALSE) |
           (bounds->has_max && !bounds->max.integer ? 0 : MAY_BE_TRUE);
}

static Bounds bounds_of_truths(Truths truths) {
    if (!(truths & (MAY_BE_FALSE | MAY_BE_TRUE))) return (Bounds){.all_null = true};
    return (Bounds){.no_nulls = !(truths & MAY_BE_NULL),
                    .has_min = true,
                    .has_max = true,
                    .min = value_boolean(!(truths & MAY_BE_FALSE)),
                    .max = value_boolean(truths & MAY_BE_TRUE)};
}

static Truths truths_not(Truths truths) {
    return (truths & MAY_BE_NULL) | (truths & MAY_BE_TRUE ? MAY_BE_FALSE : 0) |
           (truths & MAY_BE_FALSE ? MAY_BE_TRUE : 0);
}

static Truths truths_and(Truths a, Truths b) {
    bool may_be_null = ((a | b) & MAY_BE_NULL) && (a & ~MAY_BE_FALSE) && (b & ~MAY_BE_FALSE);
    return (a & b & MAY_BE_TRUE) | ((a | b) & MAY_BE_FALSE) | (may_be_null ? MAY_BE_NULL : 0);
}

static Truths truths_or(Truths a, Truths b) { return truths_not(truths_and(truths_not(a), truths_not(b))); }

static bool may_be_nan(const Type *type, const Bounds *bounds) { return type_is_float(type) && !bounds->no_nans; }

/* Whether a value of `low` may be less than one of `high`, or equal to it with `or_equal`. NaN is above any bound. */
static bool may_precede(const Type *type, const Bounds *low, const Bounds *high, bool or_equal) {
    if (!low->has_min || !high->has_max || may_be_nan(type, high)) return true;
    return value_compare(&low->min, &high->max) < (or_equal ? 1 : 0);
}

static Status filter_excludes(Pruner *pruner, const Expr *leaf, const Expr *constant, bool *absent) {
    *absent = false;
    if (!pruner->statistics->lacks || !is_leaf(pruner, leaf) || constant->kind != EXPR_CONSTANT) return STATUS_OK;
    return pruner->statistics->lacks(pruner->statistics, leaf, &constant->constant, absent);
}

/* One side of a comparison. */
typedef struct Side {
    const Expr *expr;
    Bounds bounds;
} Side;

static Status compare_sides(Pruner *pruner, CompareOp op, const Side *left, const Side *right, bool use_filter,
                            Truths *out) {
    const Type *type = left->expr->type;
    const Bounds *a = &left->bounds, *b = &right->bounds;
    bool has_values = !a->all_null && !b->all_null, has_nulls = !a->no_nulls || !b->no_nulls;
    bool less = has_values && may_precede(type, a, b, false), greater = has_values && may_precede(type, b, a, false);
    bool equal = has_values && may_precede(type, a, b, true) && may_precede(type, b, a, true);
    if (equal && (less || greater) && use_filter && (op == COMPARE_EQUAL || op == COMPARE_NOT_DISTINCT)) {
        bool absent;
        TRY(filter_excludes(pruner, left->expr, right->expr, &absent));
        if (!absent) TRY(filter_excludes(pruner, right->expr, left->expr, &absent));
        equal = !absent;
    }
    if (op == COMPARE_DISTINCT || op == COMPARE_NOT_DISTINCT) {
        equal |= !a->no_nulls && !b->no_nulls;
        less |= (!a->no_nulls && !b->all_null) || (!b->no_nulls && !a->all_null);
        has_nulls = false;
    }
    bool holds, fails;
    switch (op) {
    case COMPARE_LESS:
    case COMPARE_GREATER_EQUAL: holds = less, fails = equal || greater; break;
    case COMPARE_GREATER:
    case COMPARE_LESS_EQUAL: holds = greater, fails = equal || less; break;
    default: holds = equal, fails = less || greater; break;
    }
    *out = (holds ? MAY_BE_TRUE : 0) | (fails ? MAY_BE_FALSE : 0) | (has_nulls ? MAY_BE_NULL : 0);
    if (op == COMPARE_NOT_EQUAL || op == COMPARE_DISTINCT || op == COMPARE_GREATER_EQUAL || op == COMPARE_LESS_EQUAL)
        *out = truths_not(*out);
    return STATUS_OK;
}

static Status add_item(Pruner *pruner, CompareOp op, const Side *value, const Expr *expr, bool may_use_filter,
                       Truths *out) {
    Side item = {.expr = expr};
    Truths truths = 0;
    TRY(find_bounds(pruner, item.expr, &item.bounds));
    TRY(compare_sides(pruner, op, value, &item, may_use_filter && !(*out & MAY_BE_TRUE), &truths));
    *out = truths_or(*out, truths);
    return STATUS_OK;
}

/* Only the items within the bounds can match, and without a filter one of them says as much as all. The last item
 * stands for the rest, since it is NULL if any is. */
static Status compare_with_set(Pruner *pruner, const ItemSet *set, const Side *value, Truths *out) {
    const Bounds *bounds = &value->bounds;
    bool has_max = !bounds->all_null && bounds->has_max && !may_be_nan(value->expr->type, bounds);
    uint32_t first = !bounds->all_null && bounds->has_min ? item_set_search(set, &bounds->min, false) : 0;
    uint32_t end = has_max ? item_set_search(set, &bounds->max, true) : set->count;
    bool use_filter = pruner->statistics->lacks && end - first < MAX_FILTER_PROBES;
    for (uint32_t i = first; i < (use_filter ? end : MIN(end, first + 1)); i++)
        TRY(add_item(pruner, COMPARE_EQUAL, value, set->items[i], use_filter, out));
    return add_item(pruner, COMPARE_EQUAL, value, set->items[set->count - 1], use_filter, out);
}

/* A comparison is an IN list of one item, with its own operator. */
static Status compare_with_items(Pruner *pruner, const Expr *expr, Truths *out) {
    CompareOp op = expr->kind == EXPR_COMPARE ? expr->compare_op : COMPARE_EQUAL;
    Side value = {.expr = expr->args[0]};
    TRY(find_bounds(pruner, value.expr, &value.bounds));
    *out = MAY_BE_FALSE;
    if (expr->kind == EXPR_IN_SET) return compare_with_set(pruner, expr->item_set, &value, out);
    for (uint32_t i = 1; i < expr->arg_count; i++)
        TRY(add_item(pruner, op, &value, expr->args[i], expr->arg_count <= MAX_FILTER_PROBES, out));
    return STATUS_OK;
}

static Status find_truths(Pruner *pruner, const Expr *expr, Truths *out) {
    if (expr->kind == EXPR_COMPARE || expr->kind == EXPR_IN || expr->kind == EXPR_IN_SET)
        return compare_with_items(pruner, expr, out);
    *out = expr->kind == EXPR_OR ? MAY_BE_FALSE : MAY_BE_TRUE;
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        Bounds arg;
        TRY(find_bounds(pruner, expr->args[i], &arg));
        switch (expr->kind) {
        case EXPR_IS_NULL: *out = (arg.no_nulls ? 0 : MAY_BE_TRUE) | (arg.all_null ? 0 : MAY_BE_FALSE); break;
        case EXPR_NOT: *out = truths_not(truths_of(&arg)); break;
        case EXPR_AND: *out = truths_and(*out, truths_of(&arg)); break;
        default: *out = truths_or(*out, truths_of(&arg)); break;
        }
    }
    return STATUS_OK;
}

/* The node's value for these arguments; `*found` is false if it has none. */
static Status apply(Pruner *pruner, const Expr *expr, const Value *values, Value *out, bool *found) {
    const Expr **args;
    TRY(ARENA_ARRAY(pruner->arena, expr->arg_count, &args));
    for (uint32_t i = 0; i < expr->arg_count; i++) TRY(expr_new_constant(pruner->arena, values[i], &args[i]));
    Expr applied = *expr;
    applied.args = args;
    applied.has_columns = false;
    if (!pruner->ignored) TRY(ARENA_NEW(pruner->arena, &pruner->ignored));
    Status status = expr_evaluate_constant(pruner->arena, pruner->ignored, &applied, out);
    *found = status == STATUS_OK;
    return status == STATUS_MEMORY ? status : STATUS_OK;
}

/* Equal bounds leave one value beside NULL, except in types where values that compare equal can be told apart. */
static bool find_only_value(const Expr *expr, const Bounds *bounds, Value *out) {
    *out = expr->kind == EXPR_CONSTANT ? expr->constant : bounds->all_null ? value_null(expr->type) : bounds->min;
    if (expr->kind == EXPR_CONSTANT || bounds->all_null) return true;
    if (!physical_is_integer(expr->type->physical) && expr->type->physical != PHYSICAL_STRING) return false;
    if (!bounds->has_min || !bounds->has_max || value_compare(&bounds->min, &bounds->max)) return false;
    return expr->type->id != TYPE_VARIANT || variant_kind(bounds->min.bytes) == VARIANT_NULL;
}

static uint32_t flags_of(const Expr *expr) {
    return expr->kind == EXPR_CALL ? expr->call.flags : cast_flags(expr->cast_zone, expr->args[0]->type, expr->type);
}

/* Map one end of the range in argument `index`. */
static Status map_bound(Pruner *pruner, const Expr *expr, Value *values, uint32_t index, Value *bound, bool *known) {
    if (!*known) return STATUS_OK;
    values[index] = *bound;
    TRY(apply(pruner, expr, values, bound, known));
    *known = *known && bounds_of_value(bound).has_min;
    return STATUS_OK;
}

static Status bounds_through_function(Pruner *pruner, const Expr *expr, Bounds *out) {
    uint32_t flags = flags_of(expr), varying_count = 0, varying_index = 0, constant_count = 0;
    if (flags & FUNCTION_VOLATILE) return STATUS_OK;
    Value *values;
    Bounds range = {0};
    bool may_meet_null = false;
    TRY(ARENA_ARRAY(pruner->arena, expr->arg_count, &values));
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        Bounds arg;
        TRY(find_bounds(pruner, expr->args[i], &arg));
        out->all_null |= arg.all_null && !(flags & FUNCTION_SEES_NULLS);
        constant_count += !expr->args[i]->has_columns;
        bool is_settled = arg.no_nulls || arg.all_null;
        may_meet_null |= !is_settled;
        if ((is_settled || !(flags & FUNCTION_SEES_NULLS)) && find_only_value(expr->args[i], &arg, &values[i]))
            continue;
        varying_count++;
        varying_index = i;
        range = arg;
    }
    if (out->all_null) return STATUS_OK;
    if (varying_count == 0) {
        Value value;
        bool found;
        TRY(apply(pruner, expr, values, &value, &found));
        if (found) *out = bounds_of_value(&value);
        out->no_nulls &= !may_meet_null;
        return STATUS_OK;
    }
    bool is_monotone = (flags & FUNCTION_KEEPS_ORDER) && !(flags & FUNCTION_SEES_NULLS);
    if (!is_monotone || varying_count > 1 || constant_count + 1 != expr->arg_count) return STATUS_OK;
    /* NaN lies above the range, so all that is known of its result is that it lies at or above the mapped range. */
    bool nan_stays_nan = expr->kind == EXPR_CAST && type_is_float(expr->type);
    bool has_nans = may_be_nan(expr->args[varying_index]->type, &range);
    if (has_nans && !nan_stays_nan) range.has_max = false;
    TRY(map_bound(pruner, expr, values, varying_index, &range.min, &range.has_min));
    TRY(map_bound(pruner, expr, values, varying_index, &range.max, &range.has_max));
    /* A function may give NULL at the ends of its domain, as year does for infinity, and so may TRY_CAST. */
    bool is_total = expr->kind == EXPR_CAST && (expr->cast_mode == CAST_OR_FAIL || (flags & FUNCTION_CANNOT_FAIL));
    range.no_nulls &= is_total || (range.has_min && range.has_max);
    range.no_nans = !has_nans && range.has_max;
    *out = range;
    return STATUS_OK;
}

/* CASE and COALESCE give the value of one of their branches. */
static Status bounds_of_branches(Pruner *pruner, const Expr *expr, Bounds *out) {
    bool is_case = expr->kind == EXPR_CASE, some_branch_has_no_nulls = false;
    TRY(find_bounds(pruner, expr->args[expr->arg_count - 1], out));
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        if (is_case && i % 2 == 0) continue;
        Bounds branch = *out;
        if (i + 1 < expr->arg_count) TRY(find_bounds(pruner, expr->args[i], &branch));
        some_branch_has_no_nulls |= branch.no_nulls || out->no_nulls;
        *out = bounds_union(out, &branch);
    }
    if (!is_case) out->no_nulls = some_branch_has_no_nulls;
    return STATUS_OK;
}

/* An expression whose values include those of the list's elements, and is as near to a leaf as can be. */
static Status element_of(Arena *arena, const Expr *list, const Expr **out) {
    while (list->kind == EXPR_LAMBDA && list->lambda.op == LAMBDA_FILTER) list = list->args[0];
    if (list->kind != EXPR_CAST || list->args[0]->type->id != TYPE_LIST) return expr_new_element(arena, list, 0, out);
    const Expr *element;
    TRY(element_of(arena, list->args[0], &element));
    Expr cast = *list;
    cast.type = type_element(list->type);
    cast.args = &element;
    if (!type_equal(cast.type, element->type)) return expr_new(arena, &cast, out);
    *out = element;
    return STATUS_OK;
}

/* As a key, a NULL list has a NULL element. */
static Status bounds_of_element(Pruner *pruner, const Expr *expr, Bounds *out) {
    const Expr *element;
    TRY(element_of(pruner->arena, expr->args[0], &element));
    if (element->kind != EXPR_ELEMENT || is_leaf(pruner, element)) TRY(find_bounds(pruner, element, out));
    out->no_nulls = false;
    return STATUS_OK;
}

/* Whether all that it reads is one leaf. `*leaf` comes NULL. */
static bool reads_one_leaf(const Pruner *pruner, const Expr *expr, const Expr **leaf) {
    if (is_leaf(pruner, expr)) return expr_equal(*leaf ? *leaf : (*leaf = expr), expr);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (!reads_one_leaf(pruner, expr->args[i], leaf)) return false;
    return expr->kind != EXPR_ELEMENT;
}

typedef struct Replacement {
    const Expr *from, *to;
} Replacement;

static Status replace(void *context, const Expr **node) {
    const Replacement *replacement = context;
    if (expr_equal(*node, replacement->from)) *node = replacement->to;
    return STATUS_OK;
}

static Status dictionary_excludes(Pruner *pruner, const Expr *condition, bool *never) {
    Replacement leaf = {0};
    if (!pruner->statistics->rules_out || condition->is_volatile || !reads_one_leaf(pruner, condition, &leaf.from) ||
        !leaf.from || type_is_nested(leaf.from->type))
        return STATUS_OK;
    Column value = {.type = leaf.from->type};
    TRY(expr_new_column(pruner->arena, &value, &leaf.to));
    TRY(expr_rewrite(pruner->arena, condition, replace, &leaf, &condition));
    return pruner->statistics->rules_out(pruner->statistics, leaf.from, &value, condition, never);
}

/* Nothing tells that no list is empty, so a match may always be false where there is a list. */
static Status bounds_of_match(Pruner *pruner, const Expr *match, Bounds *out) {
    const Expr *element, *body;
    Bounds list, elements, answers;
    TRY(find_bounds(pruner, match->args[0], &list));
    out->all_null = list.all_null;
    if (list.all_null) return STATUS_OK;
    TRY(element_of(pruner->arena, match->args[0], &element));
    TRY(lambda_open_body(pruner->arena, match, &element, &body));
    TRY(find_bounds(pruner, element, &elements));
    TRY(find_bounds(pruner, body, &answers));
    bool never = elements.all_null || !(truths_of(&answers) & MAY_BE_TRUE);
    /* A capture could be another element of the same list, which would look like this one. */
    if (!never && match->arg_count == 1) TRY(dictionary_excludes(pruner, body, &never));
    *out = bounds_of_truths(MAY_BE_FALSE | (never ? 0 : MAY_BE_TRUE) | (list.no_nulls ? 0 : MAY_BE_NULL));
    return STATUS_OK;
}

static Status bounds_of_call(Pruner *pruner, const Expr *call, Bounds *out) {
    const Expr *match;
    TRY(call_as_match(pruner->arena, call, &match));
    return match ? bounds_of_match(pruner, match, out) : bounds_through_function(pruner, call, out);
}

static Status bounds_of_leaf(Pruner *pruner, const Expr *leaf, Bounds *out) {
    TRY(pruner->statistics->bounds(pruner->statistics, leaf, out));
    out->no_nulls &= !leaf->has_elements;
    return STATUS_OK;
}

static Status find_bounds(Pruner *pruner, const Expr *expr, Bounds *out) {
    *out = (Bounds){0};
    if (is_leaf(pruner, expr)) return bounds_of_leaf(pruner, expr, out);
    switch (expr->kind) {
    case EXPR_CONSTANT: *out = bounds_of_value(&expr->constant); return STATUS_OK;
    case EXPR_FIELD: return STATUS_OK;
    case EXPR_ELEMENT: return bounds_of_element(pruner, expr, out);
    case EXPR_LAMBDA: return expr->lambda.op == LAMBDA_MATCH ? bounds_of_match(pruner, expr, out) : STATUS_OK;
    case EXPR_BITS: out->no_nulls = true; return STATUS_OK;
    case EXPR_LENIENT: return find_bounds(pruner, expr->args[0], out);
    case EXPR_CALL: return bounds_of_call(pruner, expr, out);
    case EXPR_CAST: return bounds_through_function(pruner, expr, out);
    case EXPR_CASE:
    case EXPR_COALESCE: return bounds_of_branches(pruner, expr, out);
    default: {
        Truths truths = 0;
        TRY(find_truths(pruner, expr, &truths));
        *out = bounds_of_truths(truths);
        return STATUS_OK;
    }
    }
}

Status prune_bounds(Arena *scratch, const Expr *expr, Statistics *statistics, Bounds *out) {
    return find_bounds(&(Pruner){.arena = scratch, .statistics = statistics}, expr, out);
}

Status prune_judge(Arena *scratch, const Expr *condition, Statistics *statistics, Verdict *out) {
    Bounds bounds;
    TRY(prune_bounds(scratch, condition, statistics, &bounds));
    Truths truths = truths_of(&bounds);
    *out = truths == MAY_BE_TRUE ? VERDICT_ALL_ROWS : truths & MAY_BE_TRUE ? VERDICT_SOME_ROWS : VERDICT_NO_ROWS;
    return STATUS_OK;
}
