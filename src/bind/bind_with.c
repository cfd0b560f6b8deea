/* bind/bind_with.c: common table expressions.
 *
 * A CTE is bound where it is first used. If it is used again and does real work, that plan becomes the definition of a
 * WITH node, which each use reads. Otherwise each use binds it afresh, and so scans only what that use needs. */
#include "bind/binder.h"
#include "plan/compose.h"
#include "source/memory_table.h"

/* For the optimizer's choice of which side of a join to build: most rounds are small. */
#define ROUND_ROW_ESTIMATE 1000

/* One binding of a WITH clause. */
struct Ctes {
    const AstQuery *ast;
    Context context; /* of the definitions; its `ctes` is this */
    Ctes *outer;
    Plan **shared; /* for each CTE, its WITH node or NULL */
};

/* A recursive CTE that is being bound. */
typedef struct Recursion {
    const AstCte *cte;
    Source *last_round; /* NULL while the seed is bound */
    const struct Recursion *outer;
} Recursion;

Status bind_with(Binder *b, const Context *context, const AstQuery *query, Plan **out) {
    Ctes *ctes;
    TRY(ARENA_NEW(b->arena, &ctes));
    *ctes = (Ctes){.ast = query, .context = *context, .outer = context->ctes};
    ctes->context.ctes = ctes;
    TRY(ARENA_ZEROS(b->arena, query->with.ctes.count, &ctes->shared));
    TRY(bind_nested(b, &ctes->context, query->with.body, out));
    /* A definition reads only those before it, so they go above it. */
    for (uint32_t i = query->with.ctes.count; i--;) {
        if (!ctes->shared[i]) continue;
        TRY(plan_set_with_body(b->builder, ctes->shared[i], *out));
        *out = ctes->shared[i];
    }
    return STATUS_OK;
}

static Status fail_shape(Binder *b, const AstCte *cte, Span span) {
    return error_at(b->error, STATUS_BIND, span,
                    "recursive CTE \"%.*s\" must be a UNION whose last query alone refers to it", STR_ARG(cte->name));
}

static Status bind_last_round(Binder *b, const Recursion *recursion, const AstTable *table, Plan **out) {
    if (recursion->cte != table->cte)
        return error_at(b->error, STATUS_UNSUPPORTED, table->span,
                        "references to a recursive CTE from within another are not supported");
    if (!recursion->last_round) return fail_shape(b, table->cte, table->span);
    return plan_new_scan(b->builder, recursion->last_round, out);
}

static Status new_last_round(Binder *b, const AstCte *cte, const Plan *seed, Source **out) {
    Field *fields;
    TRY(ARENA_ARRAY(b->arena, seed->column_count, &fields));
    for (uint32_t i = 0; i < seed->column_count; i++) fields[i] = (Field){seed->columns[i].name, seed->columns[i].type};
    TRY(memory_source_new(b->arena, cte->name, fields, seed->column_count, out));
    (*out)->row_estimate = ROUND_ROW_ESTIMATE;
    return STATUS_OK;
}

/* A WITH clause before the UNION serves both of its parts, so each gets its own. */
static Status bind_part(Binder *b, const Context *context, const AstQuery *whole, AstQuery *part, Plan **out) {
    if (whole->kind != AST_QUERY_WITH) return bind_nested(b, context, part, out);
    AstQuery *with;
    TRY(ARENA_COPY(b->arena, whole, 1, &with));
    with->with.body = part;
    return bind_nested(b, context, with, out);
}

