#include "plan/key_elements.h"

#include "base/limits.h"
#include "expr/element.h"

bool aggregate_calls_have_elements(const Plan *aggregate) {
    for (uint32_t i = 0; i < aggregate->aggregate.call_count; i++)
        for (uint32_t j = 0; j < aggregate->aggregate.calls[i].arg_count; j++)
            if (aggregate->aggregate.calls[i].args[j]->has_elements) return true;
    return false;
}

Status key_elements_find(Arena *arena, const Plan *aggregate, KeyElements *out) {
    *out = (KeyElements){.key_count = aggregate->aggregate.key_count};
    TRY(ARENA_ZEROS(arena, out->key_count, &out->masks));
    for (uint32_t key = 0; key < out->key_count; key++) {
        ExprList own = {0};
        TRY(expr_collect_elements(arena, aggregate->aggregate.keys[key], &own));
        for (uint32_t i = 0; i < own.count; i++) {
            TRY(expr_collect_elements(arena, own.items[i], &out->elements));
            assert(out->elements.count <= LIMIT_KEY_ARRAYS);
            out->masks[key] |= UINT64_C(1) << element_position(&out->elements, own.items[i]);
        }
    }
    return STATUS_OK;
}

uint64_t key_elements_of_set(const KeyElements *found, const GroupingSet *set) {
    uint64_t mask = 0;
    for (uint32_t key = 0; found->elements.count && key < found->key_count; key++)
        if (grouping_set_has(set, key)) mask |= found->masks[key];
    return mask;
}
