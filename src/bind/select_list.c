#include "bind/select_list.h"

Status select_list_project(Binder *b, const SelectList *list, Plan **plan) {
    const Expr **exprs;
    TRY(ARENA_ARRAY(b->arena, list->items.count, &exprs));
    for (uint32_t i = 0; i < list->items.count; i++) exprs[i] = list->items.items[i].expr;
    TRY(plan_new_project(b->builder, *plan, exprs, list->items.count, plan));
    for (uint32_t i = 0; i < list->items.count; i++) (*plan)->columns[i].name = list->items.items[i].name;
    return STATUS_OK;
}
