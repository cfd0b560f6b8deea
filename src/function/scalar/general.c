/* function/scalar/general.c: functions of any type, and of none. */
#include <unistd.h>

#include "base/hash.h"
#include "function/scalar/families.h"
#include "types/bytes_text.h"
#include "types/variant.h"

typedef enum Extreme { EXTREME_LEAST = -1, EXTREME_GREATEST = 1 } Extreme;

ALWAYS_INLINE bool stored_less(Physical physical, const void *a, size_t i, const void *b, size_t j) {
    if (physical_is_integer(physical)) return integer_load(physical, a, i) < integer_load(physical, b, j);
    return real_less(real_load(physical, a, i), real_load(physical, b, j));
}

/* Let one argument compete with the best so far. */
ALWAYS_INLINE void extreme_loop(Physical physical, Extreme extreme, const Vector *arg, Vector *out) {
    const uint8_t *values = arg->data, *valid = arg->valid;
    uint8_t *best = out->data, *found = out->valid;
    size_t step = vector_step(arg), bytes = physical_bytes(physical), count = out->count;
    for (size_t i = 0, slot = 0; i < count; i++, slot += step) {
        if (valid && !valid[slot]) continue;
        bool wins = (found[i] == 0) | (extreme == EXTREME_LEAST ? stored_less(physical, values, slot, best, i)
                                                                : stored_less(physical, best, i, values, slot));
        memmove(best + i * bytes, wins ? values + slot * bytes : best + i * bytes, bytes);
        found[i] = 1;
    }
}

static Status extreme_of_values(const ScalarCall *call, Extreme extreme, Vector *out) {
    Value *best;
    TRY(ARENA_ARRAY(call->arena, out->count, &best));
    for (uint32_t row = 0; row < out->count; row++) {
        best[row] = value_null(out->type);
        for (uint32_t i = 0; i < call->arg_count; i++) {
            Value value;
            TRY(vector_get(call->arena, &call->args[i], row, &value));
            if (out->type->id == TYPE_VARIANT && !value.is_null && variant_kind(value.bytes) == VARIANT_NULL) continue;
            int order = value_compare(&value, &best[row]);
            if (!value.is_null && (best[row].is_null || (extreme == EXTREME_LEAST ? order < 0 : order > 0)))
                best[row] = value;
        }
    }
    return vector_from_values(call->arena, out->type, best, out->count, out);
}

static Status extreme_kernel(const ScalarCall *call, Vector *out) {
    Extreme extreme = (Extreme)call_overload(call)->option;
    Physical physical = out->type->physical;
    if (!physical_is_integer(physical) && !type_is_float(out->type)) return extreme_of_values(call, extreme, out);
    memset(out->data, 0, out->count * physical_bytes(physical));
    TRY(ARENA_ZEROS(call->arena, out->count, &out->valid));
    bool all_found = false;
    for (uint32_t i = 0; i < call->arg_count; i++) {
        all_found |= !call->args[i].valid;
        switch (physical) {
            INTEGER_CASES(extreme_loop, extreme, &call->args[i], out);
            FLOAT_CASES(extreme_loop, extreme, &call->args[i], out);
        default: UNREACHABLE();
        }
    }
    if (all_found) out->valid = NULL;
    return STATUS_OK;
}

static Status prepare_extreme(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    return binding_unify(binding);
}

static Status typeof_kernel(const ScalarCall *call, Vector *out) {
    Text text = {.arena = call->arena};
    Value name = value_varchar(STR(""));
    type_write(call->args[0].type, &text);
    TRY(text_finish(&text, &name.bytes));
    return vector_constant(call->arena, &name, out->count, out);
}

static Status draw_entropy(const ScalarCall *call, void *bytes, size_t count) {
    if (getentropy(bytes, count) == 0) return STATUS_OK;
    return error_set(call->error, STATUS_IO, "the system gave no random numbers");
}

/* Each batch hashes a counter from a fresh seed, so workers share no state. */
static Status random_kernel(const ScalarCall *call, Vector *out) {
    uint64_t seed;
    TRY(draw_entropy(call, &seed, sizeof seed));
    for (uint32_t i = 0; i < out->count; i++) ((double *)out->data)[i] = (double)(hash_word(seed + i) >> 11) * 0x1p-53;
    return STATUS_OK;
}

static Status uuid_row(const Row *row) {
    uint8_t bytes[UUID_BYTES];
    TRY(draw_entropy(row->call, bytes, sizeof bytes));
    bytes[6] = (bytes[6] & 0x0F) | 0x40; /* version 4 */
    bytes[8] = (bytes[8] & 0x3F) | 0x80; /* the variant of RFC 9562 */
    return row_give_integer(row, uuid_from_bytes(bytes));
}

#define EXTREME(which)                                                                                                 \
    OVERLOADS({{ANY},                                                                                                  \
               ANY,                                                                                                    \
               .variadic = true,                                                                                       \
               .kernel = extreme_kernel,                                                                               \
               .option = (which),                                                                                      \
               .flags = SAFE_WITH_NULLS,                                                                               \
               .prepare = prepare_extreme})

static const ScalarFunction functions[] = {
    {"greatest", NULL, "greatest(value, ...)", "The greatest argument that is not NULL.", EXTREME(EXTREME_GREATEST)},
    {"least", NULL, "least(value, ...)", "The least argument that is not NULL.", EXTREME(EXTREME_LEAST)},
    {"typeof", NULL, "typeof(value)", "The name of the argument's type.",
     OVERLOADS({{ANY}, TYPE_VARCHAR, .kernel = typeof_kernel, .flags = SAFE_WITH_NULLS})},
    {"random", "rand", "random()", "A random number, at least 0 and below 1.",
     OVERLOADS({{0}, TYPE_DOUBLE, .kernel = random_kernel, .flags = FUNCTION_VOLATILE})},
    {"uuid", "gen_random_uuid uuidv4", "uuid()", "A random UUID.",
     OVERLOADS({{0}, TYPE_UUID, .row = uuid_row, .flags = FUNCTION_VOLATILE})},
};

const ScalarFamily general_functions = {"General", functions, COUNT_OF(functions)};
