/* Parquet's Variant encoding, in buffers of exact size so that a sanitizer sees any overrun. Random values are written
 * in every form that the encoding allows, and built directly beside that for the expected answer. */
#include <setjmp.h>
#include <stdarg.h>

#include "base/hash.h"
#include "base/limits.h"
#include "variant/binary.h"
#include "variant/shredded.h"

#include <cmocka.h>

#define OK(call) assert_int_equal(call, STATUS_OK)
#define MAX_ITEMS 4

static const Str keys[] = {{"", 0}, {"1", 1}, {"A", 1}, {"a", 1}, {"ab", 2}, {"\xC3\xA9", 2}}; /* ascending */
#define KEY_COUNT COUNT_OF(keys)

typedef struct Bench {
    Budget budget;
    Arena arena;
    Error error;
    uint64_t random;
    VariantBuilder expected;
} Bench;

static Bench bench;

static int set_up(void **state) {
    (void)state;
    budget_init(&bench.budget, 64 << 20);
    arena_init(&bench.arena, &bench.budget);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    arena_destroy(&bench.arena);
    return 0;
}

static uint32_t below(size_t limit) { return (uint32_t)((UInt128)hash_word(++bench.random) * limit >> 64); }

static void put(Text *text, uint64_t number, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) text_add_char(text, (char)(number >> 8 * i));
}

static Str exact_copy(Str bytes) {
    char *copy;
    OK(ARENA_COPY(&bench.arena, bytes.ptr, bytes.len, &copy));
    return (Str){copy, bytes.len};
}

/* The keys in reverse, and then again in order, so that each has two ids. */
static Str make_metadata(bool has_repeats) {
    Text text = {.arena = &bench.arena};
    uint32_t width = 1 + below(4), count = has_repeats ? 2 * KEY_COUNT : KEY_COUNT;
    put(&text, 1 | (width - 1) << 6 | below(4) << 4, 1);
    put(&text, count, width);
    put(&text, 0, width);
    for (size_t i = 0, end = 0; i < count; i++)
        put(&text, end += keys[i < KEY_COUNT ? KEY_COUNT - 1 - i : i - KEY_COUNT].len, width);
    for (size_t i = 0; i < count; i++) text_add(&text, keys[i < KEY_COUNT ? KEY_COUNT - 1 - i : i - KEY_COUNT]);
    return exact_copy((Str){text.ptr, text.len});
}

static void write_scalar(Text *out) {
    int8_t small = (int8_t)below(256);
    uint32_t choice = below(4), scale = below(39);
    Str word = keys[below(KEY_COUNT)];
    switch (below(6)) {
    case 0:
        put(out, 0, 1);
        variant_add_null(&bench.expected);
        break;
    case 1:
        put(out, (3 + choice) << 2, 1);
        put(out, (uint64_t)(int64_t)small, (size_t)1 << choice);
        variant_add_exact(&bench.expected, small, 0);
        break;
    case 2:
        put(out, (8 + choice % 3) << 2 | scale << 8, 2);
        put(out, (uint64_t)(int64_t)small, choice % 3 ? 8 : 4);
        if (choice == 2) put(out, small < 0 ? UINT64_MAX : 0, 8);
        variant_add_exact(&bench.expected, small, scale);
        break;
    case 3:
        put(out, 7 << 2, 1);
        put(out, load_u64(&(double){small / 8.0}), 8);
        variant_add_real(&bench.expected, small / 8.0, false);
        break;
    default:
        put(out, choice ? word.len << 2 | 1 : 16 << 2 | word.len << 8, choice ? 1 : 5);
        text_add(out, word);
        variant_add_string(&bench.expected, word);
        break;
    }
}

