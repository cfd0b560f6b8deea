/* bind/grouping.c: collecting a SELECT's group keys and aggregates, each once, and rewriting what reads them. */
#include "base/hash.h"
#include "bind/binder.h"

uint32_t expr_set_find(const ExprSet *set, const Expr *expr) {
    for (uint32_t cursor = 0, at; (at = hash_index_next(&set->hashes, expr->hash, &cursor)) != INDEX_NONE;)
        if (expr_equal(set->exprs.items[at], expr)) return at;
    return INDEX_NONE;
}

Status expr_set_append(Arena *arena, ExprSet *set, const Expr *expr) {
    if (expr_set_find(set, expr) == INDEX_NONE) TRY(hash_index_add(arena, &set->hashes, expr->hash, set->exprs.count));
    return LIST_PUSH(arena, &set->exprs, expr);
}

Status grouping_add_key(Binder *b, Grouping *grouping, const Expr *key, Str name) {
    if (expr_set_find(&grouping->keys, key) != INDEX_NONE) return STATUS_OK;
    TRY(expr_set_append(b->arena, &grouping->keys, key));
    return LIST_PUSH(b->arena, &grouping->key_columns, plan_new_column(b->builder, name, key->type));
}

static uint64_t hash_call(const AggregateCall *call) {
    uint64_t hash = hash_combine((uintptr_t)call->function, call->filter ? call->filter->hash : 0);
    for (uint32_t i = 0; i < call->arg_count; i++) hash = hash_combine(hash, call->args[i]->hash);
    return hash;
}

/* The position of the call, which is added unless an equal one is there. */
static Status add_call(Binder *b, Grouping *grouping, const AggregateCall *call, Str name, uint32_t *out) {
    uint64_t hash = hash_call(call);
    for (uint32_t cursor = 0; (*out = hash_index_next(&grouping->call_hashes, hash, &cursor)) != INDEX_NONE;)
        if (aggregate_call_equal(&grouping->calls.items[*out], call)) return STATUS_OK;
    *out = grouping->calls.count;
    TRY(hash_index_add(b->arena, &grouping->call_hashes, hash, *out));
    TRY(LIST_PUSH(b->arena, &grouping->calls, *call));
    return LIST_PUSH(b->arena, &grouping->call_columns, plan_new_column(b->builder, name, call->kernel.result));
}

/* Complete a call that has its function and span. */
static Status resolve_call(Binder *b, Operands *operands, AggregateCall *call) {
    AggregateBinding binding = {.arena = b->arena,
                                .error = b->error,
                                .function = call->function,
                                .args = operands->args,
                                .arg_count = operands->count};
    TRY(binder_locate(b, aggregate_function_bind(&binding), call->span));
    TRY(operands_cast(b, operands));
    call->kernel = binding.kernel;
    call->arg_count = operands->count;
    return ARENA_COPY(b->arena, operands->exprs, operands->count, &call->args);
}

Status aggregate_call_named(Binder *b, const char *name, const Expr *argument, AggregateCall *out) {
    Argument description = {.type = argument ? argument->type : NULL};
    *out = (AggregateCall){.function = aggregate_function_find(str_from_c(name))};
    return resolve_call(b, &(Operands){&argument, &description, argument ? 1 : 0}, out);
}

/* count(a, b) counts the rows in which neither is NULL: it becomes count(row(a, b)) under a filter that says so. */
static Status combine_counted(Binder *b, Operands *operands, AggregateCall *call) {
    const Type *boolean = type_of(TYPE_BOOLEAN);
    ExprList terms = {0};
    if (call->filter) TRY(LIST_PUSH(b->arena, &terms, call->filter));
    for (uint32_t i = 0; i < operands->count; i++) {
        const Expr *is_null, *is_present;
        TRY(binder_repeat(b, operands->exprs[i], 1, call->span));
        TRY(expr_new(b->arena,
                     &(Expr){.kind = EXPR_IS_NULL, .type = boolean, .args = &operands->exprs[i], .arg_count = 1},
                     &is_null));
        TRY(expr_new(b->arena, &(Expr){.kind = EXPR_NOT, .type = boolean, .args = &is_null, .arg_count = 1},
                     &is_present));
        TRY(LIST_PUSH(b->arena, &terms, is_present));
    }
    TRY(expr_new_junction(b->arena, EXPR_AND, terms.items, terms.count, &call->filter));
    const Expr *row;
    TRY(bind_function(b, STR("row"), operands, call->span, &row));
    operands->count = 1;
    operands->exprs[0] = row;
    operands->args[0] = (Argument){.type = row->type};
    return STATUS_OK;
}

