#include "bind/group_sets.h"

#include "base/hash.h"
#include "base/limits.h"
#include "plan/compose.h"

#define GROUPING_MAX_ARGS 63 /* the bits of a BIGINT that is not negative */

/* Sets */

Status groups_list_keys(Arena *arena, const AstGroupList *groups, AstList *keys) {
    for (uint32_t i = 0; i < groups->count; i++) {
        const AstGroup *group = &groups->items[i];
        for (uint32_t j = 0; j < group->keys.count; j++) TRY(LIST_PUSH(arena, keys, group->keys.items[j]));
        TRY(groups_list_keys(arena, &group->items, keys));
    }
    return STATUS_OK;
}

/* Exact up to the limit, and otherwise just above it. */
static uint32_t count_sets(const AstGroup *group) {
    uint32_t count = group->kind != AST_GROUP_SETS;
    for (uint32_t i = 0; i < group->items.count && count <= LIMIT_GROUPING_SETS; i++)
        count += group->kind == AST_GROUP_CUBE ? count : count_sets(&group->items.items[i]);
    return MIN(count, LIMIT_GROUPING_SETS + 1);
}

static uint32_t count_keys(const AstGroup *group) {
    uint32_t count = group->keys.count;
    for (uint32_t i = 0; i < group->items.count; i++) count += count_keys(&group->items.items[i]);
    return count;
}

static Status check_set_count(Binder *b, const AstGroupList *groups) {
    for (uint32_t i = 0, count = 1; i < groups->count; i++) {
        count *= count_sets(&groups->items[i]);
        if (count > LIMIT_GROUPING_SETS)
            return error_at(b->error, STATUS_LIMIT, groups->items[i].span,
                            "GROUP BY exceeds the limit of %u grouping sets", LIMIT_GROUPING_SETS);
    }
    return STATUS_OK;
}

/* Only the first SET_KEYS_MAX keys can be absent from a set, so where there are more, the plain ones go last. */
static Status add_varying_keys(Binder *b, const AstGroupList *groups, bool all_vary, const SelectItem **next,
                               Grouping *grouping) {
    for (uint32_t i = 0; i < groups->count; i++) {
        const AstGroup *group = &groups->items[i];
        for (const SelectItem *end = *next + count_keys(group); *next < end; ++*next)
            if (all_vary || group->kind != AST_GROUP_KEYS)
                TRY(grouping_add_key(b, grouping, (*next)->expr, (*next)->name));
        if (grouping->key_columns.count > SET_KEYS_MAX)
            return error_at(b->error, STATUS_LIMIT, group->span,
                            "GROUP BY exceeds the limit of %u keys in ROLLUP, CUBE and GROUPING SETS", SET_KEYS_MAX);
    }
    return STATUS_OK;
}

/* Each has a bit for every key that a set has. */
typedef LIST_OF(uint64_t) MaskList;

typedef struct Expansion {
    Arena *arena;
    const Grouping *grouping;
    const SelectItem *next; /* of the keys as they are written */
} Expansion;

static uint64_t take_keys(Expansion *expansion, const AstGroup *group) {
    uint64_t mask = 0;
    for (uint32_t i = 0; i < group->keys.count; i++) {
        uint32_t key = expr_set_find(&expansion->grouping->keys, expansion->next++->expr);
        if (key < SET_KEYS_MAX) mask |= (uint64_t)1 << key;
    }
    return mask;
}

/* Append the group's sets. */
static Status expand(Expansion *expansion, const AstGroup *group, MaskList *masks) {
    uint32_t first = masks->count;
    if (group->kind != AST_GROUP_SETS) TRY(LIST_PUSH(expansion->arena, masks, take_keys(expansion, group)));
    for (uint32_t i = 0; i < group->items.count; i++) {
        if (group->kind == AST_GROUP_SETS) {
            TRY(expand(expansion, &group->items.items[i], masks));
            continue;
        }
        uint64_t keys = take_keys(expansion, &group->items.items[i]);
        for (uint32_t end = masks->count, at = group->kind == AST_GROUP_CUBE ? first : end - 1; at < end; at++) {
            uint64_t finer = masks->items[at] | keys;
            TRY(LIST_PUSH(expansion->arena, masks, finer));
        }
    }
    return STATUS_OK;
}