static void write_value(uint32_t depth, bool has_repeats, Text *out) {
    if (!depth || !below(4)) {
        write_scalar(out);
        return;
    }
    bool is_object = below(3), is_large = below(2), is_reversed = is_object && below(2);
    uint32_t count = 0, ids[KEY_COUNT], offsets[KEY_COUNT];
    Text items = {.arena = &bench.arena};
    (is_object ? variant_begin_object : variant_begin_array)(&bench.expected);
    for (uint32_t key = 0; key < KEY_COUNT && count < MAX_ITEMS; key++) {
        if (below(2)) continue;
        ids[count] = has_repeats && below(2) ? KEY_COUNT + key : KEY_COUNT - 1 - key;
        offsets[count++] = (uint32_t)items.len;
        if (is_object) variant_add_string(&bench.expected, keys[key]);
        write_value(depth - 1, has_repeats, &items);
    }
    variant_end(&bench.expected);
    uint32_t id_bytes = 1 + below(4), offset_bytes = 2 + below(3);
    if (items.len < 256 && below(2)) offset_bytes = 1;
    uint32_t header = (is_object ? is_large << 4 | (id_bytes - 1) << 2 : (uint32_t)is_large << 2) | (offset_bytes - 1);
    put(out, header << 2 | (is_object ? 2 : 3), 1);
    put(out, count, is_large ? 4 : 1);
    for (uint32_t i = 0; is_object && i < count; i++) put(out, ids[is_reversed ? count - 1 - i : i], id_bytes);
    for (uint32_t i = 0; i < count; i++) put(out, offsets[is_reversed ? count - 1 - i : i], offset_bytes);
    put(out, items.len, offset_bytes);
    text_add(out, (Str){items.ptr, items.len});
}

typedef struct Sample {
    Str metadata, value, expected;
} Sample;

static Sample make_sample(uint64_t seed) {
    arena_reset(&bench.arena);
    bench.random = seed << 32;
    bench.expected = variant_builder(&bench.arena);
    Text value = {.arena = &bench.arena};
    write_value(3, seed % 2, &value);
    Sample sample = {.metadata = make_metadata(seed % 2), .value = exact_copy((Str){value.ptr, value.len})};
    OK(variant_finish(&bench.expected, NULL, &sample.expected));
    return sample;
}

static Vector blob(Str bytes) {
    Vector vector;
    OK(vector_from_values(&bench.arena, type_of(TYPE_BLOB), &(Value){.type = type_of(TYPE_BLOB), .bytes = bytes}, 1,
                          &vector));
    return vector;
}

/* `*out` is empty for NULL. */
static Status seek(Str metadata, Str value, const VariantStep *steps, uint32_t step_count, Str *out) {
    Vector metadata_vector = blob(metadata), values = blob(value), found;
    *out = (Str){0};
    TRY(binary_seek(&bench.arena, &bench.error, &metadata_vector, &values, steps, step_count, &found));
    if (!vector_is_null(&found, 0)) *out = *(const Str *)found.data;
    return STATUS_OK;
}

static uint32_t random_path(VariantStep steps[3]) {
    uint32_t count = below(4);
    for (uint32_t i = 0; i < count; i++)
        steps[i] = (VariantStep){.is_index = !below(3), .key = keys[below(KEY_COUNT)], .index = (int)below(7) - 3};
    return count;
}

static void seeks_agree_with_steps(void **state) {
    (void)state;
    uint32_t deep_finds = 0;
    for (uint64_t seed = 0; seed < 500; seed++) {
        Sample sample = make_sample(seed);
        for (int round = 0; round < 40; round++) {
            VariantStep steps[3];
            uint32_t count = random_path(steps);
            VariantRef ref = variant_root(sample.expected);
            bool exists = true;
            for (uint32_t i = 0; exists && i < count; i++) exists = variant_ref_step(ref, steps[i], &ref);
            Str wanted = {0}, found;
            if (exists) OK(variant_ref_copy(&bench.arena, ref, &wanted));
            OK(seek(sample.metadata, sample.value, steps, count, &found));
            assert_true(str_equal(found, wanted));
            deep_finds += exists && count > 1;
        }
    }
    assert_true(deep_finds > 100);
}

static void assert_refused(Status status, const char *words) {
    assert_true(status == STATUS_CORRUPT || status == STATUS_LIMIT);
    assert_non_null(strstr(bench.error.message, "Variant"));
    if (!strstr(bench.error.message, words)) fail_msg("\"%s\" lacks \"%s\"", bench.error.message, words);
}

static void truncation_is_refused(void **state) {
    (void)state;
    Str found;
    for (uint64_t seed = 0; seed < 100; seed++) {
        Sample sample = make_sample(seed);
        for (size_t len = 0; len < sample.value.len; len++)
            assert_refused(seek(sample.metadata, exact_copy((Str){sample.value.ptr, len}), NULL, 0, &found), "");
        for (size_t len = 0; len < sample.metadata.len; len++)
            assert_refused(seek(exact_copy((Str){sample.metadata.ptr, len}), sample.value, NULL, 0, &found), "");
    }
}

