/* Variants in memory: values come back as they went in, and keys sort as the values do. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include "base/hash.h"
#include "types/calendar.h"
#include "types/number_text.h"
#include "types/value_text.h"

#include <cmocka.h>

#define ROUNDS 30000

static Budget budget;
static Arena arena;
static uint64_t seed;

static uint64_t random_word(void) { return hash_word(++seed); }
static uint32_t below(uint32_t limit) { return (uint32_t)((UInt128)random_word() * limit >> 64); }

/* Of any length up to `bits`, and either sign. */
static Int128 random_integer(uint32_t bits) {
    UInt128 high = random_word();
    return (Int128)(high << 64 | random_word()) >> (127 - below(bits));
}

static Str finish(VariantBuilder *builder) {
    Str variant;
    assert_int_equal(variant_finish(builder, NULL, &variant), STATUS_OK);
    return variant;
}

static Str encode(Value value) {
    VariantBuilder builder = variant_builder(&arena);
    variant_add_value(&builder, &value);
    return finish(&builder);
}

static Value decode(Str variant) {
    Value value;
    assert_int_equal(variant_ref_scalar(&arena, variant_root(variant), &value), STATUS_OK);
    return value;
}

static Str exact(Int128 unscaled, uint32_t scale) {
    VariantBuilder builder = variant_builder(&arena);
    variant_add_exact(&builder, unscaled, scale);
    return finish(&builder);
}

static int sign(Int128 number) { return (number > 0) - (number < 0); }
static int order(Str a, Str b) { return sign(str_compare(variant_key(a), variant_key(b))); }

static double random_real(void) {
    static const double special[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, 0x1p127, -0x1p127, 0x1p128, 5e-324, 0x1p63};
    double real;
    store_u64(&real, random_word());
    switch (below(4)) {
    case 0: return special[below(COUNT_OF(special))];
    case 1: return real_canonical(real);
    case 2: return (double)random_integer(128);
    default: return (double)random_integer(60) / real_powers_of_ten[below(20)];
    }
}

static Value random_value(TypeId id) {
    Value value = {.type = type_of(id)};
    if (type_is_float(value.type)) {
        value.real = id == TYPE_FLOAT ? (float)random_real() : random_real();
    } else if (value.type->physical == PHYSICAL_STRING) {
        char bytes[20];
        size_t len = below(sizeof bytes);
        for (size_t i = 0; i < len; i++) bytes[i] = "\0\1\2\377aaaaaaaa"[below(12)];
        assert_int_equal(str_copy(&arena, (Str){bytes, len}, &value.bytes), STATUS_OK);
    } else {
        value.integer =
            id == TYPE_BOOLEAN ? below(2) : random_integer(8 * (uint32_t)physical_bytes(value.type->physical));
    }
    return value;
}

static void scalars_come_back_and_keep_their_order(void **state) {
    (void)state;
    static const TypeId ids[] = {TYPE_BOOLEAN, TYPE_BIGINT,       TYPE_HUGEINT,       TYPE_FLOAT,     TYPE_DOUBLE,
                                 TYPE_BLOB,    TYPE_UUID,         TYPE_DATE,          TYPE_TIMESTAMP, TYPE_TIME,
                                 TYPE_TIME_NS, TYPE_TIMESTAMP_NS, TYPE_TIMESTAMPTZ_NS};
    for (int round = 0; round < 4 * ROUNDS; round++, arena_reset(&arena)) {
        TypeId id = ids[below(COUNT_OF(ids))];
        Value a = random_value(id), b = random_value(id), back = decode(encode(a));
        assert_int_equal(order(encode(a), encode(b)), sign(value_compare(&a, &b)));
        if (id == TYPE_HUGEINT) back.type = a.type;
        if (type_has_nanos(a.type) && !type_has_nanos(back.type)) back = value_integer(a.type, back.integer * 1000);
        assert_true(value_identical(&a, &back));
        Str key = variant_key(encode(a));
        assert_int_equal(order(key, encode(decode(key))), 0);
    }
}

