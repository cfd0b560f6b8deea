/* optimize/estimate.c: values are taken to be uniform and columns independent, and a join to follow a foreign key: its
 * keys have as many values as the side with fewer has. */
#include "optimize/estimate.h"

#include <math.h>

#include "expr/item_set.h"
#include "plan/join_terms.h"
#include "plan/lineage.h"
#include "plan/properties.h"

#define UNKNOWN_SHARE 0.2
#define RANGE_SHARE 0.35
#define NULL_SHARE 0.1

/* Spread */

static bool as_number(const Value *value, double *out) {
    bool is_integer = physical_is_integer(value->type->physical);
    if (value->is_null || (!is_integer && !type_is_float(value->type))) return false;
    *out = is_integer ? (double)value->integer : value->real;
    return isfinite(*out);
}

typedef struct Range {
    bool is_known;
    double min, max;
} Range;

static Status find_range(Arena *arena, const Plan *node, const Expr *expr, Range *out) {
    Bounds bounds;
    TRY(plan_bounds(arena, node, expr, &bounds));
    out->is_known = bounds.has_min && bounds.has_max && as_number(&bounds.min, &out->min) &&
                    as_number(&bounds.max, &out->max) && out->min <= out->max;
    return STATUS_OK;
}

static Status find_spread(Arena *arena, const Plan *node, const Expr *expr, uint32_t *steps_left, Spread *out) {
    *out = (Spread){.distinct = 1, .table_rows = 1};
    if (!expr->has_columns) return STATUS_OK;
    bool is_element = expr->kind == EXPR_ELEMENT;
    if (is_element) expr = expr->args[0];
    while (is_element && expr->kind == EXPR_LAMBDA && expr->lambda.op == LAMBDA_FILTER) expr = expr->args[0];
    if (is_element && expr->kind == EXPR_CONSTANT && !expr->constant.is_null)
        out->distinct = out->table_rows = fmax(expr->constant.item_count, 1);
    if (expr->kind != EXPR_COLUMN) {
        out->is_ceiling = expr->kind == EXPR_CALL || expr->kind == EXPR_CASE;
        for (uint32_t i = 0; i < expr->arg_count && *steps_left; i++) {
            Spread arg;
            --*steps_left;
            TRY(find_spread(arena, node, expr->args[i], steps_left, &arg));
            out->table_rows = fmax(out->table_rows, arg.table_rows);
            out->distinct = fmin(out->distinct * arg.distinct, out->table_rows);
        }
        return STATUS_OK;
    }
    ColumnSource source;
    TRY(plan_value_source(arena, node, expr, is_element, 0, &source));
    if (source.expr) return find_spread(arena, source.node, source.expr, steps_left, out);
    out->distinct = out->table_rows = fmax((double)plan_row_estimate(node), 1) * (is_element ? LIKELY_LIST_LENGTH : 1);
    if (node->kind != PLAN_SCAN) return STATUS_OK;
    Source *table = node->scan.source;
    const ScanColumn *column = plan_scan_column(node, expr->column.id);
    if (column->reading || !(is_element ? table->ops->guess_distinct_elements : table->ops->guess_distinct))
        return STATUS_OK;
    double guess =
        (is_element ? table->ops->guess_distinct_elements : table->ops->guess_distinct)(table, column->source_index);
    if (guess) out->distinct = fmin(guess, out->table_rows);
    return STATUS_OK;
}

/* A guess from one row group is low for a column that is clustered, so a range that the rows could fill comes first. */
Status estimate_spread(Arena *arena, const Plan *node, const Expr *expr, Spread *out) {
    uint32_t steps_left = 64;
    Range range = {0};
    TRY(find_spread(arena, node, expr, &steps_left, out));
    if (physical_is_integer(expr->type->physical)) TRY(find_range(arena, node, expr, &range));
    double width = range.is_known ? range.max - range.min + 1 : INFINITY;
    if (expr->type->id == TYPE_BOOLEAN) width = 2;
    if (width <= out->distinct || (width <= out->table_rows && expr->type->id != TYPE_DECIMAL)) out->distinct = width;
    return STATUS_OK;
}