/* A wrapper of one row whose field "a" is shredded, as the BIGINT 7. */
static Status rebuild_beside_a(Str metadata, Str value, Str *out) {
    Arena *arena = &bench.arena;
    const Type *field, *object, *wrapper, *bytes = type_of(TYPE_BLOB);
    OK(type_struct(arena, &(Field){STR("typed_value"), type_of(TYPE_BIGINT)}, 1, &field));
    OK(type_struct(arena, &(Field){STR("a"), field}, 1, &object));
    OK(type_struct(arena, (Field[]){{STR("typed_value"), object}, {STR("value"), bytes}}, 2, &wrapper));
    Value seven = value_integer(type_of(TYPE_BIGINT), 7), a = {.type = field, .items = &seven, .item_count = 1};
    Value parts[] = {{.type = object, .items = &a, .item_count = 1}, {.type = bytes, .bytes = value}};
    Vector metadata_vector = blob(metadata), wrappers, rebuilt;
    OK(vector_from_values(arena, wrapper, &(Value){.type = wrapper, .items = parts, .item_count = 2}, 1, &wrappers));
    *out = (Str){0};
    TRY(shredded_rebuild(arena, &bench.error, &metadata_vector, &wrappers, false, &rebuilt));
    *out = *(const Str *)rebuilt.data;
    return STATUS_OK;
}

static void shredded_fields_merge_with_the_rest(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        Sample sample = make_sample(seed);
        Str rebuilt;
        Status status = rebuild_beside_a(sample.metadata, sample.value, &rebuilt);
        VariantRef rest = variant_root(sample.expected), key, value;
        if (variant_ref_kind(rest) != VARIANT_OBJECT) {
            assert_refused(status, "not an object");
            continue;
        }
        if (variant_ref_step(rest, (VariantStep){.key = STR("a")}, &value)) {
            assert_refused(status, "\"a\" is also in");
            continue;
        }
        OK(status);
        VariantItems expected = variant_items(rest);
        bool has_a = false;
        for (VariantItems items = variant_items(variant_root(rebuilt)); variant_items_next(&items, &key, &value);) {
            Value name;
            Str got, wanted;
            OK(variant_ref_scalar(&bench.arena, key, &name));
            if (str_equal(name.bytes, STR("a"))) {
                has_a = true;
                continue;
            }
            assert_int_equal(has_a, str_compare(name.bytes, STR("a")) > 0);
            OK(variant_ref_copy(&bench.arena, value, &got));
            assert_true(variant_items_next(&expected, NULL, &value));
            OK(variant_ref_copy(&bench.arena, value, &wanted));
            assert_true(str_equal(got, wanted));
        }
        assert_true(has_a && !variant_items_next(&expected, NULL, &value));
    }
}

static Str mutated(Str bytes) {
    Str copy = exact_copy(bytes);
    for (uint32_t left = 1 + below(3); left; left--)
        ((char *)copy.ptr)[below(bytes.len)] = (char)(below(2) ? below(256) : below(8));
    return copy;
}

static void assert_sound_or_refused(Status status, Str variant) {
    Str copy = {0};
    if (status != STATUS_OK) assert_refused(status, "");
    if (variant.len) OK(variant_ref_copy(&bench.arena, variant_root(variant), &copy));
    assert_true(str_equal(copy, variant));
}

static void mutations_are_read_or_refused(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        Sample sample = make_sample(seed);
        for (int round = 0; round < 100; round++) {
            Str metadata = round % 4 ? sample.metadata : mutated(sample.metadata), found;
            Str value = round % 4 ? mutated(sample.value) : sample.value;
            VariantStep steps[3];
            Status status = seek(metadata, value, steps, random_path(steps), &found);
            assert_sound_or_refused(status, found);
            status = rebuild_beside_a(metadata, value, &found);
            assert_sound_or_refused(status, found);
        }
    }
}

