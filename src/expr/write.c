/* expr/write.c: expressions as SQL text, for EXPLAIN. */
#include "expr/expr.h"
#include "types/value_text.h"

static bool is_operator(const Expr *expr) {
    if (expr->kind != EXPR_CALL) return false;
    char first = expr->call.function->name[0];
    return first < 'a' || first > 'z';
}

static void write_operand(const Expr *expr, Text *text) {
    bool enclose = is_operator(expr) || (expr->kind >= EXPR_COMPARE && expr->kind <= EXPR_OR);
    if (enclose) text_add_char(text, '(');
    expr_write(expr, text);
    if (enclose) text_add_char(text, ')');
}

static void write_arguments(const char *name, const Expr *expr, uint32_t first, Text *text) {
    text_printf(text, "%s(", name);
    for (uint32_t i = first; i < expr->arg_count; i++) {
        if (i > first) text_add_c(text, ", ");
        expr_write(expr->args[i], text);
    }
    text_add_char(text, ')');
}

static void write_infix(const char *symbol, const Expr *expr, Text *text) {
    if (expr->arg_count == 1) text_add_c(text, symbol);
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        if (i) text_printf(text, " %s ", symbol);
        bool binds_tighter = expr->kind >= EXPR_AND && expr->args[i]->kind < EXPR_AND;
        (binds_tighter ? expr_write : write_operand)(expr->args[i], text);
    }
}

static void write_case(const Expr *expr, Text *text) {
    text_add_c(text, "CASE");
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        text_add_c(text, i + 1 == expr->arg_count ? " ELSE " : i % 2 ? " THEN " : " WHEN ");
        expr_write(expr->args[i], text);
    }
    text_add_c(text, " END");
}

void expr_write(const Expr *expr, Text *text) {
    static const char *const comparisons[] = {
        "=", "!=", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"};
    switch (expr->kind) {
    case EXPR_COLUMN:
        if (expr->column.name.len)
            text_add(text, expr->column.name);
        else
            text_printf(text, "#%u", expr->column.id);
        break;
    case EXPR_CONSTANT: value_write_sql(&expr->constant, text); break;
    case EXPR_CALL:
        if (is_operator(expr))
            write_infix(expr->call.function->name, expr, text);
        else
            write_arguments(expr->call.function->name, expr, 0, text);
        break;
    case EXPR_CAST:
        text_add_c(text, expr->cast_mode == CAST_OR_NULL ? "TRY_CAST(" : "CAST(");
        expr_write(expr->args[0], text);
        text_add_c(text, " AS ");
        type_write(expr->type, text);
        text_add_char(text, ')');
        break;
    case EXPR_FIELD:
        write_operand(expr->args[0], text);
        text_add_char(text, '.');
        text_add(text, expr->args[0]->type->fields[expr->field_index].name);
        break;
    case EXPR_ELEMENT: write_arguments(expr->element.skips_null_list ? "unnest" : "ARRAY_TO_MV", expr, 0, text); break;
    case EXPR_LAMBDA: write_arguments("lambda", expr, 0, text); break;
    case EXPR_COMPARE: write_infix(comparisons[expr->compare_op], expr, text); break;
    case EXPR_IN:
        write_operand(expr->args[0], text);
        write_arguments(" IN ", expr, 1, text);
        break;
    case EXPR_IS_NULL:
        write_operand(expr->args[0], text);
        text_add_c(text, " IS NULL");
        break;
    case EXPR_NOT: write_infix("NOT ", expr, text); break;
    case EXPR_BITS: write_arguments("bits", expr, 0, text); break;
    case EXPR_LENIENT: write_arguments("lenient", expr, 0, text); break;
    case EXPR_AND: write_infix("AND", expr, text); break;
    case EXPR_OR: write_infix("OR", expr, text); break;
    case EXPR_CASE: write_case(expr, text); break;
    case EXPR_COALESCE: write_arguments("coalesce", expr, 0, text); break;
    }
}
