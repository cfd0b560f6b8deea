/* bind/bind_join.c: joins in FROM. The whole of ON becomes the join's condition, in which the optimizer finds keys.
 *
 * The right side is bound as a subquery of the left, so it may read the left's columns, with or without LATERAL. */
#include "bind/binder.h"
#include "plan/compose.h"

typedef struct Joining {
    Binder *binder;
    const AstJoin *ast;
    Scope *left_scope, right_scope;
    Outer outer; /* the left side, as the right sees it */
    Context right_context;
    Subqueries subqueries;
    Plan *left, *right;
    Join join;
    ExprList terms; /* of the condition */
} Joining;

static Status bind_using_side(Joining *j, const Ast *name, bool is_left, Found *found, const Expr **out) {
    Binder *b = j->binder;
    const Scope *scope = is_left ? j->left_scope : &j->right_scope;
    *found = scope_find_column(scope, (Str){0}, name->text);
    if (found->relation) return bind_found_column(b, found, name->span, out);
    scope_hint(scope, &(Suggestion){.wanted = name->text}, b->arena, b->error);
    b->has_missed_name = true;
    return error_at(b->error, STATUS_BIND, name->span, "no column named \"%.*s\" on the %s side of the join",
                    STR_ARG(name->text), is_left ? "left" : "right");
}

/* The two columns become one, at the left one's place, with the value of the side that always has one. */
static Status bind_using_column(Joining *j, const Ast *name, CompareOp op) {
    Binder *b = j->binder;
    Found found[2];
    const Expr *sides[2], *term;
    for (size_t i = 0; i < 2; i++) TRY(bind_using_side(j, name, i == 0, &found[i], &sides[i]));
    Operands operands = {sides, (Argument[]){{.type = sides[0]->type}, {.type = sides[1]->type}}, 2};
    TRY(operands_compare(b, &operands, 0, op, 1, name->span, &term));
    TRY(LIST_PUSH(b->arena, &j->terms, term));
    const Expr *merged = sides[j->ast->kind == AST_JOIN_RIGHT];
    if (j->ast->kind == AST_JOIN_FULL) {
        TRY(operands_unify_for_comparison(b, &operands, name->span));
        Expr either = {.kind = EXPR_COALESCE, .type = sides[0]->type, .span = name->span, .args = sides};
        either.arg_count = 2;
        TRY(expr_new(b->arena, &either, &merged));
    }
    TRY(relation_set_merge(b->arena, found[0].relation, found[0].position, (Merge){.value = merged}));
    return relation_set_merge(b->arena, found[1].relation, found[1].position, (Merge){.is_hidden = true});
}

static Status bind_using(Joining *j) {
    const AstList *names = &j->ast->using;
    NameIndex seen = {0};
    for (uint32_t i = 0; i < names->count; i++) {
        if (name_index_find(&seen, names->items[i]->text) != INDEX_NONE) continue;
        TRY(name_index_set(j->binder->arena, &seen, names->items[i]->text, i));
        bool is_nearest = j->ast->is_asof && i == names->count - 1;
        TRY(bind_using_column(j, names->items[i], is_nearest ? COMPARE_GREATER_EQUAL : COMPARE_EQUAL));
    }
    return STATUS_OK;
}

static Status bind_natural(Joining *j) {
    if (scope_is_narrowed(j->left_scope) || scope_is_narrowed(&j->right_scope)) TRY(binder_need_all_columns(j->binder));
    for (uint32_t i = 0; i < j->left_scope->relations.count; i++) {
        const Relation *relation = &j->left_scope->relations.items[i];
        for (uint32_t position = 0; position < relation->visible_count; position++) {
            Ast name = {.kind = AST_NAME, .span = j->ast->span, .text = relation->columns[position].name};
            Found other = scope_find_column(&j->right_scope, (Str){0}, name.text);
            if (other.relation && other.position < other.relation->visible_count &&
                !relation_merge(relation, position).is_hidden)
                TRY(bind_using_column(j, &name, COMPARE_EQUAL));
        }
    }
    if (j->terms.count) return STATUS_OK;
    error_hint(j->binder->error, "For every pair of rows, use CROSS JOIN.");
    return error_at(j->binder->error, STATUS_BIND, j->ast->span, "the sides of the NATURAL JOIN share no column name");
}

