/* variant/shredded.c: the wrappers' vectors are first arranged as a tree, with each object's fields in the order of
 * their keys. A row is then one walk of that tree, which merges in the fields that were left in an object's `value`. */
#include "variant/shredded.h"

#include <stdlib.h>

#include "variant/binary_value.h"

typedef struct Wrapper Wrapper;
struct Wrapper {
    Str key; /* of an object's field */
    const Vector *vector;
    const Vector *value, *typed; /* NULL if absent, or if all rows are known to be NULL */
    Wrapper *children;           /* the element, or the fields */
};

typedef struct Rebuilder {
    Decoder decoder;
    MetadataCache cache;
    uint32_t row;
} Rebuilder;

Status shredded_fail_both(Error *error) {
    return binary_fail(error, "both value and typed_value are set, and it is not an object");
}

WrapperFields wrapper_fields(const Type *wrapper) {
    WrapperFields fields = {NO_FIELD, NO_FIELD, NO_FIELD};
    for (uint32_t i = 0; i < wrapper->field_count; i++) {
        Str name = wrapper->fields[i].name;
        if (str_equal(name, STR("metadata"))) fields.metadata = i;
        if (str_equal(name, STR("value"))) fields.value = i;
        if (str_equal(name, STR("typed_value"))) fields.typed = i;
    }
    return fields;
}

static const Vector *field_of(const Vector *wrappers, uint32_t position) {
    if (position == NO_FIELD) return NULL;
    const Vector *field = &wrappers->children[position];
    bool all_null = field->type->id == TYPE_NULL || (field->kind == VECTOR_CONSTANT && vector_is_null(field, 0));
    return all_null ? NULL : field;
}

static int compare_wrappers(const void *a, const void *b) {
    return str_compare(((const Wrapper *)a)->key, ((const Wrapper *)b)->key);
}

static Status arrange(Arena *arena, const Vector *wrappers, Wrapper *out) {
    WrapperFields fields = wrapper_fields(wrappers->type);
    out->vector = wrappers;
    out->value = field_of(wrappers, fields.value);
    out->typed = field_of(wrappers, fields.typed);
    if (!out->typed || !type_is_nested(out->typed->type)) return STATUS_OK;
    const Type *type = out->typed->type;
    TRY(ARENA_ZEROS(arena, type->field_count, &out->children));
    for (uint32_t i = 0; i < type->field_count; i++) {
        out->children[i].key = type->fields[i].name;
        TRY(arrange(arena, &out->typed->children[i], &out->children[i]));
    }
    qsort(out->children, type->field_count, sizeof *out->children, compare_wrappers);
    return STATUS_OK;
}

/* One row of a wrapper. */
typedef struct Cell {
    const Str *value; /* NULL for NULL */
    bool is_typed;
    uint32_t typed_slot;
} Cell;

/* `slot` is the wrapper's own, which is the row of its fields. */
ALWAYS_INLINE Cell cell_at(const Wrapper *wrapper, uint32_t slot) {
    Cell cell = {0};
    if (wrapper->value && !vector_is_null(wrapper->value, slot))
        cell.value = (const Str *)vector_storage(wrapper->value)->data + vector_slot(wrapper->value, slot);
    if (wrapper->typed && !vector_is_null(wrapper->typed, slot)) {
        cell.is_typed = true;
        cell.typed_slot = vector_slot(wrapper->typed, slot);
    }
    return cell;
}

ALWAYS_INLINE bool cell_is_missing(Cell cell) { return !cell.value && !cell.is_typed; }

static Status need_metadata(Rebuilder *rebuilder) {
    Decoder *decoder = &rebuilder->decoder;
    bool is_new;
    if (decoder->metadata) return STATUS_OK;
    return metadata_of_row(&rebuilder->cache, decoder->error, rebuilder->row, &decoder->metadata, &is_new);
}

static Status add_cell(Rebuilder *rebuilder, const Wrapper *wrapper, Cell cell);

static Status add_array(Rebuilder *rebuilder, const Wrapper *wrapper, uint32_t slot) {
    ListEntry entry = ((const ListEntry *)wrapper->typed->data)[slot];
    const Wrapper *element = wrapper->children;
    TRY(decoder_begin(&rebuilder->decoder, false));
    for (uint32_t i = 0; i < entry.length; i++)
        TRY(add_cell(rebuilder, element, cell_at(element, vector_slot(element->vector, entry.offset + i))));
    return decoder_end(&rebuilder->decoder);
}