/* The seed, which is all but the last query of the UNION, decides the types. */
static NO_INLINE Status bind_recursion(Binder *b, const Context *context, const AstCte *cte, Plan **out) {
    const AstQuery *whole = cte->query, *query = whole->kind == AST_QUERY_WITH ? whole->with.body : whole;
    if (query->kind != AST_QUERY_SET || query->set.kind != AST_UNION || query->set.by_name)
        return fail_shape(b, cte, query->span);
    AstQuery *first = query->set.inputs.items[0], *last = query->set.inputs.items[query->set.inputs.count - 1];
    if (query->set.inputs.count > 2) {
        TRY(ARENA_COPY(b->arena, query, 1, &first));
        first->set.inputs.count--;
    }
    Recursion recursion = {.cte = cte, .outer = context->recursion};
    Context inner = {.outer = context->outer, .ctes = context->ctes, .recursion = &recursion};
    Plan *seed, *step;
    TRY(bind_part(b, &inner, whole, first, &seed));
    plan_name_columns(seed, &cte->column_aliases);
    TRY(new_last_round(b, cte, seed, &recursion.last_round));
    TRY(bind_part(b, &inner, whole, last, &step));
    if (step->column_count != seed->column_count)
        return error_at(b->error, STATUS_BIND, last->span,
                        "the sides of UNION differ in their number of columns: the first has %u and this one %u",
                        seed->column_count, step->column_count);
    TRY(binder_conform(b, seed->columns, seed->column_count, last->span, &step));
    return plan_new_recurse(b->builder, seed, step, recursion.last_round, !query->set.all, out);
}

static Status bind_definition_of(Binder *b, const Context *context, const AstTable *table, Plan **out) {
    const AstCte *cte = table->cte;
    TRY(binder_expand(b, table->span));
    TRY(binder_descend(b, table->span));
    TRY(cte->is_recursive ? bind_recursion(b, context, cte, out) : bind_nested(b, context, cte->query, out));
    binder_ascend(b);
    plan_name_columns(*out, &cte->column_aliases);
    return STATUS_OK;
}

/* Whether computing it again costs no more than a scan, and gives the same rows. */
static bool is_plain(Plan *node) {
    while (!plan_is_volatile(node) && (node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT)) node = node->inputs[0];
    return !node->input_count && !plan_is_volatile(node);
}

static Status share(Binder *b, const AstTable *table, Plan *definition, Plan **with) {
    SharedHeight shared;
    TRY(binder_check_height(b, definition, table->span, &shared.height));
    TRY(plan_new_with(b->builder, table->cte->name, definition, with));
    shared.with = *with;
    return LIST_PUSH(b->arena, &b->shared_heights, shared);
}

Status bind_cte(Binder *b, const Context *context, const AstTable *table, Plan **out) {
    const AstCte *cte = table->cte;
    for (const Recursion *open = context->recursion; open; open = open->outer)
        if (open->cte == cte) return bind_last_round(b, context->recursion, table, out);
    Ctes *ctes = context->ctes;
    while (cte->position >= ctes->ast->with.ctes.count || ctes->ast->with.ctes.items[cte->position] != cte)
        ctes = ctes->outer;
    /* A recursion runs as queries of its own, which cannot read what is shared outside it. */
    bool may_share = ctes->context.recursion == context->recursion && cte->storage != AST_CTE_NOT_MATERIALIZED;
    Plan **with = &ctes->shared[cte->position];
    if (may_share && *with) return plan_new_read(b->builder, *with, out);

    Reader reader = *context->reader;
    if (cte->column_aliases.count) reader.column_aliases = &cte->column_aliases;
    bool is_renamed_twice = cte->column_aliases.count && table->column_aliases.count;
    Context inner = {ctes->context.outer, is_renamed_twice ? NULL : &reader, ctes, context->recursion};
    uint32_t pruned_count = b->pruned_count;
    TRY(bind_definition_of(b, &inner, table, out));
    if (!may_share || (cte->storage != AST_CTE_MATERIALIZED && (cte->use_count < 2 || is_plain(*out))))
        return STATUS_OK;
    if (b->pruned_count != pruned_count) { /* perhaps by conditions of this use alone */
        inner.reader = NULL;
        TRY(bind_definition_of(b, &inner, table, out));
    }
    TRY(share(b, table, *out, with));
    return plan_new_read(b->builder, *with, out);
}
