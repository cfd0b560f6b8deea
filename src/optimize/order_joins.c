/* optimize/order_joins.c: join first what gives the fewest rows.
 *     Join on b.y = c.y                  Join on a.x = b.x
 *       Join on a.x = b.x        =>        a
 *         a, b                             Join on b.y = c.y
 *       c (filtered)                         b, c
 * A tree of inner joins is taken apart into its inputs and conditions, and put together again greedily, in any shape.
 * Equalities form classes, so two inputs that are each equated with a third can be joined directly. A join with a hint,
 * an ASOF or a volatile condition stays as it is. Other conditions that can fail wait for the last join, since any join
 * may be their guard; lenient copies go first. */
#include <math.h>

#include "expr/lenient.h"
#include "optimize/estimate.h"
#include "optimize/rule.h"
#include "plan/join_terms.h"

#define MAX_INPUTS 64
#define MAX_MEMBERS 256

typedef uint64_t InputSet;

/* One side of an equality. */
typedef struct Member {
    const Expr *expr;
    InputSet inputs;
    uint32_t class_id; /* shared by those that must be equal */
    uint32_t known_id; /* shared by those that the joins so far have made equal */
    Spread spread;
} Member;

typedef struct Condition {
    const Expr *expr;
    InputSet inputs;
    bool is_applied;
} Condition;

typedef struct Tree {
    Plan *node;
    InputSet inputs;
    double rows;
} Tree;

typedef struct Graph {
    Planner *planner;
    Arena *arena;
    LIST_OF(Tree) trees;
    ExprList conjuncts;
    LIST_OF(Member) members;
    LIST_OF(Condition) conditions;
} Graph;

static Status order_joins(Planner *planner, Plan **place);

static bool can_move(const Plan *node) {
    const Join *join = &node->join;
    return node->kind == PLAN_JOIN && join->kind == JOIN_INNER && !join->nearest && !join->hint &&
           !(join->condition && join->condition->is_volatile);
}

static uint32_t count_inputs(const Plan *node) {
    return can_move(node) ? count_inputs(node->inputs[0]) + count_inputs(node->inputs[1]) : 1;
}

static Status take_apart(Graph *graph, Plan *node) {
    if (!can_move(node)) {
        Tree tree = {node, .inputs = (InputSet)1 << graph->trees.count};
        TRY(order_joins(graph->planner, &tree.node));
        TRY(estimate_rows(graph->arena, tree.node, &tree.rows));
        return LIST_PUSH(graph->arena, &graph->trees, tree);
    }
    TRY(take_apart(graph, node->inputs[0]));
    TRY(take_apart(graph, node->inputs[1]));
    return node->join.condition ? expr_split_conjuncts(graph->arena, node->join.condition, &graph->conjuncts)
                                : STATUS_OK;
}

static InputSet inputs_of(const Graph *graph, const Expr *expr) {
    InputSet inputs = 0;
    for (uint32_t i = 0; expr->kind == EXPR_COLUMN && i < graph->trees.count; i++)
        if (plan_has_column(graph->trees.items[i].node, expr->column.id)) return graph->trees.items[i].inputs;
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++) inputs |= inputs_of(graph, expr->args[i]);
    return inputs;
}

static Status find_member(Graph *graph, const Expr *expr, uint32_t *out) {
    for (*out = 0; *out < graph->members.count; ++*out)
        if (expr_equal(graph->members.items[*out].expr, expr)) return STATUS_OK;
    Member member = {expr, inputs_of(graph, expr), .class_id = *out, .known_id = *out};
    const Tree *first = &graph->trees.items[__builtin_ctzll(member.inputs)];
    member.spread = (Spread){.distinct = first->rows, .table_rows = first->rows};
    if (member.inputs == first->inputs) TRY(estimate_spread(graph->arena, first->node, expr, &member.spread));
    return LIST_PUSH(graph->arena, &graph->members, member);
}

static Status add_conjunct(Graph *graph, const Expr *conjunct) {
    bool is_equality = conjunct->kind == EXPR_COMPARE && conjunct->compare_op == COMPARE_EQUAL;
    InputSet a = is_equality ? inputs_of(graph, conjunct->args[0]) : 0, b = a ? inputs_of(graph, conjunct->args[1]) : 0;
    if (!b || (a & b) || graph->members.count >= MAX_MEMBERS)
        return LIST_PUSH(graph->arena, &graph->conditions, (Condition){conjunct, .inputs = inputs_of(graph, conjunct)});
    uint32_t first, second;
    TRY(find_member(graph, conjunct->args[0], &first));
    TRY(find_member(graph, conjunct->args[1], &second));
    Member *members = graph->members.items;
    for (uint32_t i = 0, merged = members[second].class_id; i < graph->members.count; i++)
        if (members[i].class_id == merged) members[i].class_id = members[first].class_id;
    return STATUS_OK;
}

static bool is_within(InputSet inputs, InputSet set) { return !(inputs & ~set); }