enum { READS_LEFT = 1, READS_RIGHT = 2 };

static Status sides_read(Joining *j, const Expr *expr, uint32_t *out) {
    ColumnList columns = {0};
    TRY(subqueries_collect_inputs(j->binder, expr, &columns));
    *out = 0;
    for (uint32_t i = 0; i < columns.count; i++)
        *out |= plan_has_column(j->left, columns.items[i].id) ? READS_LEFT : READS_RIGHT;
    return STATUS_OK;
}

/* Join each subquery that reads only one side to that side. `*spans_both` tells whether any is left. */
static Status join_one_sided_subqueries(Joining *j, const Expr *term, bool *spans_both) {
    Binder *b = j->binder;
    ColumnList columns = {0};
    TRY(expr_collect_columns(b->arena, term, &columns));
    for (uint32_t i = 0; i < columns.count; i++) {
        if (binder_role(b, columns.items[i].id).role != ROLE_SUBQUERY) continue;
        const Expr *result;
        uint32_t sides;
        TRY(expr_new_column(b->arena, &columns.items[i], &result));
        TRY(sides_read(j, result, &sides));
        if (sides == (READS_LEFT | READS_RIGHT))
            *spans_both = true;
        else
            TRY(subqueries_join(&(Level){.binder = b, .plan = sides == READS_LEFT ? &j->left : &j->right}, &result));
    }
    return STATUS_OK;
}

/* Of ASOF's condition, take the one inequality between the two sides. */
static Status take_nearest(Joining *j) {
    Binder *b = j->binder;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < j->terms.count; i++) {
        const Expr *term = j->terms.items[i];
        uint32_t sides[2] = {0};
        if (term->kind == EXPR_COMPARE && term->compare_op >= COMPARE_LESS && term->compare_op <= COMPARE_GREATER_EQUAL)
            for (size_t side = 0; side < 2; side++) TRY(sides_read(j, term->args[side], &sides[side]));
        if (sides[0] * sides[1] != READS_LEFT * READS_RIGHT) {
            j->terms.items[kept++] = term;
        } else if (j->join.nearest) {
            return error_at(b->error, STATUS_BIND, term->span,
                            "an ASOF join takes only one inequality between its sides");
        } else if (sides[0] == READS_LEFT) {
            j->join.nearest = term;
        } else {
            TRY(expr_new_compare(b->arena, compare_op_mirror(term->compare_op), term->args[1], term->args[0],
                                 &j->join.nearest));
        }
    }
    j->terms.count = kept;
    if (j->join.nearest) return STATUS_OK;
    error_hint(b->error, "Compare a column of each side with <, <=, > or >=.");
    return error_at(b->error, STATUS_BIND, j->ast->span, "an ASOF join needs an inequality between its sides");
}

/* A subquery that reads both sides needs their pairs, so the condition becomes a lateral filter on the right side. */
static Status filter_right_side(Joining *j, const Expr *condition) {
    if (j->join.kind == JOIN_FULL || j->join.nearest)
        return error_at(j->binder->error, STATUS_UNSUPPORTED, j->ast->on->span,
                        "subqueries that read both sides are not supported in the condition of %s join",
                        j->join.nearest ? "an ASOF" : "a FULL");
    if (j->join.kind == JOIN_RIGHT) {
        Plan *right = j->right;
        j->right = j->left;
        j->left = right;
        j->join.kind = JOIN_LEFT;
    }
    j->join.is_lateral = true;
    return level_filter(&(Level){.binder = j->binder, .plan = &j->right}, condition);
}

