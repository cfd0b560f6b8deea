#include "expr/compare.h"

#include "base/cpu.h"
#include "vector/selection.h"
#include "vector/variant_keys.h"

/* The six operators are these three, each perhaps negated. */
typedef enum Relation { RELATION_EQUAL, RELATION_LESS, RELATION_GREATER } Relation;

typedef struct Comparison {
    Relation relation;
    uint8_t negate;
    const Vector *left; /* flat */
    const Vector *right;
} Comparison;

ALWAYS_INLINE bool is_less(Physical physical, const void *a, size_t i, const void *b, size_t j) {
    switch (physical) {
    case PHYSICAL_F32:
    case PHYSICAL_F64: return real_less(real_load(physical, a, i), real_load(physical, b, j));
    case PHYSICAL_STRING: return str_compare(((const Str *)a)[i], ((const Str *)b)[j]) < 0;
    case PHYSICAL_INTERVAL:
        return interval_micros(((const Interval *)a)[i]) < interval_micros(((const Interval *)b)[j]);
    default: return integer_load(physical, a, i) < integer_load(physical, b, j);
    }
}

ALWAYS_INLINE bool is_equal(Physical physical, const void *a, size_t i, const void *b, size_t j) {
    switch (physical) {
    case PHYSICAL_F32:
    case PHYSICAL_F64: return real_equal(real_load(physical, a, i), real_load(physical, b, j));
    case PHYSICAL_STRING: {
        Str x = ((const Str *)a)[i], y = ((const Str *)b)[j];
        return x.len == y.len && bytes_equal(x.ptr, y.ptr, x.len);
    }
    case PHYSICAL_INTERVAL:
        return interval_micros(((const Interval *)a)[i]) == interval_micros(((const Interval *)b)[j]);
    default: return integer_load(physical, a, i) == integer_load(physical, b, j);
    }
}

/* NULL slots too: masking them afterwards keeps the loops branch-free. */
ALWAYS_INLINE void compare_loop(Physical physical, size_t step, const Comparison *comparison, uint8_t *restrict out) {
    const void *a = comparison->left->data, *b = comparison->right->data;
    size_t count = comparison->left->count;
    uint8_t negate = comparison->negate;
    switch (comparison->relation) {
    case RELATION_EQUAL:
        for (size_t i = 0; i < count; i++) out[i] = is_equal(physical, a, i, b, i * step) ^ negate;
        break;
    case RELATION_LESS:
        for (size_t i = 0; i < count; i++) out[i] = is_less(physical, a, i, b, i * step) ^ negate;
        break;
    case RELATION_GREATER:
        for (size_t i = 0; i < count; i++) out[i] = is_less(physical, b, i * step, a, i) ^ negate;
        break;
    }
}

ALWAYS_INLINE void compare_by_kind(Physical physical, const Comparison *comparison, uint8_t *restrict out) {
    if (comparison->right->kind == VECTOR_CONSTANT)
        compare_loop(physical, 0, comparison, out);
    else
        compare_loop(physical, 1, comparison, out);
}

ALWAYS_INLINE void compare_by_type(const Comparison *comparison, uint8_t *restrict out) {
    switch (comparison->left->type->physical) {
        INTEGER_CASES(compare_by_kind, comparison, out);
        FLOAT_CASES(compare_by_kind, comparison, out);
        PHYSICAL_CASE(PHYSICAL_STRING, compare_by_kind, comparison, out);
        PHYSICAL_CASE(PHYSICAL_INTERVAL, compare_by_kind, comparison, out);
    default: UNREACHABLE();
    }
}

static void compare_portable(const Comparison *comparison, uint8_t *restrict out) { compare_by_type(comparison, out); }

TARGET_AVX2 static void compare_avx2(const Comparison *comparison, uint8_t *restrict out) {
    compare_by_type(comparison, out);
}

static Status compare_nested(Arena *arena, const Comparison *comparison, uint8_t *out) {
    for (uint32_t i = 0; i < comparison->left->count; i++) {
        ArenaMark mark = arena_mark(arena);
        Value a, b;
        TRY(vector_get(arena, comparison->left, i, &a));
        TRY(vector_get(arena, comparison->right, i, &b));
        int order = value_compare(&a, &b);
        Relation found = order == 0 ? RELATION_EQUAL : order < 0 ? RELATION_LESS : RELATION_GREATER;
        out[i] = (found == comparison->relation) ^ comparison->negate;
        arena_rewind(arena, mark);
    }
    return STATUS_OK;
}

/* Where a side is NULL, the two are distinct unless both are. */
static void settle_nulls(const uint8_t *left_valid, const uint8_t *right_valid, uint8_t negate, Vector *result) {
    uint8_t *out = result->data;
    for (uint32_t i = 0; i < result->count; i++) {
        bool has_left = !left_valid || left_valid[i], has_right = !right_valid || right_valid[i];
        if (!has_left || !has_right) out[i] = (has_left == has_right) ^ negate;
    }
}

Status compare_vectors(Arena *arena, CompareOp op, const Vector *left, const Vector *right, Vector *out) {
    static const Comparison forms[] = {
        [COMPARE_EQUAL] = {.relation = RELATION_EQUAL},
        [COMPARE_NOT_EQUAL] = {.relation = RELATION_EQUAL, .negate = 1},
        [COMPARE_LESS] = {.relation = RELATION_LESS},
        [COMPARE_LESS_EQUAL] = {.relation = RELATION_GREATER, .negate = 1},
        [COMPARE_GREATER] = {.relation = RELATION_GREATER},
        [COMPARE_GREATER_EQUAL] = {.relation = RELATION_LESS, .negate = 1},
        [COMPARE_DISTINCT] = {.relation = RELATION_EQUAL, .negate = 1},
        [COMPARE_NOT_DISTINCT] = {.relation = RELATION_EQUAL},
    };
    bool swap = left->kind == VECTOR_CONSTANT;
    Vector a = swap ? *right : *left, b = swap ? *left : *right;
    TRY(vector_flatten(arena, &a, &a));
    if (b.kind == VECTOR_DICTIONARY) TRY(vector_flatten(arena, &b, &b));
    if (a.type->id == TYPE_VARIANT) {
        TRY(vector_variant_keys(arena, &a, &a));
        TRY(vector_variant_keys(arena, &b, &b));
    }
    Comparison comparison = forms[swap ? compare_op_mirror(op) : op];
    comparison.left = &a;
    comparison.right = &b;

    TRY(vector_new(arena, type_of(TYPE_BOOLEAN), a.count, out));
    if (type_is_nested(a.type))
        TRY(compare_nested(arena, &comparison, out->data));
    else
        (cpu_has_avx2() ? compare_avx2 : compare_portable)(&comparison, out->data);

    const uint8_t *b_valid, *both_valid;
    TRY(vector_validity(arena, &b, &b_valid));
    if (op == COMPARE_DISTINCT || op == COMPARE_NOT_DISTINCT) {
        if (a.valid || b_valid) settle_nulls(a.valid, b_valid, comparison.negate, out);
        return STATUS_OK;
    }
    TRY(mask_and(arena, a.valid, b_valid, a.count, &both_valid));
    out->valid = (uint8_t *)both_valid;
    return STATUS_OK;
}