/* The work of joining two trees, by the rows that it gives or, without keys, the pairs that it tries. */
static double appraise(const Graph *graph, const Tree *a, const Tree *b, double *rows) {
    const Member *members = graph->members.items, *best[2][MAX_MEMBERS + 2] = {0};
    for (uint32_t i = 0; i < graph->members.count; i++) {
        if (!is_within(members[i].inputs, a->inputs) && !is_within(members[i].inputs, b->inputs)) continue;
        const Member **chosen = &best[is_within(members[i].inputs, b->inputs)][members[i].class_id];
        if (!*chosen || members[i].spread.table_rows > (*chosen)->spread.table_rows) *chosen = &members[i];
    }
    KeysGuess guess = KEYS_GUESS_NONE;
    bool has_keys = false, has_conditions = false;
    for (uint32_t i = 0; i < graph->members.count; i++) {
        if (!best[0][i] || !best[1][i]) continue;
        keys_guess_add(&guess, best[0][i]->spread, best[1][i]->spread);
        has_keys = true;
    }
    for (uint32_t i = 0; i < graph->conditions.count; i++) {
        InputSet inputs = graph->conditions.items[i].inputs;
        has_conditions |= is_within(inputs, a->inputs | b->inputs) && (inputs & a->inputs) && (inputs & b->inputs);
    }
    double pairs = fmin(a->rows * b->rows, 1e30);
    *rows = fmax(pairs * keys_guess_share(&guess) * (has_conditions ? PAIR_CONDITION_SHARE : 1), 1);
    return has_keys ? *rows : has_conditions ? pairs : pairs * 1e30;
}

static Status equate_members(Graph *graph, InputSet first, InputSet second, ExprList *conjuncts) {
    Member *members = graph->members.items, *end = members + graph->members.count;
    for (const Member *a = members; a < end; a++) {
        for (const Member *b = members; b < end && is_within(a->inputs, first); b++) {
            if (a->class_id != b->class_id || a->known_id == b->known_id || !is_within(b->inputs, second)) continue;
            const Expr *equality;
            TRY(expr_new_compare(graph->arena, COMPARE_EQUAL, a->expr, b->expr, &equality));
            TRY(LIST_PUSH(graph->arena, conjuncts, equality));
            uint32_t merged = b->known_id;
            for (Member *member = members; member < end; member++)
                if (member->known_id == merged) member->known_id = a->known_id;
        }
    }
    return STATUS_OK;
}

static Status join_trees(Graph *graph, Tree *a, const Tree *b) {
    InputSet both = a->inputs | b->inputs;
    bool is_last = graph->trees.count == 2;
    ExprList conjuncts = {0};
    TRY(equate_members(graph, a->inputs, b->inputs, &conjuncts));
    TRY(equate_members(graph, both, both, &conjuncts));
    for (uint32_t i = 0; i < graph->conditions.count; i++) {
        Condition *condition = &graph->conditions.items[i];
        const Expr *expr = condition->expr;
        if (condition->is_applied || !is_within(condition->inputs, both)) continue;
        condition->is_applied = is_last || !expr->can_fail;
        if (!condition->is_applied) {
            if (!(condition->inputs & a->inputs) || !(condition->inputs & b->inputs)) continue;
            TRY(expr_new_lenient(graph->arena, expr, &expr));
        }
        TRY(LIST_PUSH(graph->arena, &conjuncts, expr));
    }
    appraise(graph, a, b, &a->rows);
    a->inputs = both;
    TRY(plan_new_join(graph->planner->builder, a->node, b->node, &(Join){.kind = JOIN_INNER}, &a->node));
    a->node->likely_rows = a->rows;
    return join_set_conjuncts(graph->arena, a->node, &conjuncts);
}

static Status join_cheapest(Graph *graph) {
    Tree *trees = graph->trees.items;
    uint32_t first = 0, second = 1, count = graph->trees.count;
    double least = INFINITY, rows;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = i + 1; j < count; j++) {
            double cost = appraise(graph, &trees[i], &trees[j], &rows);
            if (cost < least) least = cost, first = i, second = j;
        }
    }
    TRY(join_trees(graph, &trees[first], &trees[second]));
    memmove(trees + second, trees + second + 1, (--graph->trees.count - second) * sizeof *trees);
    return STATUS_OK;
}

static Status order_joins(Planner *planner, Plan **place) {
    Plan *top = *place;
    uint32_t input_count = count_inputs(top);
    if (input_count < 3 || input_count > MAX_INPUTS) {
        for (uint32_t i = 0; i < top->input_count; i++) TRY(order_joins(planner, &top->inputs[i]));
        return STATUS_OK;
    }
    Graph graph = {.planner = planner, .arena = planner->arena};
    TRY(take_apart(&graph, top));
    for (uint32_t i = 0; i < graph.conjuncts.count; i++) TRY(add_conjunct(&graph, graph.conjuncts.items[i]));
    while (graph.trees.count > 1) TRY(join_cheapest(&graph));
    *place = graph.trees.items->node;
    (*place)->columns = top->columns;
    (*place)->column_count = top->column_count;
    return STATUS_OK;
}

const Rule rule_order_joins = {.name = "order_joins", .order = RULE_AT_ROOT, .apply = order_joins};