static Status plan_join(Joining *j, Plan **out) {
    Binder *b = j->binder;
    bool filters_above = j->join.kind == JOIN_INNER && !j->ast->is_asof && j->subqueries.list.count;
    bool spans_both = false;
    for (uint32_t i = 0; !filters_above && j->subqueries.list.count && i < j->terms.count; i++)
        TRY(join_one_sided_subqueries(j, j->terms.items[i], &spans_both));
    if (j->ast->is_asof) TRY(take_nearest(j));
    if (j->join.nearest && !join_gives_right(j->join.kind)) { /* there is a nearest match if there is any */
        TRY(LIST_PUSH(b->arena, &j->terms, j->join.nearest));
        j->join.nearest = NULL;
    }
    const Expr *condition = NULL;
    if (j->terms.count) TRY(expr_new_junction(b->arena, EXPR_AND, j->terms.items, j->terms.count, &condition));
    if (spans_both)
        TRY(filter_right_side(j, condition));
    else if (!filters_above)
        j->join.condition = condition;
    TRY(plan_new_join(b->builder, j->left, j->right, &j->join, out));
    return filters_above ? level_filter(&(Level){.binder = b, .plan = out}, condition) : STATUS_OK;
}

static Status check_kind(const Joining *j) {
    JoinKind kind = j->join.kind;
    if (j->join.is_lateral && (join_pads_left(kind) || j->ast->is_asof))
        return error_at(j->binder->error, STATUS_BIND, j->outer.values.exprs.items[0]->span,
                        "the right side of a RIGHT, FULL or ASOF join cannot read the left's columns");
    return STATUS_OK;
}

static NO_INLINE Status join_sides(Joining *j, const Context *context, JoinHint hint, Plan **out) {
    static const JoinKind kinds[] = {
        [AST_JOIN_INNER] = JOIN_INNER, [AST_JOIN_LEFT] = JOIN_LEFT, [AST_JOIN_RIGHT] = JOIN_RIGHT,
        [AST_JOIN_FULL] = JOIN_FULL,   [AST_JOIN_SEMI] = JOIN_SEMI, [AST_JOIN_ANTI] = JOIN_ANTI};
    Binder *b = j->binder;
    const AstJoin *ast = j->ast;
    Scope *scope = j->left_scope;
    j->join = (Join){.kind = kinds[ast->kind], .hint = hint, .is_lateral = j->outer.columns.count, .span = ast->span};
    j->subqueries.hint = hint;
    TRY(check_kind(j));
    TRY(outer_resolve(&j->outer, &(Level){.binder = b, .plan = &j->left}, j->right));
    TRY(ast->is_natural ? bind_natural(j) : bind_using(j));

    uint32_t left_count = scope->relations.count;
    for (uint32_t i = 0; i < j->right_scope.relations.count; i++)
        TRY(LIST_PUSH(b->arena, &scope->relations, j->right_scope.relations.items[i]));
    if (ast->on) {
        Clause clause = {.binder = b, .name = "ON", .scope = scope, .context = context, .subqueries = &j->subqueries};
        const Expr *condition;
        TRY(bind_condition(&clause, ast->on, &condition));
        TRY(expr_split_conjuncts(b->arena, condition, &j->terms));
    }
    if (!join_gives_right(j->join.kind)) scope->relations.count = left_count;
    TRY(plan_join(j, out));
    uint32_t width = 0;
    for (uint32_t i = 0; i < scope->relations.count; i++) width += scope->relations.items[i].visible_count;
    return binder_check_width(b, width, ast->span);
}

Status bind_join(const From *from, const Context *context, const AstJoin *ast, Scope *scope, Plan **out) {
    Binder *b = from->binder;
    Joining *j;
    TRY(ARENA_NEW(b->arena, &j));
    j->binder = b;
    j->ast = ast;
    j->left_scope = scope;
    j->outer.clause = (Clause){.binder = b, .name = "FROM", .scope = scope, .context = context};
    j->right_context = *context;
    j->right_context.outer = &j->outer;
    TRY(binder_descend(b, ast->span));
    TRY(bind_table(from, context, ast->left, scope, &j->left));
    TRY(bind_table(from, &j->right_context, ast->right, &j->right_scope, &j->right));
    binder_ascend(b);
    return join_sides(j, context, from->hint, out);
}