Status estimate_pairs(Arena *arena, Plan *node, const Expr *const *keys, uint32_t key_count, double *out) {
    TRY(estimate_rows(arena, node, out));
    for (uint32_t i = 0; i < key_count; i++)
        if (keys[i]->has_elements) *out *= LIKELY_LIST_LENGTH;
    return STATUS_OK;
}

Status estimate_groups(Arena *arena, Plan *node, const Expr *const *keys, uint32_t key_count, double *out) {
    double rows;
    TRY(estimate_pairs(arena, node, keys, key_count, &rows));
    *out = 1;
    for (uint32_t i = 0; i < key_count && *out < rows; i++) {
        Spread spread;
        TRY(estimate_spread(arena, node, keys[i], &spread));
        *out = fmin(*out * spread.distinct, rows);
    }
    return STATUS_OK;
}

/* Grouping sets */

/* A key is seldom computed to be unique: date_trunc and its like are there to have fewer values than their input. */
Status estimate_sets(Arena *arena, const Plan *aggregate, SetsGuess *out) {
    Plan *input = aggregate->inputs[0];
    const Expr **keys = aggregate->aggregate.keys;
    uint32_t key_count = aggregate->aggregate.key_count;
    *out = (SetsGuess){.common = 1, .key_count = MIN(key_count, SET_KEYS_MAX)};
    TRY(estimate_pairs(arena, input, keys, key_count, &out->rows));
    for (uint32_t i = 0; i < out->key_count; i++) {
        Spread spread;
        TRY(estimate_spread(arena, input, keys[i], &spread));
        bool is_unknown = spread.is_ceiling && spread.distinct * 2 > out->rows;
        out->distinct[i] = is_unknown ? sqrt(spread.distinct) : spread.distinct;
    }
    if (key_count <= SET_KEYS_MAX) return STATUS_OK;
    return estimate_groups(arena, input, keys + SET_KEYS_MAX, key_count - SET_KEYS_MAX, &out->common);
}

double sets_guess_groups(const SetsGuess *guess, const GroupingSet *set) {
    double groups = guess->common;
    for (uint32_t i = 0; i < guess->key_count; i++)
        if (grouping_set_has(set, i)) groups = fmin(groups * guess->distinct[i], guess->rows);
    return groups;
}

static NO_INLINE Status rows_of_sets(Arena *arena, const Plan *node, double *out) {
    if (node->aggregate.step == AGGREGATE_FINAL) return estimate_rows(arena, node->inputs[0], out);
    SetsGuess *guess;
    TRY(ARENA_NEW(arena, &guess));
    TRY(estimate_sets(arena, node, guess));
    *out = 0;
    for (uint32_t i = 0; i < node->aggregate.sets.count; i++)
        if (!node->aggregate.sets.items[i].is_hidden) *out += sets_guess_groups(guess, &node->aggregate.sets.items[i]);
    return STATUS_OK;
}

/* Conditions */

static Status share_of(Arena *arena, const Plan *node, const Expr *condition, double *out);

/* A comparison with a constant, with that on the right. */
static bool compares_with_constant(const Expr *condition, JoinTerm *out) {
    if (condition->kind != EXPR_COMPARE) return false;
    const Expr *a = condition->args[0], *b = condition->args[1];
    *out = b->kind == EXPR_CONSTANT ? (JoinTerm){a, b, condition->compare_op}
                                    : (JoinTerm){b, a, compare_op_mirror(condition->compare_op)};
    return out->right->kind == EXPR_CONSTANT;
}

static bool is_range(CompareOp op) { return op >= COMPARE_LESS && op <= COMPARE_GREATER_EQUAL; }

