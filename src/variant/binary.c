/* variant/binary.c: following a path through encoded values.
 *
 * A key is turned into its id once for each distinct metadata, and a step then scans an object's ids. That reads no
 * text, and unlike a binary search it does not depend on the writer having sorted the fields. */
#include "variant/binary.h"

#include "variant/binary_value.h"
#include "vector/selection.h"

/* In place of a key's id. A dictionary has too little room for this many keys. */
#define ID_UNRESOLVED UINT32_MAX
#define ID_ABSENT (UINT32_MAX - 1)
#define ID_SEVERAL (UINT32_MAX - 2)

#define NOT_FOUND UINT32_MAX

typedef struct Seeker {
    Decoder decoder;
    MetadataCache cache;
    const VariantStep *steps;
    uint32_t step_count;
    uint32_t *ids; /* for each entry of the cache, one a step */
} Seeker;

static uint32_t resolve_key(const Metadata *metadata, Str key) {
    uint32_t found = ID_ABSENT;
    for (uint32_t id = 0; id < metadata->key_count; id++) {
        Str candidate = metadata_key(metadata, id);
        if (candidate.len == key.len && bytes_equal(candidate.ptr, key.ptr, key.len))
            found = found == ID_ABSENT ? id : ID_SEVERAL;
    }
    return found;
}

typedef struct IdScan {
    uint32_t greatest_id, match_count, position;
} IdScan;

/* Without branches: where the field lies differs from row to row. */
ALWAYS_INLINE IdScan scan_ids(const Container *object, uint32_t id_bytes, uint32_t wanted) {
    IdScan scan = {0};
    for (uint32_t i = 0; i < object->count; i++) {
        uint32_t id = binary_number(object->ids, id_bytes, i);
        scan.greatest_id = MAX(scan.greatest_id, id);
        scan.match_count += id == wanted;
        scan.position += id == wanted ? i : 0;
    }
    return scan;
}

static IdScan scan_keys(const Metadata *metadata, const Container *object, Str key) {
    IdScan scan = {0};
    for (uint32_t i = 0; i < object->count; i++) {
        if (!str_equal(metadata_key(metadata, binary_number(object->ids, object->id_bytes, i)), key)) continue;
        scan.match_count++;
        scan.position = i;
    }
    return scan;
}

ALWAYS_INLINE Status find_field(const Decoder *decoder, const Container *object, Str key, uint32_t *id, uint32_t *out) {
    const Metadata *metadata = decoder->metadata;
    if (UNLIKELY(*id == ID_UNRESOLVED)) *id = resolve_key(metadata, key);
    IdScan scan = object->id_bytes == 1   ? scan_ids(object, 1, *id)
                  : object->id_bytes == 2 ? scan_ids(object, 2, *id)
                                          : scan_ids(object, object->id_bytes, *id);
    if (UNLIKELY(scan.greatest_id >= metadata->key_count) && object->count)
        return binary_fail_field_id(decoder->error, metadata, scan.greatest_id);
    if (UNLIKELY(*id == ID_SEVERAL)) scan = scan_keys(metadata, object, key);
    if (UNLIKELY(scan.match_count > 1)) return binary_fail_repeated_key(decoder->error, key);
    *out = scan.match_count ? scan.position : NOT_FOUND;
    return STATUS_OK;
}

ALWAYS_INLINE uint32_t find_element(const Container *array, int64_t index) {
    int64_t position = index < 0 ? array->count + index : index - 1;
    return position >= 0 && position < array->count ? (uint32_t)position : NOT_FOUND;
}

/* `*out` stays empty if there is no such part. */
ALWAYS_INLINE Status seek_row(Seeker *seeker, uint32_t row, Str value, Str *out) {
    Decoder *decoder = &seeker->decoder;
    bool is_new;
    TRY(metadata_of_row(&seeker->cache, decoder->error, row, &decoder->metadata, &is_new));
    uint32_t *ids = seeker->ids + (size_t)(decoder->metadata - seeker->cache.entries) * seeker->step_count;
    for (uint32_t i = 0; is_new && i < seeker->step_count; i++) ids[i] = ID_UNRESOLVED;

    for (uint32_t i = 0; i < seeker->step_count && value.len; i++) { /* An empty value fails below. */
        const VariantStep *step = &seeker->steps[i];
        if (binary_basic_type(value) != (step->is_index ? BASIC_ARRAY : BASIC_OBJECT)) return STATUS_OK;
        Container container;
        uint32_t position = NOT_FOUND;
        TRY(container_open(decoder->error, value, !step->is_index, &container));
        if (step->is_index)
            position = find_element(&container, step->index);
        else
            TRY(find_field(decoder, &container, step->key, &ids[i], &position));
        if (position == NOT_FOUND) return STATUS_OK;
        TRY(container_item(decoder->error, &container, position, &value));
    }
    TRY(decoder_add(decoder, value));
    return variant_finish(&decoder->builder, decoder->error, out);
}

Status binary_seek(Arena *arena, Error *error, const Vector *metadata, const Vector *values, const VariantStep *steps,
                   uint32_t step_count, Vector *out) {
    const Type *type = type_of(TYPE_VARIANT);
    uint32_t count = values->count;
    const uint8_t *valid;
    TRY(vector_validity(arena, values, &valid));
    uint32_t *rows = NULL, row_count = count;
    if (valid) {
        TRY(ARENA_ARRAY(arena, count, &rows));
        row_count = selection_from_mask(valid, count, rows);
    }
    if (!row_count) return vector_nulls(arena, type, count, out);

    Seeker seeker = {.decoder = {.arena = arena, .error = error, .builder = variant_builder(arena)},
                     .steps = steps,
                     .step_count = step_count};
    TRY(metadata_cache_new(arena, metadata, &seeker.cache));
    TRY(ARENA_ARRAY(arena, (size_t)seeker.cache.entry_count * step_count, &seeker.ids));
    Str *results;
    uint8_t *found;
    TRY(ARENA_ZEROS(arena, count, &results));
    TRY(ARENA_ZEROS(arena, count, &found));
    const Str *encoded = vector_storage(values)->data;
    uint32_t found_count = 0;
    for (uint32_t i = 0; i < row_count; i++) {
        uint32_t row = rows ? rows[i] : i;
        TRY(seek_row(&seeker, row, encoded[vector_slot(values, row)], &results[row]));
        found[row] = results[row].len > 0;
        found_count += found[row];
    }
    *out = (Vector){.type = type,
                    .kind = VECTOR_FLAT,
                    .count = count,
                    .data = results,
                    .valid = found_count < count ? found : NULL};
    return STATUS_OK;
}
