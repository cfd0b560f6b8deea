#include "expr/element.h"

Status expr_new_element(Arena *arena, const Expr *list, ColumnId id, const Expr **out) {
    Expr element = {.kind = EXPR_ELEMENT, .type = type_element(list->type), .span = list->span, .element.id = id};
    element.args = &list;
    element.arg_count = 1;
    return expr_new(arena, &element, out);
}

uint32_t element_position(const ExprList *elements, const Expr *element) {
    uint32_t position = 0;
    while (position < elements->count && elements->items[position]->element.id != element->element.id) position++;
    return position;
}

Status expr_collect_elements(Arena *arena, const Expr *expr, ExprList *elements) {
    if (expr->kind == EXPR_ELEMENT)
        return element_position(elements, expr) < elements->count ? STATUS_OK : LIST_PUSH(arena, elements, expr);
    for (uint32_t i = 0; expr->has_elements && i < expr->arg_count; i++)
        TRY(expr_collect_elements(arena, expr->args[i], elements));
    return STATUS_OK;
}

Status element_column(Arena *arena, const Expr *element, Column *out) {
    Text name = {.arena = arena};
    expr_write(element, &name);
    *out = (Column){.id = element->element.id, .type = element->type};
    return text_finish(&name, &out->name);
}

typedef struct Reading {
    Arena *arena;
    const ExprList *elements;
} Reading;

static Status read_element(void *context, const Expr **expr) {
    const Reading *reading = context;
    if ((*expr)->kind != EXPR_ELEMENT || element_position(reading->elements, *expr) == reading->elements->count)
        return STATUS_OK;
    Column column;
    TRY(element_column(reading->arena, *expr, &column));
    return expr_new_column(reading->arena, &column, expr);
}

Status expr_read_elements(Arena *arena, const ExprList *elements, const Expr **expr) {
    if (!(*expr)->has_elements) return STATUS_OK;
    return expr_rewrite(arena, *expr, read_element, &(Reading){arena, elements}, expr);
}