/* Of the range conditions on one expression, from `terms[first]` on, which are then cleared. */
static Status share_of_range(Arena *arena, const Plan *node, ExprList *terms, uint32_t first, const Expr *bounded,
                             double *out) {
    Range all, kept;
    TRY(find_range(arena, node, bounded, &all));
    double step = physical_is_integer(bounded->type->physical);
    kept = all;
    for (uint32_t i = first; i < terms->count; i++) {
        JoinTerm term;
        double bound;
        if (!terms->items[i] || !compares_with_constant(terms->items[i], &term)) continue;
        if (!is_range(term.op) || !expr_equal(term.left, bounded)) continue;
        terms->items[i] = NULL;
        if (!all.is_known || !as_number(&term.right->constant, &bound)) continue;
        if (term.op <= COMPARE_LESS_EQUAL) kept.max = fmin(kept.max, bound - (term.op == COMPARE_LESS ? step : 0));
        if (term.op >= COMPARE_GREATER) kept.min = fmax(kept.min, bound + (term.op == COMPARE_GREATER ? step : 0));
    }
    double width = all.is_known ? all.max - all.min + step : 0;
    *out = width > 0 && isfinite(width) ? fmax(kept.max - kept.min + step, 0) / width : RANGE_SHARE;
    return STATUS_OK;
}

static Status share_of_all(Arena *arena, const Plan *node, const Expr *const *conditions, uint32_t count, double *out) {
    ExprList terms = {0};
    for (uint32_t i = 0; i < count; i++) TRY(expr_split_conjuncts(arena, conditions[i], &terms));
    terms.count = MIN(terms.count, 32);
    *out = 1;
    for (uint32_t i = 0; i < terms.count; i++) {
        JoinTerm term;
        double share = 1;
        if (terms.items[i] && compares_with_constant(terms.items[i], &term) && is_range(term.op))
            TRY(share_of_range(arena, node, &terms, i, term.left, &share));
        else if (terms.items[i])
            TRY(share_of(arena, node, terms.items[i], &share));
        *out *= share;
    }
    return STATUS_OK;
}

static Status share_of_values(Arena *arena, const Plan *node, const Expr *expr, uint32_t value_count, double *out) {
    Spread spread;
    TRY(estimate_spread(arena, node, expr, &spread));
    *out = fmin(value_count / spread.distinct, 1);
    return STATUS_OK;
}

static Status share_of(Arena *arena, const Plan *node, const Expr *condition, double *out) {
    JoinTerm term;
    *out = UNKNOWN_SHARE;
    switch (condition->kind) {
    case EXPR_CONSTANT: *out = !condition->constant.is_null && condition->constant.integer; return STATUS_OK;
    case EXPR_IS_NULL: *out = NULL_SHARE; return STATUS_OK;
    case EXPR_IN: return share_of_values(arena, node, condition->args[0], condition->arg_count - 1, out);
    case EXPR_LENIENT: return share_of_all(arena, node, condition->args, 1, out);
    case EXPR_IN_SET: return share_of_values(arena, node, condition->args[0], condition->item_set->count, out);
    case EXPR_NOT:
        TRY(share_of_all(arena, node, condition->args, 1, out));
        *out = 1 - *out;
        return STATUS_OK;
    case EXPR_OR:
        *out = 0;
        for (uint32_t i = 0; i < MIN(condition->arg_count, 8); i++) {
            double share;
            TRY(share_of_all(arena, node, &condition->args[i], 1, &share));
            *out += (1 - *out) * share;
        }
        return STATUS_OK;
    case EXPR_COMPARE:
        if (is_range(condition->compare_op)) *out = 0.5;
        if (compares_with_constant(condition, &term)) TRY(share_of_values(arena, node, term.left, 1, out));
        if (condition->compare_op == COMPARE_NOT_EQUAL || condition->compare_op == COMPARE_DISTINCT) *out = 1 - *out;
        return STATUS_OK;
    default: return STATUS_OK;
    }
}

/* Joins */

void keys_guess_add(KeysGuess *guess, Spread left, Spread right) {
    double distinct = fmin(left.distinct, right.distinct);
    *guess =
        (KeysGuess){guess->product * distinct, fmax(guess->largest, distinct),
                    fmax(guess->left_table_rows, left.table_rows), fmax(guess->right_table_rows, right.table_rows)};
}

/* Several keys together have no more values than a table has rows. */
double keys_guess_share(const KeysGuess *guess) {
    return 1 / fmax(guess->largest, fmin(guess->product, fmin(guess->left_table_rows, guess->right_table_rows)));
}

