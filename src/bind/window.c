/* bind/window.c: calls share a node, and so a sort, if they have one partitioning and one's order begins another's. */
#include "bind/window.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/limits.h"
#include "bind/window_spec.h"
#include "function/name.h"

typedef struct Windowed {
    WindowKeys keys;
    WindowCall call;
    Column column;
} Windowed;

struct Windows {
    NamedWindows named;
    LIST_OF(Windowed) calls;
    HashIndex hashes;
};

Status windows_new(Binder *b, const AstWindowList *definitions, Windows **out) {
    TRY(ARENA_NEW(b->arena, out));
    return named_windows_init(b, definitions, &(*out)->named);
}

static bool same_partitions(const WindowKeys *a, const WindowKeys *b) {
    if (a->partition.exprs.count != b->partition.exprs.count) return false;
    for (uint32_t i = 0; i < a->partition.exprs.count; i++) {
        const Expr *key = a->partition.exprs.items[i];
        bool is_shared = false;
        for (uint32_t j = 0; !is_shared && j < b->partition.exprs.count; j++)
            is_shared = expr_equal(key, b->partition.exprs.items[(i + j) % b->partition.exprs.count]);
        if (!is_shared) return false;
    }
    return true;
}

/* Whether rows that are sorted for `keys` are sorted for `wanted` too. */
static bool keys_serve(const WindowKeys *keys, const WindowKeys *wanted) {
    if (wanted->order_count > keys->order_count) return false;
    for (uint32_t i = 0; i < wanted->order_count; i++) {
        const SortKey *a = &keys->order[i], *b = &wanted->order[i];
        if (a->descending != b->descending || a->nulls_first != b->nulls_first || !expr_equal(a->expr, b->expr))
            return false;
    }
    return same_partitions(keys, wanted) && same_partitions(wanted, keys);
}

static Status add_hash(void *hash, const Expr **expr) {
    *(uint64_t *)hash += hash_word((*expr)->hash);
    return STATUS_OK;
}

static Status visit_windowed(Windowed *windowed, ExprVisitor *visit, void *context) {
    WindowKeys *keys = &windowed->keys;
    for (uint32_t i = 0; i < keys->partition.exprs.count; i++) TRY(visit(context, &keys->partition.exprs.items[i]));
    for (uint32_t i = 0; i < keys->order_count; i++) TRY(visit(context, &keys->order[i].expr));
    return window_call_visit_exprs(&windowed->call, visit, context);
}

/* The column of the call, which is added unless an equal one is there. */
static Status add_call(Binder *b, Windows *windows, const Ast *ast, Windowed *added, const Expr **out) {
    uint64_t hash = 0;
    TRY(visit_windowed(added, add_hash, &hash));
    for (uint32_t cursor = 0, at; (at = hash_index_next(&windows->hashes, hash, &cursor)) != INDEX_NONE;) {
        const Windowed *earlier = &windows->calls.items[at];
        if (window_call_equal(&earlier->call, &added->call) && keys_serve(&earlier->keys, &added->keys))
            return binder_column(b, &earlier->column, ast->span, out);
    }
    Str name;
    TRY(ast_text(b->arena, ast, &name));
    added->column = plan_new_column(b->builder, name, added->call.call.kernel.result);
    TRY(binder_stand_in(b, &added->column, (StandIn){.role = ROLE_WINDOW}));
    TRY(hash_index_add(b->arena, &windows->hashes, hash, windows->calls.count));
    TRY(LIST_PUSH(b->arena, &windows->calls, *added));
    return binder_column(b, &added->column, ast->span, out);
}

static Status bind_function_call(const Clause *clause, const Ast *ast, WindowCall *call) {
    Binder *b = clause->binder;
    const WindowFunction *function = call->function;
    const char *extra = ast->call.distinct ? "DISTINCT" : ast->call.filter ? "FILTER" : NULL;
    if (extra)
        return error_at(b->error, STATUS_BIND, ast->span, "%s applies only to aggregates, and %s is not one", extra,
                        function->name);
    if (ast->call.order_by.count) {
        error_hint(b->error, "Put the ORDER BY in the window.");
        return error_at(b->error, STATUS_UNSUPPORTED, ast->span, "%s cannot have an ORDER BY of its own",
                        function->name);
    }
    if (ast->call.nulls && !window_kind_picks_value(function->kind))
        return error_at(b->error, STATUS_BIND, ast->span, "%s has no NULLs to ignore or respect", function->name);
    Operands operands;
    TRY(operands_bind(clause, ast->args.items, ast->args.count, 1, &operands));
    call->ignores_nulls = ast->call.nulls == AST_IGNORE_NULLS;
    call->call = (AggregateCall){.args = operands.exprs, .arg_count = operands.count, .span = ast->span};
    Status status =
        window_function_bind(function, b->arena, b->error, operands.args, operands.count, &call->call.kernel.result);
    TRY(binder_locate(b, status, ast->span));
    return operands_cast(b, &operands);
}

static Status fail_unknown_function(Binder *b, const Ast *ast) {
    if (scalar_function_find(ast->text))
        return error_at(b->error, STATUS_BIND, ast->span,
                        "OVER applies only to aggregates and window functions, and %.*s is neither",
                        STR_ARG(ast->text));
    Suggestion suggestion = {.wanted = ast->text};
    window_function_suggest(&suggestion);
    aggregate_function_suggest(&suggestion);
    suggestion_hint(&suggestion, b->error);
    return error_at(b->error, STATUS_BIND, ast->span, "no window function or aggregate named \"%.*s\"",
                    STR_ARG(ast->text));
}

