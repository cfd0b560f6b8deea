/* optimize/limit_window.c: tell a window that only the first rows of each partition are wanted.
 *     Filter n <= 3                              Filter n <= 3
 *       Window per k by ts: row_number()    =>     Window top 3 per k by ts: row_number()
 * The filter stays, since the window may keep more. Does not fire if one of the window's calls can see a later row. */
#include "optimize/rule.h"

#define WANTED_MAX_RANK (1u << 20)

static bool looks_only_back(const Window *window) {
    for (uint32_t i = 0; i < window->call_count; i++) {
        WindowKind kind = window_call_kind(&window->calls[i]);
        if (kind != WINDOW_ROW_NUMBER && kind != WINDOW_RANK && kind != WINDOW_DENSE_RANK) return false;
    }
    return true;
}

/* Whether `expr`, which reads the output of `node`, is at least the rank() of the row in the window below. */
static bool is_rank(const Plan *node, const Expr *expr) {
    if (expr->kind != EXPR_COLUMN) return false;
    uint32_t position = column_position(node->columns, node->column_count, expr->column.id);
    if (node->kind == PLAN_PROJECT) return is_rank(node->inputs[0], node->project.exprs[position]);
    const Window *window = &node->window;
    uint32_t first_call = node->column_count - window->call_count;
    if (position < first_call) return false;
    const WindowCall *call = &window->calls[position - first_call];
    WindowKind kind = window_call_kind(call);
    return kind == WINDOW_ROW_NUMBER || (kind == WINDOW_RANK && call->order_count == window->order_count);
}

static bool is_integer_constant(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT && !expr->constant.is_null && type_is_integer(expr->type);
}

/* The greatest rank on which the term can be true, or INT128_MAX. */
static Int128 greatest_rank(const Plan *input, const Expr *term) {
    if (term->kind != EXPR_COMPARE && term->kind != EXPR_IN) return INT128_MAX;
    bool is_mirrored = term->kind == EXPR_COMPARE && term->args[0]->kind == EXPR_CONSTANT;
    if (!is_rank(input, term->args[is_mirrored])) return INT128_MAX;
    Int128 greatest = 0;
    for (uint32_t i = 1; i < term->arg_count; i++) {
        const Expr *bound = term->args[i - is_mirrored];
        if (!is_integer_constant(bound)) return INT128_MAX;
        greatest = MAX(greatest, bound->constant.integer);
    }
    if (term->kind == EXPR_IN) return greatest;
    CompareOp op = is_mirrored ? compare_op_mirror(term->compare_op) : term->compare_op;
    return op == COMPARE_LESS ? greatest - 1 : op == COMPARE_LESS_EQUAL || op == COMPARE_EQUAL ? greatest : INT128_MAX;
}

static Status limit_window(Planner *planner, Plan **node) {
    if ((*node)->kind != PLAN_FILTER) return STATUS_OK;
    Plan *input = (*node)->inputs[0], *below = input;
    while (below->kind == PLAN_PROJECT) below = below->inputs[0];
    if (below->kind != PLAN_WINDOW || !below->window.order_count || !looks_only_back(&below->window)) return STATUS_OK;
    ExprList terms = {0};
    TRY(expr_split_conjuncts(planner->arena, (*node)->filter.condition, &terms));
    Int128 wanted = INT128_MAX;
    for (uint32_t i = 0; i < terms.count; i++) {
        Int128 rank = greatest_rank(input, terms.items[i]);
        wanted = MIN(wanted, rank);
    }
    if (wanted <= WANTED_MAX_RANK) below->window.wanted_rank = (uint32_t)MAX(wanted, 1);
    return STATUS_OK;
}

const Rule rule_limit_window = {.name = "limit_window", .order = RULE_TOP_DOWN, .apply = limit_window};