static Status guess_key(Arena *arena, const Plan *node, const Expr *left, const Expr *right, KeysGuess *guess) {
    Spread of_left, of_right;
    TRY(estimate_spread(arena, node->inputs[0], left, &of_left));
    TRY(estimate_spread(arena, node->inputs[1], right, &of_right));
    keys_guess_add(guess, of_left, of_right);
    return STATUS_OK;
}

static Status share_of_pairs(Arena *arena, const Plan *node, double *out) {
    KeysGuess guess = KEYS_GUESS_NONE;
    ExprList conjuncts;
    bool has_others = false;
    TRY(join_conjuncts(arena, node, &conjuncts));
    for (uint32_t i = 0; i < node->join.keys.count; i++)
        TRY(guess_key(arena, node, node->join.keys.items[i].left, node->join.keys.items[i].right, &guess));
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        JoinTerm term;
        if (join_term_of(node, conjuncts.items[i], &term) &&
            (term.op == COMPARE_EQUAL || term.op == COMPARE_NOT_DISTINCT))
            TRY(guess_key(arena, node, term.left, term.right, &guess));
        else
            has_others |= join_sides_of(node, conjuncts.items[i]) == READS_BOTH;
    }
    *out = keys_guess_share(&guess) * (has_others ? PAIR_CONDITION_SHARE : 1);
    return STATUS_OK;
}

static Status join_rows(Arena *arena, Plan *node, double *out) {
    JoinKind kind = node->join.kind;
    double left, right, share;
    TRY(estimate_rows(arena, node->inputs[0], &left));
    TRY(estimate_rows(arena, node->inputs[1], &right));
    TRY(share_of_pairs(arena, node, &share));
    double pairs = node->join.nearest ? left : left * right * share, kept = join_gives_left(kind) ? left : right;
    if (kind == JOIN_SEMI || kind == JOIN_RIGHT_SEMI)
        *out = fmin(kept, pairs);
    else if (kind == JOIN_SINGLE || kind == JOIN_MARK)
        *out = left;
    else if (kind > JOIN_SEMI)
        *out = fmax(kept - pairs, kept * UNKNOWN_SHARE);
    else
        *out = fmax(pairs, fmax(join_keeps_left(kind) ? left : 0, join_keeps_right(kind) ? right : 0));
    return STATUS_OK;
}

static Status find_rows(Arena *arena, Plan *node, double *out) {
    double share = 1;
    *out = 0;
    switch (node->kind) {
    case PLAN_SCAN:
        TRY(share_of_all(arena, node, node->scan.request.filters.items, node->scan.request.filters.count, &share));
        *out = (double)node->scan.source->row_estimate * share;
        return STATUS_OK;
    case PLAN_VALUES:
    case PLAN_ONE_ROW: *out = (double)plan_row_estimate(node); return STATUS_OK;
    case PLAN_READ: return estimate_rows(arena, node->read.with->inputs[1], out);
    case PLAN_JOIN: return join_rows(arena, node, out);
    case PLAN_MV_AGGREGATE:
    case PLAN_AGGREGATE:
        if (node->aggregate.sets.count) return rows_of_sets(arena, node, out);
        return estimate_groups(arena, node->inputs[0], node->aggregate.keys, node->aggregate.key_count, out);
    case PLAN_UNNEST: share = unnest_likely_length(&node->unnest); break;
    case PLAN_FILTER: TRY(share_of_all(arena, node->inputs[0], &node->filter.condition, 1, &share)); break;
    default: break;
    }
    for (uint32_t i = 0; i < (node->kind == PLAN_WITH ? 1 : node->input_count); i++) {
        double rows;
        TRY(estimate_rows(arena, node->inputs[i], &rows));
        *out += rows * share;
    }
    if (node->kind == PLAN_LIMIT) *out = fmin(*out, (double)node->limit.count);
    return STATUS_OK;
}

Status estimate_rows(Arena *arena, Plan *node, double *out) {
    if (!node->likely_rows) {
        TRY(find_rows(arena, node, out));
        node->likely_rows = fmin(fmax(*out, 1), 1e30);
    }
    *out = node->likely_rows;
    return STATUS_OK;
}
