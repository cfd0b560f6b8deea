#include "plan/grouping_sets.h"

static const AggregateFunction grouping_function = {.name = "grouping"};

typedef struct KeyList {
    const uint32_t *keys;
    uint32_t count;
} KeyList;

Status grouping_call_new(Arena *arena, const uint32_t *keys, const Expr *const *key_exprs, uint32_t count, Span span,
                         AggregateCall *out) {
    KeyList *list;
    Text detail = {.arena = arena};
    TRY(ARENA_COPY(arena, (&(KeyList){keys, count}), 1, &list));
    for (uint32_t i = 0; i < count; i++) {
        text_printf(&detail, "%s%u: ", i ? ", " : "", keys[i] + 1);
        expr_write(key_exprs[i], &detail);
    }
    *out = (AggregateCall){
        .function = &grouping_function, .kernel = {.data = list, .result = type_of(TYPE_BIGINT)}, .span = span};
    return text_finish(&detail, &out->kernel.detail);
}

bool call_is_grouping(const AggregateCall *call) { return call->function == &grouping_function; }

int64_t grouping_call_value(const AggregateCall *call, const GroupingSet *set) {
    const KeyList *list = call->kernel.data;
    uint64_t bits = 0;
    for (uint32_t i = 0; i < list->count; i++) bits = bits << 1 | !grouping_set_has(set, list->keys[i]);
    return (int64_t)bits;
}
