/* bind/grouping.c: collecting a SELECT's group keys and aggregates, each once, and rewriting what reads them. */
#include "base/hash.h"
#include "bind/lambda.h"
#include "bind/multi_value.h"
#include "plan/compose.h"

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
    Column column = plan_new_column(b->builder, name, call->kernel.result);
    TRY(binder_stand_in(b, &column, (StandIn){.role = ROLE_AGGREGATE}));
    return LIST_PUSH(b->arena, &grouping->call_columns, column);
}

typedef struct Owner {
    const Binder *binder;
    const Clause *clause;
    Outer *outer; /* the nearest whose values are read */
    bool is_local;
} Owner;

static Status find_owner(void *context, const Expr **expr) {
    Owner *owner = context;
    for (uint32_t i = 0; (*expr)->has_columns && i < (*expr)->arg_count; i++)
        TRY(find_owner(context, (const Expr **)&(*expr)->args[i]));
    if ((*expr)->kind != EXPR_COLUMN) return STATUS_OK;
    StandIn stand_in = binder_role(owner->binder, (*expr)->column.id);
    owner->is_local |= stand_in.role != ROLE_OUTER;
    if (owner->is_local) return STATUS_OK;
    Outer *nearer = owner->clause->context->outer;
    while (nearer != owner->outer && nearer != stand_in.outer) nearer = nearer->clause.context->outer;
    owner->outer = nearer;
    return STATUS_OK;
}

static Status fail_misplaced_aggregate(const Clause *clause, Span span) {
    Binder *b = clause->binder;
    if (strcmp(clause->name, "WHERE") == 0) error_hint(b->error, "Use HAVING to filter groups.");
    return error_at(b->error, STATUS_BIND, span, "aggregates are not allowed in %s", clause->name);
}

/* An aggregate that reads nothing but an enclosing query's columns belongs to that query. */
Status bind_aggregate(const Clause *clause, const AggregateFunction *function, const Ast *ast, const Expr **out) {
    Binder *b = clause->binder;
    bool has_outer = clause->context && clause->context->outer;
    if (!clause->allows_aggregates && !has_outer) return fail_misplaced_aggregate(clause, ast->span);
    Clause inner = *clause;
    inner.name = "the argument or FILTER of another aggregate";
    inner.allows_aggregates = inner.prefers_aliases = false;
    inner.windows = NULL;
    AggregateCall call = {.function = function};
    TRY(bind_aggregate_call(&inner, ast, &call));

    Owner owner = {.binder = b, .clause = clause};
    if (has_outer) TRY(aggregate_call_visit_exprs(&call, find_owner, &owner));
    if (owner.outer && !owner.is_local && owner.outer->clause.grouping) {
        TRY(binder_expand(b, ast->span));
        return bind_in_outer(owner.outer, ast, out);
    }
    if (!clause->allows_aggregates) return fail_misplaced_aggregate(clause, ast->span);
    Str name;
    uint32_t position;
    TRY(ast_text(b->arena, ast, &name));
    TRY(add_call(b, clause->grouping, &call, name, &position));
    return binder_column(b, &clause->grouping->call_columns.items[position], ast->span, out);
}

/* From the root down, so that the largest part that is a key is replaced. */
Status grouping_lift(Binder *b, const Grouping *grouping, const Expr **expr) {
    const Expr *node = *expr;
    if (!node->has_columns && !node->is_volatile) return STATUS_OK; /* a function may need its constant as one */
    uint32_t key = expr_set_find(&grouping->keys, node);
    if (key != INDEX_NONE) return binder_column(b, &grouping->key_columns.items[key], node->span, expr);
    if (node->kind == EXPR_ELEMENT) return elements_refuse(b, node);
    if (node->kind == EXPR_COLUMN) {
        if (binder_role(b, node->column.id).role != ROLE_INPUT) return STATUS_OK;
        error_hint(b->error, "Add it to GROUP BY, or use any_value(%.*s) if any of the group's values will do.",
                   STR_ARG(node->column.name));
        return error_at(b->error, STATUS_BIND, node->span,
                        "column \"%.*s\" must appear in GROUP BY or be inside an aggregate",
                        STR_ARG(node->column.name));
    }
    if (node->kind == EXPR_LAMBDA) return lambda_lift(b, grouping, expr);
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
    Level below = {.binder = b, .plan = plan};
    const Expr **keys; /* a copy, since later levels look for the keys as they were bound */
    TRY(ARENA_COPY(b->arena, grouping->keys.exprs.items, key_count, &keys));
    TRY(elements_number(b, keys, key_count, grouping->calls.items, grouping->calls.count));
    for (uint32_t i = 0; i < key_count; i++) TRY(level_prepare(&below, &keys[i]));
    for (uint32_t i = 0; i < grouping->calls.count; i++)
        TRY(aggregate_call_visit_exprs(&grouping->calls.items[i], level_prepare, &below));
    Column *columns;
    TRY(ARENA_ARRAY(b->arena, key_count + grouping->calls.count, &columns));
    for (uint32_t i = 0; i < key_count; i++) columns[i] = grouping->key_columns.items[i];
    for (uint32_t i = 0; i < grouping->calls.count; i++) columns[key_count + i] = grouping->call_columns.items[i];
    return plan_new_aggregate(b->builder, *plan, keys, key_count, grouping->calls.items, grouping->calls.count, columns,
                              plan);
}
