#include "expr/value_set.h"

#include "base/hash.h"
#include "vector/selection.h"

typedef struct Member {
    uint64_t hash;
    const Value *value; /* NULL in an empty slot */
} Member;

struct ValueSet {
    Member *slots;
    size_t mask;
    bool has_null;
};

/* value_hash and value_compare, unfolded for the usual types when `physical` is a constant. */
ALWAYS_INLINE uint64_t member_hash(Physical physical, const Value *value) {
    if (physical_is_integer(physical) && physical != PHYSICAL_I128) return hash_word((uint64_t)value->integer);
    return physical == PHYSICAL_STRING ? hash_bytes(value->bytes.ptr, value->bytes.len) : value_hash(value);
}

ALWAYS_INLINE bool member_equal(Physical physical, const Value *a, const Value *b) {
    if (physical_is_integer(physical)) return a->integer == b->integer;
    return physical == PHYSICAL_STRING ? str_equal(a->bytes, b->bytes) : value_compare(a, b) == 0;
}

/* The value's slot, or the empty one where it belongs. */
ALWAYS_INLINE Member *find_slot(Physical physical, const ValueSet *set, const Value *value) {
    uint64_t hash = member_hash(physical, value);
    for (size_t at = hash & set->mask;; at = (at + 1) & set->mask) {
        Member *slot = &set->slots[at];
        if (!slot->value || (slot->hash == hash && member_equal(physical, slot->value, value))) return slot;
    }
}

Status value_set_new(Arena *arena, const Value *const *values, uint32_t count, const ValueSet **out) {
    ValueSet set = {.mask = ((size_t)4 << bit_width(MAX(count, 64))) - 1};
    TRY(ARENA_ZEROS(arena, set.mask + 1, &set.slots));
    for (uint32_t i = 0; i < count; i++) {
        const Value *value = values[i];
        Physical physical = compared_layout(value->type);
        set.has_null |= value->is_null;
        if (!value->is_null) *find_slot(physical, &set, value) = (Member){member_hash(physical, value), value};
    }
    return ARENA_COPY(arena, &set, 1, out);
}

ALWAYS_INLINE void probe_loop(Physical physical, const ValueSet *set, const Vector *values, uint8_t *found) {
    for (size_t i = 0; i < values->count; i++) {
        Value value = {.type = values->type};
        if (physical == PHYSICAL_STRING)
            value.bytes = ((const Str *)values->data)[i];
        else
            value.integer = integer_load(physical, values->data, i);
        found[i] = find_slot(physical, set, &value)->value != NULL;
    }
}

static Status probe_any_type(Arena *arena, const ValueSet *set, const Vector *values, uint8_t *found) {
    for (uint32_t i = 0; i < values->count; i++) {
        ArenaMark mark = arena_mark(arena);
        Value value;
        TRY(vector_get(arena, values, i, &value));
        found[i] = !value.is_null && find_slot(compared_layout(values->type), set, &value)->value != NULL;
        arena_rewind(arena, mark);
    }
    return STATUS_OK;
}

Status value_set_probe(Arena *arena, const ValueSet *set, const Vector *values, Vector *out) {
    Vector flat;
    TRY(vector_flatten(arena, values, &flat));
    TRY(vector_new(arena, type_of(TYPE_BOOLEAN), flat.count, out));
    switch (compared_layout(flat.type)) {
        PHYSICAL_CASE(PHYSICAL_I32, probe_loop, set, &flat, out->data);
        PHYSICAL_CASE(PHYSICAL_I64, probe_loop, set, &flat, out->data);
        PHYSICAL_CASE(PHYSICAL_STRING, probe_loop, set, &flat, out->data);
    default: TRY(probe_any_type(arena, set, &flat, out->data));
    }
    const uint8_t *valid;
    TRY(mask_and(arena, flat.valid, set->has_null ? out->data : NULL, flat.count, &valid));
    out->valid = (uint8_t *)valid;
    return STATUS_OK;
}