static void each_fault_is_named(void **state) {
    (void)state;
    const Str none = STR("\1\0\0"), twice = STR("\1\2\0\1\2aa");
    const struct {
        Str metadata, value;
        const char *words;
    } cases[] = {
        {STR("\2\0\0"), STR("\0"), "version 2"},
        {STR("\1\2\0\2\1ab"), STR("\0"), "out of order"},
        {STR("\1\2\0\1\2\xC3\xA9"), STR("\0"), "key is not valid UTF-8"},
        {none, STR("\5\xFF"), "string is not valid UTF-8"},
        {none, STR("\x40\xFF\xFF\xFF\xFF"), "cut short"},
        {none, STR("\x54"), "primitive type 21"},
        {none, STR("\x20\x27\1\0\0\0"), "scale 39"},
        {none, STR("\x28\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x80"), "38 digits"},
        {none, STR("\x44\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"), "outside the day"},
        {none, STR("\x13\xFF\xFF\xFF\xFF\0"), "cut short"},
        {none, STR("\3\1\1\1\0"), "outside its container"},
        {none, STR("\2\1\0\0\1\0"), "field id 0"},
        {twice, STR("\2\2\0\0\0\1\2\0\0"), "\"a\" twice"},
        {twice, STR("\2\2\0\1\0\1\2\0\0"), "\"a\" twice"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Str found, metadata = exact_copy(cases[i].metadata), value = exact_copy(cases[i].value);
        assert_refused(seek(metadata, value, NULL, 0, &found), cases[i].words);
        if (cases[i].value.ptr[0] == 2)
            assert_refused(seek(metadata, value, &(VariantStep){.key = STR("a")}, 1, &found), cases[i].words);
    }
}

/* Arrays within arrays, each of whose elements is the same bytes. */
static Str nested_arrays(uint32_t depth, uint32_t width) {
    Text text = {.arena = &bench.arena};
    uint32_t level_bytes = 2 + 2 * (width + 1);
    for (uint32_t left = depth; left; left--) {
        put(&text, 7 | width << 8, 2);
        for (uint32_t i = 0; i < width; i++) put(&text, 0, 2);
        put(&text, (left - 1) * level_bytes + 1, 2);
    }
    put(&text, 0, 1);
    return exact_copy((Str){text.ptr, text.len});
}

static void depth_and_sharing_are_bounded(void **state) {
    (void)state;
    Str found;
    OK(seek(STR("\1\0"), nested_arrays(LIMIT_NESTING, 1), NULL, 0, &found));
    assert_refused(seek(STR("\1\0"), nested_arrays(LIMIT_NESTING + 1, 1), NULL, 0, &found), "nested deeper");
    assert_refused(seek(STR("\1\0"), nested_arrays(100, 2), NULL, 0, &found), "overlap");
}

/* More distinct metadata than are kept at once, with the key at another id in each. */
static void each_row_has_its_own_metadata(void **state) {
    (void)state;
    enum { ENTRIES = 700, ROWS = 2000 };
    static Str entries[ENTRIES], values[ROWS];
    static uint32_t codes[ROWS];
    const Str forms[] = {STR("\1\3\0\1\2\3abc"), STR("\1\3\0\1\2\3cab"), STR("\1\3\0\1\2\3bca")};
    for (uint32_t i = 0; i < ENTRIES; i++) entries[i] = forms[i % 3];
    for (uint32_t i = 0; i < ROWS; i++) {
        codes[i] = below(ENTRIES);
        values[i] = STR("\2\3\0\1\2\0\2\4\6\x0C\0\x0C\1\x0C\2"); /* each field holds its id */
    }
    const Type *type = type_of(TYPE_BLOB);
    Dictionary dictionary = {.id = dictionary_new_id(), .values = {.type = type, .count = ENTRIES, .data = entries}};
    Vector metadata[2] = {
        {.type = type, .kind = VECTOR_DICTIONARY, .count = ROWS, .codes = codes, .dictionary = &dictionary}};
    OK(vector_flatten(&bench.arena, &metadata[0], &metadata[1]));
    for (size_t kind = 0; kind < COUNT_OF(metadata); kind++) {
        Vector found, encoded = {.type = type, .count = ROWS, .data = values};
        OK(binary_seek(&bench.arena, &bench.error, &metadata[kind], &encoded, &(VariantStep){.key = STR("a")}, 1,
                       &found));
        for (uint32_t i = 0; i < ROWS; i++) {
            Value id;
            OK(variant_ref_scalar(&bench.arena, variant_root(((const Str *)found.data)[i]), &id));
            assert_int_equal(id.integer, codes[i] % 3);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeks_agree_with_steps),
        cmocka_unit_test(truncation_is_refused),
        cmocka_unit_test(shredded_fields_merge_with_the_rest),
        cmocka_unit_test(mutations_are_read_or_refused),
        cmocka_unit_test(each_fault_is_named),
        cmocka_unit_test(depth_and_sharing_are_bounded),
        cmocka_unit_test(each_row_has_its_own_metadata),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
