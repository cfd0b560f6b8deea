/* variant/binary_metadata.h: the metadata of an encoded Variant, which is the dictionary of its objects' keys. */
#pragma once

#include "vector/vector.h"

/* STATUS_CORRUPT, with "invalid Variant: " before the message. */
#define binary_fail(error, ...) error_set(error, STATUS_CORRUPT, "invalid Variant: " __VA_ARGS__)

/* Item `index` of an array of unsigned numbers, each of 1 to 4 bytes. */
ALWAYS_INLINE uint32_t binary_number(const uint8_t *numbers, uint32_t width, size_t index) {
    if (LIKELY(width == 1)) return numbers[index];
    const uint8_t *at = numbers + index * width;
    if (width == 4) return load_u32(at);
    return at[0] | (uint32_t)at[1] << 8 | (width == 3 ? (uint32_t)at[2] << 16 : 0);
}

/* Wholly checked. Keys may repeat and come in any order, whatever the header says. */
typedef struct Metadata {
    Str encoded; /* empty until it has been read */
    const uint8_t *offsets;
    const char *text;
    uint32_t key_count, offset_bytes;
} Metadata;

ALWAYS_INLINE Str metadata_key(const Metadata *metadata, uint32_t id) {
    uint32_t start = binary_number(metadata->offsets, metadata->offset_bytes, id);
    return (Str){metadata->text + start, binary_number(metadata->offsets, metadata->offset_bytes, id + 1) - start};
}

/* The metadata of a vector's rows. Most rows share theirs with others, and what they share is read once. */
typedef struct MetadataCache {
    const Vector *vector;
    Metadata *entries;
    uint32_t entry_count; /* a power of two */
} MetadataCache;

MUST_USE Status metadata_cache_new(Arena *arena, const Vector *vector, MetadataCache *out);
MUST_USE Status metadata_read(Error *error, Str encoded, Metadata *out);

/* The entry for a row, until the next call. `*is_new` says that it held other keys before. */
ALWAYS_INLINE MUST_USE Status metadata_of_row(const MetadataCache *cache, Error *error, uint32_t row,
                                              const Metadata **out, bool *is_new) {
    const Vector *storage = vector_storage(cache->vector);
    uint32_t slot = vector_slot(cache->vector, row);
    Metadata *entry = &cache->entries[slot & (cache->entry_count - 1)];
    *out = entry;
    Str encoded = storage->valid && !storage->valid[slot] ? (Str){0} : ((const Str *)storage->data)[slot];
    *is_new = !encoded.len || encoded.len != entry->encoded.len ||
              (encoded.ptr != entry->encoded.ptr && !bytes_equal(encoded.ptr, entry->encoded.ptr, encoded.len));
    return *is_new ? metadata_read(error, encoded, entry) : STATUS_OK;
}