/* Every way of taking one set from each group. */
static Status expand_product(Expansion *expansion, const AstGroupList *groups, GroupingSetList *sets) {
    Arena *arena = expansion->arena;
    uint64_t all = grouping_set_empty(expansion->grouping->key_columns.count), common = 0;
    MaskList masks = {0};
    TRY(LIST_PUSH(arena, sets, (GroupingSet){.absent = all, .parent = FROM_INPUT}));
    for (uint32_t i = 0; i < groups->count; i++) {
        masks.count = 0;
        TRY(expand(expansion, &groups->items[i], &masks));
        if (masks.count == 1) {
            common |= masks.items[0];
            continue;
        }
        GroupingSetList before = *sets;
        *sets = (GroupingSetList){0};
        for (uint32_t j = 0; j < before.count * masks.count; j++) {
            GroupingSet set = before.items[j / masks.count];
            set.absent &= ~masks.items[j % masks.count];
            TRY(LIST_PUSH(arena, sets, set));
        }
    }
    for (uint32_t i = 0; i < sets->count; i++) sets->items[i].absent &= ~common;
    return STATUS_OK;
}

Status group_sets_bind(Binder *b, const AstSelect *ast, const SelectItem *keys, uint32_t key_count,
                       Grouping *grouping) {
    TRY(check_set_count(b, &ast->group_by));
    if (ast->has_grouping_sets && key_count > SET_KEYS_MAX) {
        const SelectItem *next = keys;
        TRY(add_varying_keys(b, &ast->declared_keys, true, &next, grouping));
        TRY(add_varying_keys(b, &ast->group_by, false, &next, grouping));
    }
    for (uint32_t i = 0; i < key_count; i++) {
        TRY(grouping_add_key(b, grouping, keys[i].expr, keys[i].name));
        if (expr_set_find(&grouping->written_keys, keys[i].expr) == INDEX_NONE)
            TRY(expr_set_append(b->arena, &grouping->written_keys, keys[i].expr));
    }
    if (!ast->has_grouping_sets) return STATUS_OK;
    Expansion expansion = {b->arena, grouping, keys};
    for (uint32_t i = 0; i < ast->declared_keys.count; i++) expansion.next += ast->declared_keys.items[i].keys.count;
    TRY(expand_product(&expansion, &ast->group_by, &grouping->sets));
    if (grouping->sets.count == 1 && !grouping->sets.items[0].absent) grouping->sets.count = 0;
    return STATUS_OK;
}

/* Constant keys */

Status group_sets_name_constant(Binder *b, Grouping *grouping, SelectItem *item) {
    if (expr_set_find(&grouping->constants, item->expr) == INDEX_NONE) {
        Column column = plan_new_column(b->builder, item->name, item->expr->type);
        TRY(expr_set_append(b->arena, &grouping->constants, item->expr));
        TRY(LIST_PUSH(b->arena, &grouping->constant_columns, column));
    }
    return group_sets_find_constant(b, grouping, &item->expr);
}

Status group_sets_find_constant(Binder *b, const Grouping *grouping, const Expr **expr) {
    uint32_t at = expr_set_find(&grouping->constants, *expr);
    return at == INDEX_NONE ? STATUS_OK : binder_column(b, &grouping->constant_columns.items[at], (*expr)->span, expr);
}

static Status project_constants(Binder *b, const Column *columns, const Expr *const *values, uint32_t count,
                                Plan **plan) {
    if (!count) return STATUS_OK;
    const Plan *input = *plan;
    const Expr **exprs;
    Column *all;
    TRY(ARENA_ARRAY(b->arena, input->column_count + count, &exprs));
    TRY(ARENA_ARRAY(b->arena, input->column_count + count, &all));
    for (uint32_t i = 0; i < input->column_count; i++) {
        all[i] = input->columns[i];
        TRY(expr_new_column(b->arena, &all[i], &exprs[i]));
    }
    for (uint32_t i = 0; i < count; i++) {
        all[input->column_count + i] = columns[i];
        exprs[input->column_count + i] = values[i];
    }
    return compose_project(b->builder, all, exprs, input->column_count + count, plan);
}

/* grouping() */

static bool has_arguments(const GroupingUse *use, const ExprList *args) {
    bool same = use->args.count == args->count;
    for (uint32_t i = 0; same && i < args->count; i++) same = expr_equal(use->args.items[i], args->items[i]);
    return same;
}