static Status add_object(Rebuilder *rebuilder, const Wrapper *wrapper, Cell cell) {
    Decoder *decoder = &rebuilder->decoder;
    FieldCursor rest;
    if (cell.value) {
        if (!cell.value->len || binary_basic_type(*cell.value) != BASIC_OBJECT)
            return binary_fail(decoder->error, "a value beside shredded fields is not an object");
        TRY(field_cursor_open(decoder, *cell.value, &rest));
    }
    TRY(decoder_begin(decoder, true));
    for (uint32_t i = 0; i < wrapper->typed->type->field_count; i++) {
        const Wrapper *field = &wrapper->children[i];
        if (cell.value) TRY(field_cursor_add_before(decoder, &rest, &field->key));
        Cell inner = cell_at(field, vector_slot(field->vector, cell.typed_slot));
        if (cell_is_missing(inner)) continue;
        variant_add_string(&decoder->builder, field->key);
        TRY(add_cell(rebuilder, field, inner));
    }
    if (cell.value) TRY(field_cursor_add_before(decoder, &rest, NULL));
    return decoder_end(decoder);
}

static Status add_cell(Rebuilder *rebuilder, const Wrapper *wrapper, Cell cell) {
    Decoder *decoder = &rebuilder->decoder;
    if (cell.value) TRY(need_metadata(rebuilder));
    if (!cell.is_typed) {
        if (cell.value) return decoder_add(decoder, *cell.value);
        variant_add_null(&decoder->builder);
        return STATUS_OK;
    }
    const Vector *typed = vector_storage(wrapper->typed);
    if (typed->type->id == TYPE_STRUCT) return add_object(rebuilder, wrapper, cell);
    if (cell.value) return shredded_fail_both(decoder->error);
    switch (typed->type->id) {
    case TYPE_LIST: return add_array(rebuilder, wrapper, cell.typed_slot);
    case TYPE_VARCHAR: variant_add_string(&decoder->builder, ((const Str *)typed->data)[cell.typed_slot]); break;
    case TYPE_BIGINT: variant_add_exact(&decoder->builder, ((const int64_t *)typed->data)[cell.typed_slot], 0); break;
    default: {
        Value scalar = value_load(typed->type, typed->data, cell.typed_slot);
        variant_add_value(&decoder->builder, &scalar);
    }
    }
    return STATUS_OK;
}

Status shredded_rebuild(Arena *arena, Error *error, const Vector *metadata, const Vector *wrappers, bool is_field,
                        Vector *out) {
    Rebuilder rebuilder = {.decoder = {.arena = arena, .error = error, .builder = variant_builder(arena)}};
    Wrapper root = {0};
    TRY(metadata_cache_new(arena, metadata, &rebuilder.cache));
    TRY(arrange(arena, wrappers, &root));
    bool is_document = wrapper_fields(wrappers->type).metadata != NO_FIELD;
    uint32_t count = wrappers->count, found_count = 0;
    Str *results;
    uint8_t *found;
    TRY(ARENA_ZEROS(arena, count, &results));
    TRY(ARENA_ZEROS(arena, count, &found));
    for (uint32_t row = 0; row < count; row++) {
        if (vector_is_null(wrappers, row)) continue;
        Cell cell = cell_at(&root, vector_slot(wrappers, row));
        if (is_field && cell_is_missing(cell)) continue;
        rebuilder.row = row;
        rebuilder.decoder.metadata = NULL;
        if (is_document && !vector_is_null(metadata, row)) TRY(need_metadata(&rebuilder)); /* for its version */
        TRY(add_cell(&rebuilder, &root, cell));
        TRY(variant_finish(&rebuilder.decoder.builder, rebuilder.decoder.error, &results[row]));
        found[row] = 1;
        found_count++;
    }
    *out = (Vector){.type = type_of(TYPE_VARIANT),
                    .kind = VECTOR_FLAT,
                    .count = count,
                    .data = results,
                    .valid = found_count < count ? found : NULL};
    return STATUS_OK;
}
