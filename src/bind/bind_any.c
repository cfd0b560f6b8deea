/* bind/bind_any.c: `x op ANY (list)`, which is what it would be over a subquery of the list's elements: true if one
 * compares so, else NULL if any comparison is, else false. A NULL list has no elements. */
#include "bind/variant.h"

static Ast node_of(AstKind kind, const Ast *place, Ast **args, uint32_t count) {
    return (Ast){.kind = kind, .span = place->span, .args = {.items = args, .count = count}};
}

static Ast call_of(const char *name, const Ast *place, Ast **args, uint32_t count) {
    Ast call = node_of(AST_CALL, place, args, count);
    call.text = str_from_c(name);
    return call;
}

/* A list that is written out is an IN, or an OR of comparisons. */
static Status bind_written_out(const Clause *clause, const Ast *ast, const AstList *elements, const Expr **out) {
    Binder *b = clause->binder;
    Ast **args;
    TRY(ARENA_ARRAY(b->arena, elements->count + 1, &args));
    args[0] = ast->args.items[0];
    for (uint32_t i = 0; i < elements->count; i++) args[i + 1] = elements->items[i];
    Ast in = node_of(AST_IN, ast, args, elements->count + 1);
    if (ast->compare_op == COMPARE_EQUAL) return bind_expr(clause, &in, out);
    Operands operands;
    TRY(operands_bind(clause, args, elements->count + 1, 1, &operands));
    return operands_compare_with_each(b, &operands, ast->compare_op, ast->span, out);
}

static Ast comparison_of(CompareOp op, const Ast *place, Ast **sides) {
    Ast comparison = node_of(AST_COMPARE, place, sides, 2);
    comparison.compare_op = op;
    return comparison;
}

/* The operands are bound once, as the aliases `x` and `list` of a select list that has nothing else:
 *     CASE WHEN some element compares so THEN true
 *          WHEN len(list) > 0 AND (x IS NULL OR list_position(list, NULL) IS NOT NULL) THEN NULL ELSE false END */
static Status bind_by_cases(const Clause *clause, const Ast *ast, const Operands *operands, const Expr **out) {
    Binder *b = clause->binder;
    Ast x = {.kind = AST_NAME, .span = ast->span, .text = STR("x")}, list = x;
    list.text = STR("list");
    SelectList select = {0};
    for (uint32_t i = 0; i < 2; i++) {
        TRY(name_index_set(b->arena, &select.aliases, i ? list.text : x.text, i));
        TRY(LIST_PUSH(b->arena, &select.items, (SelectItem){.expr = operands->exprs[i]}));
    }
    Clause inner = *clause;
    inner.scope = &scope_empty;
    inner.select = &select;
    inner.lambda = NULL;

    Ast null = node_of(AST_NULL, ast, NULL, 0), no = node_of(AST_BOOLEAN, ast, NULL, 0), yes = no;
    yes.truth = true;
    CompareOp op = ast->compare_op;
    Ast contains = call_of("list_contains", ast, (Ast *[]){&list, &x}, 2);
    Ast least = call_of("list_min", ast, (Ast *[]){&list}, 1), greatest = call_of("list_max", ast, (Ast *[]){&list}, 1);
    Ast of_least = comparison_of(op, ast, (Ast *[]){&x, &least});
    Ast of_greatest = comparison_of(op, ast, (Ast *[]){&x, &greatest});
    Ast of_either = node_of(AST_OR, ast, (Ast *[]){&of_least, &of_greatest}, 2);
    Ast *holds = op == COMPARE_EQUAL        ? &contains
                 : op == COMPARE_NOT_EQUAL  ? &of_either
                 : op <= COMPARE_LESS_EQUAL ? &of_greatest
                                            : &of_least;
    Ast length = call_of("len", ast, (Ast *[]){&list}, 1); /* as a condition, it is true unless 0 */
    Ast position = call_of("list_position", ast, (Ast *[]){&list, &null}, 2);
    Ast is_null = node_of(AST_IS_NULL, ast, (Ast *[]){&x}, 1);
    Ast has_null = node_of(AST_IS_NULL, ast, (Ast *[]){&position}, 1);
    has_null.negated = true;
    Ast either = node_of(AST_OR, ast, (Ast *[]){&is_null, &has_null}, 2);
    Ast is_unknown = node_of(AST_AND, ast, (Ast *[]){&length, &either}, 2);
    Ast choice = node_of(AST_CASE, ast, (Ast *[]){holds, &yes, &is_unknown, &null, &no}, 5);
    return bind_expr(&inner, &choice, out);
}

static Status prepare_variants(Binder *b, CompareOp op, const Expr **x, const Expr **list) {
    Column element = plan_new_column(b->builder, STR("y"), type_element((*list)->type));
    const Expr *sides[2] = {*x};
    TRY(binder_column(b, &element, (*list)->span, &sides[1]));
    TRY(variants_prepare_comparison(b, op, sides));
    *x = sides[0];
    return variants_prepare_list(b, &element, sides[1], list);
}

static NO_INLINE Status bind_computed(const Clause *clause, const Ast *ast, const Operands *operands,
                                      const Expr **out) {
    Binder *b = clause->binder;
    TRY(variant_as_list(b, &operands->exprs[1]));
    const Type *type = operands->exprs[1]->type;
    if (type->id != TYPE_LIST && type->id != TYPE_NULL)
        return error_at(b->error, STATUS_BIND, ast->args.items[1]->span,
                        "ANY and ALL take a subquery or a list, not %s", type_name(b->arena, type));
    if (type->id == TYPE_NULL) return binder_constant(b, value_boolean(false), ast->span, out);
    /* The least element must be so in the type in which it is compared. */
    Operands pair = *operands;
    const Type *compared;
    pair.args[1] = (Argument){.type = type_element(type)};
    TRY(arguments_comparison_type(b->arena, pair.args, 2, &compared));
    if (!compared)
        return error_at(b->error, STATUS_BIND, ast->span, "cannot compare %s with %s",
                        type_name(b->arena, pair.args[0].type), type_name(b->arena, pair.args[1].type));
    if (compared->id == TYPE_VARIANT) TRY(prepare_variants(b, ast->compare_op, &pair.exprs[0], &pair.exprs[1]));
    TRY(binder_cast(b, compared, CAST_OR_FAIL, ast->span, &pair.exprs[0]));
    TRY(type_list(b->arena, compared, &compared));
    TRY(binder_cast(b, compared, CAST_OR_FAIL, ast->span, &pair.exprs[1]));
    return bind_by_cases(clause, ast, &pair, out);
}

Status bind_any_element(const Clause *clause, const Ast *ast, const Expr **out) {
    const Ast *list = ast->args.items[1];
    if (list->kind == AST_CALL && str_equal(list->text, STR("list_value")))
        return bind_written_out(clause, ast, &list->args, out);
    Operands operands;
    TRY(operands_bind(clause, ast->args.items, 2, 1, &operands));
    return bind_computed(clause, ast, &operands, out);
}
