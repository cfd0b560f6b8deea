#include "expr/item_set.h"

#include <stdlib.h>

#include "base/hash.h"

static int compare_items(const void *a, const void *b) {
    return value_compare(&(*(const Expr *const *)a)->constant, &(*(const Expr *const *)b)->constant);
}

Status item_set_new(Arena *arena, const Expr *in, const ItemSet **out) {
    ItemSet set = {.count = in->arg_count - 1};
    *out = NULL;
    if (set.count < ITEM_SET_MIN_ITEMS || type_is_nested(in->args[0]->type)) return STATUS_OK;
    for (uint32_t i = 1; i < in->arg_count; i++)
        if (in->args[i]->kind != EXPR_CONSTANT || !type_equal(in->args[i]->type, in->args[0]->type)) return STATUS_OK;
    const Expr **items;
    const Value **values;
    TRY(ARENA_COPY(arena, in->args + 1, set.count, &items));
    TRY(ARENA_ARRAY(arena, set.count, &values));
    qsort(items, set.count, sizeof *items, compare_items);
    set.items = items;
    for (uint32_t i = 0; i < set.count; i++) {
        values[i] = &items[i]->constant;
        set.hash = hash_combine(set.hash, items[i]->hash);
    }
    TRY(value_set_new(arena, values, set.count, &set.members));
    return ARENA_COPY(arena, &set, 1, out);
}

bool item_set_equal(const ItemSet *a, const ItemSet *b) {
    if (a->count != b->count) return false;
    for (uint32_t i = 0; a != b && i < a->count; i++)
        if (!expr_equal(a->items[i], b->items[i])) return false;
    return true;
}

uint32_t item_set_search(const ItemSet *set, const Value *bound, bool past) {
    uint32_t low = 0, high = set->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (value_compare(&set->items[middle]->constant, bound) < (int)past)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