/* The select list is bound before the keys, so the arguments are matched with them later. */
static Status add_use(Binder *b, Grouping *grouping, const Ast *ast, const ExprList *args, const Expr **out) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < args->count; i++) hash = hash_combine(hash, args->items[i]->hash);
    for (uint32_t cursor = 0, at; (at = hash_index_next(&grouping->use_hashes, hash, &cursor)) != INDEX_NONE;)
        if (has_arguments(&grouping->uses.items[at], args))
            return binder_column(b, &grouping->uses.items[at].column, ast->span, out);
    Str name;
    TRY(ast_text(b->arena, ast, &name));
    GroupingUse use = {ast, *args, plan_new_column(b->builder, name, type_of(TYPE_BIGINT))};
    TRY(binder_stand_in(b, &use.column, (StandIn){.role = ROLE_AGGREGATE}));
    TRY(hash_index_add(b->arena, &grouping->use_hashes, hash, grouping->uses.count));
    TRY(LIST_PUSH(b->arena, &grouping->uses, use));
    return binder_column(b, &use.column, ast->span, out);
}

/* Like an aggregate, one that reads nothing but an enclosing query's columns belongs to that query. */
Status bind_grouping(const Clause *clause, const Ast *ast, const Expr **out) {
    Binder *b = clause->binder;
    ExprList args = {0};
    uint32_t roles = 0;
    for (uint32_t i = 0; i < ast->args.count; i++) {
        const Expr *arg;
        Clause inner = *clause;
        inner.prefers_aliases = false;
        TRY(bind_expr(&inner, ast->args.items[i], &arg));
        TRY(LIST_PUSH(b->arena, &args, arg));
        roles |= expr_roles(b, arg) | (arg->has_elements ? ROLE_INPUT : 0); /* An element is made by this query. */
    }
    if (roles == ROLE_OUTER && clause->context->outer->clause.grouping) {
        TRY(binder_expand(b, ast->span));
        return bind_in_outer(clause->context->outer, ast, out);
    }
    if (clause->allows_aggregates) return add_use(b, clause->grouping, ast, &args, out);
    return error_at(b->error, STATUS_BIND, ast->span, "%.*s is not allowed in %s", STR_ARG(ast->text), clause->name);
}

static Status resolve_use(Binder *b, const Grouping *grouping, const GroupingUse *use, AggregateCall *out) {
    const Ast *ast = use->ast;
    const ExprList *args = use->args.count ? &use->args : &grouping->written_keys.exprs;
    if (!grouping->key_columns.count)
        return error_at(b->error, STATUS_BIND, ast->span, "%.*s needs a GROUP BY with keys", STR_ARG(ast->text));
    if (args->count > GROUPING_MAX_ARGS)
        return error_at(b->error, STATUS_LIMIT, ast->span, "%.*s exceeds the limit of %u keys", STR_ARG(ast->text),
                        GROUPING_MAX_ARGS);
    uint32_t *keys;
    TRY(ARENA_ARRAY(b->arena, args->count, &keys));
    for (uint32_t i = 0; i < args->count; i++) {
        const Expr *key = args->items[i];
        TRY(group_sets_find_constant(b, grouping, &key));
        keys[i] = expr_set_find(&grouping->keys, key);
        if (keys[i] == INDEX_NONE)
            return error_at(b->error, STATUS_BIND, ast->args.items[i]->span,
                            "an argument of %.*s must be one of the keys of GROUP BY", STR_ARG(ast->text));
    }
    return grouping_call_new(b->arena, keys, args->items, args->count, ast->span, out);
}

Status group_sets_plan(Binder *b, Grouping *grouping, AggregateHints hints, Plan **plan) {
    ColumnList zero_columns = {0}; /* under a plain GROUP BY, no key is ever absent */
    ExprList zeros = {0};
    for (uint32_t i = 0; i < grouping->uses.count; i++) {
        const GroupingUse *use = &grouping->uses.items[i];
        AggregateCall call;
        TRY(resolve_use(b, grouping, use, &call));
        if (grouping->sets.count) {
            TRY(LIST_PUSH(b->arena, &grouping->calls, call));
            TRY(LIST_PUSH(b->arena, &grouping->call_columns, use->column));
        } else {
            const Expr *zero;
            TRY(binder_constant(b, value_integer(use->column.type, 0), call.span, &zero));
            TRY(LIST_PUSH(b->arena, &zeros, zero));
            TRY(LIST_PUSH(b->arena, &zero_columns, use->column));
        }
    }
    const ExprList *constants = &grouping->constants.exprs;
    TRY(project_constants(b, grouping->constant_columns.items, constants->items, constants->count, plan));
    TRY(grouping_plan(b, grouping, plan));
    (*plan)->aggregate.hints = hints;
    (*plan)->aggregate.sets = grouping->sets;
    return project_constants(b, zero_columns.items, zeros.items, zeros.count, plan);
}
