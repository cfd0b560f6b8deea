#include "variant/binary_metadata.h"

#include "types/characters.h"

#define SUPPORTED_VERSION 1
#define CACHE_MAX_ENTRIES 256

Status metadata_cache_new(Arena *arena, const Vector *vector, MetadataCache *out) {
    uint32_t wanted = vector->kind == VECTOR_DICTIONARY ? MIN(vector->dictionary->values.count, vector->count) : 1;
    *out = (MetadataCache){.vector = vector, .entry_count = 1};
    while (out->entry_count < MIN(wanted, CACHE_MAX_ENTRIES)) out->entry_count *= 2;
    return ARENA_ZEROS(arena, out->entry_count, &out->entries);
}

ALWAYS_INLINE bool offsets_ascend(const uint8_t *offsets, uint32_t width, uint32_t count) {
    uint8_t descends = 0;
    for (size_t i = 0; i < count; i++)
        descends |= binary_number(offsets, width, i) > binary_number(offsets, width, i + 1);
    return !descends;
}

/* Text that is valid as a whole may still be cut into keys in the middle of a character. */
static bool keys_are_utf8(const Metadata *metadata, Str text) {
    if (str_is_ascii(text)) return true;
    for (uint32_t id = 0; id < metadata->key_count; id++)
        if (!str_is_utf8(metadata_key(metadata, id))) return false;
    return true;
}

static Status fail_short(Error *error) { return binary_fail(error, "the metadata is cut short"); }

Status metadata_read(Error *error, Str encoded, Metadata *out) {
    if (!encoded.len) return binary_fail(error, "a value has no metadata");
    const uint8_t *bytes = (const uint8_t *)encoded.ptr;
    uint32_t version = bytes[0] & 15, width = (bytes[0] >> 6) + 1u;
    if (version != SUPPORTED_VERSION)
        return binary_fail(error, "the metadata has version %u, and only version 1 is known", version);
    if (encoded.len < 1 + width) return fail_short(error);
    uint32_t count = binary_number(bytes + 1, width, 0);
    Metadata metadata = {.encoded = encoded, .offsets = bytes + 1 + width, .key_count = count, .offset_bytes = width};

    if (count) { /* Without keys, the specification's own examples leave out the one offset. */
        uint64_t text_at = 1 + ((uint64_t)count + 2) * width;
        if (text_at > encoded.len) return fail_short(error);
        Str text = {encoded.ptr + text_at, binary_number(metadata.offsets, width, count)};
        if (text.len > encoded.len - text_at) return fail_short(error);
        metadata.text = text.ptr;
        if (!(width == 1 ? offsets_ascend(metadata.offsets, 1, count) : offsets_ascend(metadata.offsets, width, count)))
            return binary_fail(error, "the offsets of the metadata's keys are out of order");
        if (!keys_are_utf8(&metadata, text)) return binary_fail(error, "a key is not valid UTF-8");
    }
    *out = metadata;
    return STATUS_OK;
}