/* first and first_value are one thing, as are the lasts. The function is faster; the aggregate takes more clauses. */
static void find_function(const Ast *ast, WindowCall *call) {
    bool needs_aggregate = ast->call.distinct || ast->call.filter || ast->call.order_by.count;
    Str name = ast->text;
    if (function_name_matches(name, "first", "first_value")) name = needs_aggregate ? STR("first") : STR("first_value");
    if (function_name_matches(name, "last", "last_value")) name = needs_aggregate ? STR("last") : STR("last_value");
    call->function = window_function_find(name);
    if (!call->function) call->call.function = aggregate_function_find(name);
}

Status bind_window_call(const Clause *clause, const Ast *ast, const Expr **out) {
    Binder *b = clause->binder;
    if (!clause->windows) {
        if (strcmp(clause->name, "WHERE") == 0 || strcmp(clause->name, "HAVING") == 0)
            error_hint(b->error, "Use QUALIFY to filter by a window function.");
        return error_at(b->error, STATUS_BIND, ast->span, "window functions are not allowed in %s", clause->name);
    }
    Clause inner = *clause;
    inner.name = "the arguments or the window of another";
    inner.windows = NULL;
    inner.prefers_aliases = false;
    Windowed *added; /* not on the stack, since binding recurses */
    TRY(ARENA_NEW(b->arena, &added));
    WindowCall *call = &added->call;
    find_function(ast, call);
    if (!call->function && !call->call.function) return fail_unknown_function(b, ast);
    TRY(call->function ? bind_function_call(&inner, ast, call) : bind_aggregate_call(&inner, ast, &call->call));
    TRY(bind_window_spec(&inner, &clause->windows->named, ast->call.window, &added->keys, &call->frame));
    if (!window_kind_has_frame(window_call_kind(call))) call->frame = (Frame){0};
    call->order_count = added->keys.order_count;
    return add_call(b, clause->windows, ast, added, out);
}

Status window_refuse_without_over(const Clause *clause, const Ast *ast) {
    const WindowFunction *function = window_function_find(ast->text);
    if (!function || aggregate_function_find(ast->text)) return STATUS_OK;
    error_hint(clause->binder->error, "Add a window, such as OVER (PARTITION BY a ORDER BY b).");
    return error_at(clause->binder->error, STATUS_BIND, ast->span, "%s is a window function, and needs OVER",
                    function->name);
}

Status windows_visit_exprs(Windows *windows, ExprVisitor *visit, void *context) {
    for (uint32_t i = 0; i < windows->calls.count; i++) TRY(visit_windowed(&windows->calls.items[i], visit, context));
    return STATUS_OK;
}

/* The nodes are stacked in this order. */
typedef enum Tier {
    TIER_INPUT_ORDER, /* has no keys, so takes the rows as they come */
    TIER_PARTITIONED,
    TIER_ORDERED, /* leaves all the rows in its order */
    TIER_COUNT,
} Tier;

typedef struct Node {
    Tier tier;
    const WindowKeys *keys;
    LIST_OF(WindowCall) calls;
    ColumnList columns;
} Node;

typedef LIST_OF(Node) NodeList;

static Tier tier_of(const WindowKeys *keys) {
    return keys->partition.exprs.count ? TIER_PARTITIONED : keys->order_count ? TIER_ORDERED : TIER_INPUT_ORDER;
}

static bool needs_input_order(const Windowed *windowed) {
    const WindowCall *call = &windowed->call;
    bool is_total = !call->function && frame_is_whole_partition(&call->frame) && !call->call.kernel.depends_on_order;
    return tier_of(&windowed->keys) == TIER_INPUT_ORDER && !is_total;
}

static Status place_call(Binder *b, const Windowed *windowed, NodeList *nodes) {
    const WindowKeys *keys = &windowed->keys;
    uint32_t at = 0;
    for (; at < nodes->count; at++) {
        Node *node = &nodes->items[at];
        bool keeps_input_order = !node->keys->order_count;
        if (keys_serve(node->keys, keys) && (keeps_input_order || !needs_input_order(windowed))) break;
    }
    if (at == nodes->count) TRY(LIST_PUSH(b->arena, nodes, (Node){.tier = tier_of(keys), .keys = keys}));
    TRY(LIST_PUSH(b->arena, &nodes->items[at].calls, windowed->call));
    return LIST_PUSH(b->arena, &nodes->items[at].columns, windowed->column);
}

static int compare_by_order_length(const void *left, const void *right) {
    const Windowed *a = left, *b = right;
    if (a->keys.order_count != b->keys.order_count) return a->keys.order_count > b->keys.order_count ? -1 : 1;
    return (a->column.id > b->column.id) - (a->column.id < b->column.id);
}

Status windows_plan(Binder *b, Windows *windows, Plan **plan) {
    if (!windows->calls.count) return STATUS_OK;
    NodeList nodes = {0};
    qsort(windows->calls.items, windows->calls.count, sizeof *windows->calls.items, compare_by_order_length);
    for (uint32_t i = 0; i < windows->calls.count; i++) {
        const Windowed *windowed = &windows->calls.items[i];
        TRY(place_call(b, windowed, &nodes));
        if (nodes.count > LIMIT_NESTING) return binder_fail_nesting(b, windowed->call.call.span);
    }
    for (Tier tier = 0; tier < TIER_COUNT; tier++) {
        for (uint32_t i = 0; i < nodes.count; i++) {
            const Node *node = &nodes.items[i];
            Window window = {.partition_keys = node->keys->partition.exprs.items,
                             .partition_key_count = node->keys->partition.exprs.count,
                             .order = node->keys->order,
                             .order_count = node->keys->order_count,
                             .calls = node->calls.items,
                             .call_count = node->calls.count};
            if (node->tier == tier) TRY(plan_new_window(b->builder, *plan, &window, node->columns.items, plan));
        }
    }
    return STATUS_OK;
}