static void decimals_are_equal_by_value(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++, arena_reset(&arena)) {
        uint32_t scale = below(20), more = below(19);
        Int128 a = random_integer(64), wide = a * powers_of_ten[more], b = wide + random_integer(below(2) ? 2 : 120);
        assert_true(str_equal(exact(a, scale), exact(wide, scale + more)));
        assert_int_equal(order(exact(a, scale), exact(b, scale + more)), sign(wide - b));
        Value back = decode(exact(b, scale + more));
        int64_t small;
        Value plain = decode(exact(a, scale % 2));
        bool is_small = type_is_integer(plain.type) && integer_magnitude(plain.integer) >> 56 == 0;
        assert_int_equal(variant_small_integer(exact(a, scale % 2), &small), is_small);
        assert_true(!is_small || small == plain.integer);
        assert_true(back.integer * powers_of_ten[scale + more - back.type->scale] == b);
    }
}

static void doubles_equal_the_decimals_that_spell_them(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++, arena_reset(&arena)) {
        uint32_t scale = below(23);
        Int128 digits = random_integer(49);
        Str real = encode(value_double((double)digits / real_powers_of_ten[scale]));
        assert_int_equal(order(real, exact(digits, scale)), 0);
        assert_int_equal(order(real, exact(digits * 1000000 + 1, scale + 6)), -1);
    }
    assert_int_equal(order(encode(value_double(0x1p62)), exact(INT64_C(1) << 62, 0)), 0);
    assert_int_equal(order(encode(value_double(0x1p62)), exact((INT64_C(1) << 62) + 1, 0)), -1);
    assert_int_equal(order(encode(value_double(-0x1p127)), exact(INT128_MIN, 0)), 0);
}

static void assert_json(Str variant, const char *expected) {
    Text text = {.arena = &arena};
    Str json;
    variant_write_json(NULL, variant_root(variant), &text);
    assert_int_equal(text_finish(&text, &json), STATUS_OK);
    assert_string_equal(json.ptr, expected);
}

static Str part(Str variant, VariantStep step) {
    VariantRef ref;
    Str copy = {0};
    if (variant_ref_step(variant_root(variant), step, &ref))
        assert_int_equal(variant_ref_copy(&arena, ref, &copy), STATUS_OK);
    return copy;
}

static void parts_keep_their_spelling(void **state) {
    (void)state;
    VariantBuilder builder = variant_builder(&arena);
    VariantField fields[3];
    variant_begin_object(&builder);
    fields[0] = variant_next_field(&builder);
    variant_add_string(&builder, STR("b"));
    variant_begin_array(&builder);
    variant_add_real(&builder, -0.0, false);
    variant_add_exact(&builder, -250, 2);
    variant_add_real(&builder, 3, true);
    variant_end(&builder);
    fields[1] = variant_next_field(&builder);
    variant_add_string(&builder, STR("a\0"));
    variant_add_exact(&builder, 1, 0);
    fields[2] = variant_next_field(&builder);
    variant_add_string(&builder, STR("a"));
    variant_add_null(&builder);
    assert_null(variant_sort_fields(&builder, fields, COUNT_OF(fields)));
    variant_end(&builder);
    Str object = finish(&builder), array = part(object, (VariantStep){.key = STR("b")});
    assert_json(object, "{\"a\":null,\"a\\u0000\":1,\"b\":[-0.0,-2.5,3.0]}");
    assert_json(variant_key(object), "{\"a\":null,\"a\\u0000\":1,\"b\":[0,-2.5,3]}");
    assert_json(array, "[-0.0,-2.5,3.0]");
    assert_true(str_equal(part(object, (VariantStep){.key = STR("a\0")}), exact(1, 0)));
    assert_true(str_equal(part(array, (VariantStep){.is_index = true, .index = 2}), exact(-25, 1)));
    assert_json(part(array, (VariantStep){.is_index = true, .index = -3}), "-0.0");
    for (int64_t index = -4; index <= 4; index += 4)
        assert_int_equal(part(array, (VariantStep){.is_index = true, .index = index}).len, 0);
    assert_int_equal(part(object, (VariantStep){.key = STR("ab")}).len, 0);
    assert_int_equal(part(array, (VariantStep){.key = STR("1")}).len, 0);
    assert_int_equal(order(array, object), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_come_back_and_keep_their_order),
        cmocka_unit_test(decimals_are_equal_by_value),
        cmocka_unit_test(doubles_equal_the_decimals_that_spell_them),
        cmocka_unit_test(parts_keep_their_spelling),
    };
    budget_init(&budget, SIZE_MAX);
    arena_init(&arena, &budget);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(&arena);
    return failures;
}
