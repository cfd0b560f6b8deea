/* tests/fuzz/targets/variant.c: Parquet's Variant encoding. What decodes must encode, and decode to an equal value. */
#include "fuzz.h"
#include "types/characters.h"
#include "types/value_text.h"
#include "variant/binary.h"
#include "variant/binary_writer.h"

/* STATUS_DONE if there is no such part. */
static Status decode(Arena *arena, Str metadata, Str value, const VariantStep *steps, uint32_t step_count, Str *out) {
    Str blobs[] = {fuzz_isolate(arena, metadata), fuzz_isolate(arena, value)};
    Vector vectors[COUNT_OF(blobs)], found;
    for (size_t i = 0; i < COUNT_OF(blobs); i++)
        vectors[i] = (Vector){.type = type_of(TYPE_BLOB), .kind = VECTOR_FLAT, .count = 1, .data = &blobs[i]};
    Error error = {0};
    Status status = binary_seek(arena, &error, &vectors[0], &vectors[1], steps, step_count, &found);
    CHECK(status == STATUS_OK || status == STATUS_MEMORY || error.message[0]);
    TRY(status);
    Value decoded;
    TRY(vector_get(arena, &found, 0, &decoded));
    *out = decoded.bytes;
    return decoded.is_null ? STATUS_DONE : STATUS_OK;
}

static Status encode(Arena *arena, Str variant, Str *metadata, Str *value) {
    Error error = {0};
    BinaryWriter writer = binary_writer(arena, &error);
    KeySet keys = {.arena = arena};
    VariantRef root = variant_root(variant), end = root;
    TRY(key_set_add_within(&keys, &end));
    TRY(key_set_finish(&keys, metadata));
    VariantKind kind = variant_kind(variant);
    if (kind == VARIANT_ARRAY || kind == VARIANT_OBJECT)
        return binary_write_container(&writer, &keys, root, NULL, 0, value);
    Value scalar;
    TRY(variant_ref_scalar(arena, root, &scalar));
    return binary_write_scalar(&writer, &scalar, value);
}

/* The input is a path, a byte of the metadata's length, the metadata, and the value. */
void fuzz_variant(Arena *arena, Str input) {
    static const VariantStep choices[] = {{.key = {"a", 1}},  {.key = {"b", 1}},  {.key = {"", 0}},
                                          {true, .index = 1}, {true, .index = 3}, {true, .index = -1}};
    VariantStep steps[2];
    uint32_t step_count = (uint32_t)fuzz_choose(&input, COUNT_OF(steps) + 1);
    for (size_t i = 0; i < COUNT_OF(steps); i++) steps[i] = CHOOSE(&input, choices);
    Str metadata = fuzz_take(&input, fuzz_choose(&input, 256)), variant, json, value, again;
    if (decode(arena, metadata, input, steps, step_count, &variant) != STATUS_OK) return;

    Text text = {.arena = arena};
    variant_write_json(NULL, variant_root(variant), &text);
    if (text_finish(&text, &json) != STATUS_OK) return;
    CHECK(str_is_utf8(json));
    if (encode(arena, variant, &metadata, &value) != STATUS_OK) return;
    Status status = decode(arena, metadata, value, NULL, 0, &again);
    CHECK(status == STATUS_MEMORY || (status == STATUS_OK && str_equal(variant_key(again), variant_key(variant))));
}
