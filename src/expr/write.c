/* expr/write.c: expressions as SQL text, for EXPLAIN. */
#include "expr/item_set.h"
#include "expr/lambda.h"
#include "expr/variant_reading.h"
#include "function/variant.h"
#include "types/value_text.h"

/* The lambda whose body is being written; NULL outside any. */
typedef struct Frame {
    const Expr *lambda;
    const struct Frame *outer;
} Frame;

static void write_expr(const Expr *expr, const Frame *frame, Text *text);

static bool is_operator(const Expr *expr) {
    if (expr->kind != EXPR_CALL) return false;
    char first = expr->call.function->name[0];
    return first < 'a' || first > 'z';
}

static void write_operand(const Expr *expr, const Frame *frame, Text *text) {
    bool enclose = is_operator(expr) || (expr->kind >= EXPR_COMPARE && expr->kind <= EXPR_OR);
    if (enclose) text_add_char(text, '(');
    write_expr(expr, frame, text);
    if (enclose) text_add_char(text, ')');
}

static void write_arguments(const char *name, const Expr *expr, uint32_t first, const Frame *frame, Text *text) {
    text_printf(text, "%s(", name);
    for (uint32_t i = first; i < expr->arg_count; i++) {
        if (i > first) text_add_c(text, ", ");
        write_expr(expr->args[i], frame, text);
    }
    text_add_char(text, ')');
}

static void write_infix(const char *symbol, const Expr *expr, const Frame *frame, Text *text) {
    if (expr->arg_count == 1) text_add_c(text, symbol);
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        if (i) text_printf(text, " %s ", symbol);
        bool binds_tighter = expr->kind >= EXPR_AND && expr->args[i]->kind < EXPR_AND;
        (binds_tighter ? write_expr : write_operand)(expr->args[i], frame, text);
    }
}

static void write_case(const Expr *expr, const Frame *frame, Text *text) {
    text_add_c(text, "CASE");
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        text_add_c(text, i + 1 == expr->arg_count ? " ELSE " : i % 2 ? " THEN " : " WHEN ");
        write_expr(expr->args[i], frame, text);
    }
    text_add_c(text, " END");
}

static void write_name(const Column *column, Text *text) {
    if (column->name.len)
        text_add(text, column->name);
    else
        text_printf(text, "#%u", column->id);
}

static void write_column(const Column *column, const Frame *frame, Text *text) {
    if (!frame)
        write_name(column, text);
    else if (column->id < frame->lambda->lambda.parameter_count)
        write_name(&frame->lambda->lambda.parameters[column->id], text);
    else
        write_operand(lambda_capture(frame->lambda, column->id), frame->outer, text);
}

static void write_lambda(const Expr *expr, const Frame *frame, Text *text) {
    static const char *const names[] = {"list_transform", "list_filter", "any_match", "list_reduce"};
    uint32_t count = expr->lambda.parameter_count;
    text_printf(text, "%s(", names[expr->lambda.op]);
    write_expr(expr->args[0], frame, text);
    for (uint32_t i = 0; i < count; i++) {
        text_add_c(text, i == 0 && count > 1 ? ", (" : ", ");
        write_name(&expr->lambda.parameters[i], text);
    }
    text_add_c(text, count > 1 ? ") -> " : " -> ");
    write_expr(expr->lambda.body, &(Frame){expr, frame}, text);
    for (uint32_t i = 1; i < expr->lambda.first_capture; i++) {
        text_add_c(text, ", ");
        write_expr(expr->args[i], frame, text);
    }
    text_add_char(text, ')');
}

static void write_cast(const Expr *expr, const Expr *operand, const Frame *frame, Text *text) {
    text_printf(text, "%s(",
                expr->kind == EXPR_CALL           ? expr->call.function->name
                : expr->cast_mode == CAST_OR_NULL ? "TRY_CAST"
                                                  : "CAST");
    write_expr(operand, frame, text);
    text_add_c(text, " AS ");
    type_write(expr->type, text);
    text_add_char(text, ')');
}

static void write_call(const Expr *expr, const Frame *frame, Text *text) {
    if (is_operator(expr)) {
        write_infix(expr->call.function->name, expr, frame, text);
    } else if (expr_calls(expr, &function_variant_extract)) {
        write_operand(expr->args[0], frame, text);
        text_add_char(text, '[');
        write_expr(expr->args[1], frame, text);
        text_add_char(text, ']');
    } else if (expr_is_variant_cast(expr)) {
        write_cast(expr, expr->args[0], frame, text);
    } else if (attempt_cast(expr)) {
        write_expr(expr->args[0], frame, text);
    } else {
        write_arguments(expr->call.function->name, expr, 0, frame, text);
    }
}

static void write_expr(const Expr *expr, const Frame *frame, Text *text) {
    static const char *const comparisons[] = {
        "=", "!=", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"};
    switch (expr->kind) {
    case EXPR_COLUMN: write_column(&expr->column, frame, text); break;
    case EXPR_CONSTANT: value_write_sql(&expr->constant, text); break;
    case EXPR_CALL: write_call(expr, frame, text); break;
    case EXPR_CAST: write_cast(expr, expr->args[0], frame, text); break;
    case EXPR_FIELD:
        write_operand(expr->args[0], frame, text);
        if (!expr->args[0]->type->fields[expr->field_index].name.len)
            text_printf(text, "[%u]", expr->field_index + 1);
        else
            text_printf(text, ".%.*s", STR_ARG(expr->args[0]->type->fields[expr->field_index].name));
        break;
    case EXPR_ELEMENT:
        write_arguments(expr->element.skips_null_list ? "unnest" : "ARRAY_TO_MV", expr, 0, frame, text);
        break;
    case EXPR_LAMBDA: write_lambda(expr, frame, text); break;
    case EXPR_COMPARE: write_infix(comparisons[expr->compare_op], expr, frame, text); break;
    case EXPR_IN:
        write_operand(expr->args[0], frame, text);
        write_arguments(" IN ", expr, 1, frame, text);
        break;
    case EXPR_IN_SET:
        write_operand(expr->args[0], frame, text);
        write_arguments(" IN ", &(Expr){.args = expr->item_set->items, .arg_count = expr->item_set->count}, 0, frame,
                        text);
        break;
    case EXPR_IS_NULL:
        write_operand(expr->args[0], frame, text);
        text_add_c(text, " IS NULL");
        break;
    case EXPR_NOT: write_infix("NOT ", expr, frame, text); break;
    case EXPR_BITS: write_arguments("bits", expr, 0, frame, text); break;
    case EXPR_LENIENT: write_arguments("lenient", expr, 0, frame, text); break;
    case EXPR_AND: write_infix("AND", expr, frame, text); break;
    case EXPR_OR: write_infix("OR", expr, frame, text); break;
    case EXPR_CASE: write_case(expr, frame, text); break;
    case EXPR_COALESCE: /* A cast that the scan attempts is shown as the cast that it was. */
        if (settled_attempt(expr))
            write_cast(expr->args[1], settled_attempt(expr), frame, text);
        else
            write_arguments("coalesce", expr, 0, frame, text);
        break;
    }
}

void expr_write(const Expr *expr, Text *text) { write_expr(expr, NULL, text); }