static Status bind_aggregate_call(const Clause *clause, const Ast *ast, AggregateCall *call) {
    Binder *b = clause->binder;
    Clause inner = *clause;
    inner.name = "the argument or FILTER of another aggregate";
    inner.allows_aggregates = inner.prefers_aliases = false;

    bool is_count = strcmp(call->function->name, "count") == 0;
    const Ast *only = ast->args.count == 1 ? ast->args.items[0] : NULL;
    bool counts_rows = is_count && !call->distinct && only && only->kind == AST_STAR;
    if (counts_rows && only->args.count) TRY(bind_star(&inner, only, &(SelectList){0})); /* t must exist in t.* */
    if (call->distinct && !ast->args.count)
        return error_at(b->error, STATUS_BIND, ast->span, "DISTINCT needs an argument");
    Operands operands;
    TRY(operands_bind(&inner, ast->args.items, counts_rows ? 0 : ast->args.count, 1, &operands));
    if (ast->call.filter) TRY(bind_condition(&inner, ast->call.filter, &call->filter));
    if (is_count && operands.count > 1) TRY(combine_counted(b, &operands, call));
    return resolve_call(b, &operands, call);
}

Status bind_aggregate(const Clause *clause, const AggregateFunction *function, const Ast *ast, const Expr **out) {
    Binder *b = clause->binder;
    if (!clause->allows_aggregates) {
        if (strcmp(clause->name, "WHERE") == 0) error_hint(b->error, "Use HAVING to filter groups.");
        return error_at(b->error, STATUS_BIND, ast->span, "aggregates are not allowed in %s", clause->name);
    }
    AggregateCall call = {.function = function, .distinct = ast->call.distinct, .span = ast->span};
    TRY(bind_aggregate_call(clause, ast, &call));
    Text text = {.arena = b->arena};
    Str name;
    ast_write(ast, &text);
    TRY(text_finish(&text, &name));
    uint32_t position;
    TRY(add_call(b, clause->grouping, &call, name, &position));
    return binder_column(b, &clause->grouping->call_columns.items[position], ast->span, out);
}

bool grouping_is_aggregated(const Grouping *grouping, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) return expr->column.id >= grouping->first_id;
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++)
        if (grouping_is_aggregated(grouping, expr->args[i])) return true;
    return false;
}

/* From the root down, so that the largest part that is a key is replaced. */
Status grouping_lift(Binder *b, const Grouping *grouping, const Expr **expr) {
    const Expr *node = *expr;
    if (!node->has_columns && !node->is_volatile) return STATUS_OK; /* a function may need its constant as one */
    uint32_t key = expr_set_find(&grouping->keys, node);
    if (key != INDEX_NONE) return binder_column(b, &grouping->key_columns.items[key], node->span, expr);
    if (node->kind == EXPR_COLUMN) {
        if (node->column.id >= grouping->first_id) return STATUS_OK;
        error_hint(b->error, "Add it to GROUP BY, or use any_value(%.*s) if any of the group's values will do.",
                   STR_ARG(node->column.name));
        return error_at(b->error, STATUS_BIND, node->span,
                        "column \"%.*s\" must appear in GROUP BY or be inside an aggregate",
                        STR_ARG(node->column.name));
    }
    const Expr **args;
    TRY(ARENA_COPY(b->arena, node->args, node->arg_count, &args));
    for (uint32_t i = 0; i < node->arg_count; i++) TRY(grouping_lift(b, grouping, &args[i]));
    Expr lifted = *node;
    lifted.args = args;
    return expr_new(b->arena, &lifted, expr);
}

Status grouping_plan(Binder *b, Grouping *grouping, Plan **plan) {
    uint32_t key_count = grouping->key_columns.count;
    if (!key_count && !grouping->calls.count) { /* GROUP BY () still makes one row, so give it something to hold */
        AggregateCall count;
        TRY(aggregate_call_named(b, "count", NULL, &count));
        TRY(add_call(b, grouping, &count, STR("count_star()"), &(uint32_t){0}));
    }
    Column *columns;
    TRY(ARENA_ARRAY(b->arena, key_count + grouping->calls.count, &columns));
    for (uint32_t i = 0; i < key_count; i++) columns[i] = grouping->key_columns.items[i];
    for (uint32_t i = 0; i < grouping->calls.count; i++) columns[key_count + i] = grouping->call_columns.items[i];
    return plan_new_aggregate(b->builder, *plan, grouping->keys.exprs.items, key_count, grouping->calls.items,
                              grouping->calls.count, columns, plan);
}
