#include "format/parquet/values.h"

#include "types/characters.h"

#define LENGTH_BYTES 4
#define SHORT_LENGTH_LIMIT 128
#define SKIP_STEP 256u
#define READ_AHEAD_BYTES 1024 /* Each string's place depends on the last one's length, so misses would not overlap. */

static const char *const encoding_names[] = {
    [ENCODING_PLAIN] = "PLAIN",
    [ENCODING_PLAIN_DICTIONARY] = "PLAIN_DICTIONARY",
    [ENCODING_RLE] = "RLE",
    [ENCODING_DELTA_BINARY_PACKED] = "DELTA_BINARY_PACKED",
    [ENCODING_DELTA_LENGTH_BYTE_ARRAY] = "DELTA_LENGTH_BYTE_ARRAY",
    [ENCODING_DELTA_BYTE_ARRAY] = "DELTA_BYTE_ARRAY",
    [ENCODING_RLE_DICTIONARY] = "RLE_DICTIONARY",
    [ENCODING_BYTE_STREAM_SPLIT] = "BYTE_STREAM_SPLIT",
    [ENCODING_ALP] = "ALP",
};

static Status check(const ValueDecoder *decoder, bool sound) {
    if (LIKELY(sound)) return STATUS_OK;
    return error_set(decoder->context->error, STATUS_CORRUPT, "damaged %s values", encoding_names[decoder->encoding]);
}

static size_t bytes_left(const ValueDecoder *decoder) { return (size_t)(decoder->end - decoder->at); }

static bool start_codes(ValueDecoder *decoder) {
    if (!bytes_left(decoder) || *decoder->at > 32) return false;
    decoder->runs = hybrid_of_runs(decoder->at + 1, decoder->end, *decoder->at);
    return true;
}

static bool start_boolean_runs(ValueDecoder *decoder) {
    if (bytes_left(decoder) < LENGTH_BYTES || load_u32(decoder->at) > bytes_left(decoder) - LENGTH_BYTES) return false;
    const uint8_t *runs = decoder->at + LENGTH_BYTES;
    decoder->runs = hybrid_of_runs(runs, runs + load_u32(decoder->at), 1);
    return true;
}

static bool start_lengths(ValueDecoder *decoder, Delta *lengths) {
    return delta_start(lengths, decoder->at, decoder->end) && delta_find_end(*lengths, &decoder->at);
}

/* False too when the encoding is not one for the type. */
static bool start_encoding(ValueDecoder *decoder) {
    Stored stored = decoder->leaf->format.stored;
    size_t fixed_bytes = decoder->leaf->format.fixed_bytes;
    switch (decoder->encoding) {
    case ENCODING_PLAIN:
        if (stored == STORED_BOOLEAN)
            decoder->runs = hybrid_of_packed(decoder->at, (uint32_t)MIN(bytes_left(decoder) * 8, UINT32_MAX), 1);
        return true;
    case ENCODING_RLE: return stored == STORED_BOOLEAN && start_boolean_runs(decoder);
    case ENCODING_DELTA_BINARY_PACKED:
        return (stored == STORED_INT32 || stored == STORED_INT64) &&
               delta_start(&decoder->numbers, decoder->at, decoder->end);
    case ENCODING_DELTA_LENGTH_BYTE_ARRAY: return stored >= STORED_BYTES && start_lengths(decoder, &decoder->numbers);
    case ENCODING_DELTA_BYTE_ARRAY:
        decoder->previous_bytes = 0;
        return stored >= STORED_BYTES && start_lengths(decoder, &decoder->prefixes) &&
               start_lengths(decoder, &decoder->numbers);
    case ENCODING_BYTE_STREAM_SPLIT:
        if (!fixed_bytes || bytes_left(decoder) % fixed_bytes) return false;
        decoder->split_count = bytes_left(decoder) / fixed_bytes;
        decoder->split_next = 0;
        return true;
    case ENCODING_ALP:
        return (stored == STORED_FLOAT || stored == STORED_DOUBLE) &&
               alp_start(&decoder->alp, decoder->at, decoder->end);
    default: return start_codes(decoder);
    }
}

static Status start(ValueDecoder *decoder) {
    if (LIKELY(decoder->started)) return STATUS_OK;
    if ((uint64_t)decoder->encoding >= COUNT_OF(encoding_names) || !encoding_names[decoder->encoding])
        return error_set(decoder->context->error, STATUS_UNSUPPORTED, "unknown encoding %lld",
                         (long long)decoder->encoding);
    decoder->started = true;
    return check(decoder, start_encoding(decoder));
}

static bool splits_no_character(const Str *strings, uint32_t count, const char *end) {
    bool splits = false;
    for (uint32_t i = 0; i < count; i++) {
        const char *start = strings[i].ptr, *after = start + strings[i].len;
        splits |= start < end && byte_continues_character(*start);
        splits |= after < end && byte_continues_character(*after);
    }
    return !splits;
}

/* The strings lie in order in one buffer, with at most their lengths between them. Short lengths look like ASCII, so a
 * pass over the whole stretch usually settles them all. */
static Status check_text(const ValueDecoder *decoder, const Str *strings, uint32_t count) {
    const char *end = strings[count - 1].ptr + strings[count - 1].len;
    Str whole = {strings[0].ptr, (size_t)(end - strings[0].ptr)};
    if (str_is_ascii(whole)) return STATUS_OK;
    bool lengths_are_short = whole.len / count < SHORT_LENGTH_LIMIT;
    if (lengths_are_short && str_is_utf8(whole) && splits_no_character(strings, count, end)) return STATUS_OK;
    for (uint32_t i = 0; i < count; i++)
        if (!str_is_utf8(strings[i]))
            return error_set(decoder->context->error, STATUS_CORRUPT, "a string is not valid UTF-8");
    return STATUS_OK;
}

static bool read_booleans(ValueDecoder *decoder, uint32_t count, uint8_t *out) {
    Level bits[VALUES_MAX_STEP + OUTPUT_SLACK];
    if (!hybrid_read_levels(&decoder->runs, count, bits)) return false;
    for (size_t i = 0; i < count; i++) out[i] = (uint8_t)bits[i];
    return true;
}

static void view_fixed(const uint8_t *values, size_t fixed_bytes, uint32_t count, Str *out) {
    for (size_t i = 0; i < count; i++) out[i] = (Str){(const char *)values + i * fixed_bytes, fixed_bytes};
}

/* The page's slack makes it safe to load a length before knowing that it lies within the page. */
static bool read_plain_strings(ValueDecoder *decoder, uint32_t count, Str *out) {
    const char *at = (const char *)decoder->at, *end = (const char *)decoder->end;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch((const void *)((uintptr_t)at + READ_AHEAD_BYTES)); // NOLINT(performance-no-int-to-ptr)
        size_t len = load_u32(at);
        if (UNLIKELY(len + LENGTH_BYTES > (size_t)(end - at))) return false;
        out[i] = (Str){at + LENGTH_BYTES, len};
        at += LENGTH_BYTES + len;
    }
    decoder->at = (const uint8_t *)at;
    return true;
}

static bool read_plain(ValueDecoder *decoder, uint32_t count, void *out) {
    const LeafFormat *format = &decoder->leaf->format;
    if (format->stored == STORED_BOOLEAN) return read_booleans(decoder, count, out);
    if (format->stored == STORED_BYTES) return read_plain_strings(decoder, count, out);
    size_t bytes = (size_t)count * format->fixed_bytes;
    if (bytes > bytes_left(decoder)) return false;
    if (stored_as_view(format->stored))
        view_fixed(decoder->at, format->fixed_bytes, count, out);
    else
        memcpy(out, decoder->at, bytes);
    decoder->at += bytes;
    return true;
}

static bool read_delta_lengths(ValueDecoder *decoder, uint32_t count, Str *out) {
    uint32_t lengths[VALUES_MAX_STEP];
    if (!delta_read(&decoder->numbers, sizeof *lengths, count, lengths)) return false;
    const uint8_t *at = decoder->at, *end = decoder->end;
    for (size_t i = 0; i < count; at += lengths[i++]) {
        if (lengths[i] > (size_t)(end - at)) return false;
        out[i] = (Str){(const char *)at, lengths[i]};
    }
    decoder->at = at;
    return true;
}

static Status read_delta_strings(ValueDecoder *decoder, Arena *scratch, uint32_t count, Str *out) {
    uint32_t prefixes[VALUES_MAX_STEP];
    TRY(check(decoder, delta_read(&decoder->prefixes, sizeof *prefixes, count, prefixes) &&
                           read_delta_lengths(decoder, count, out)));
    size_t total = 0;
    for (size_t i = 0, len = decoder->previous_bytes; i < count; i++) {
        TRY(check(decoder, prefixes[i] <= len));
        total += len = prefixes[i] + out[i].len;
    }
    char *bytes;
    TRY(ARENA_BYTES(scratch, total, &bytes));
    Str previous = {(const char *)decoder->previous->data, decoder->previous_bytes};
    for (size_t i = 0; i < count; i++) {
        bytes_copy(bytes, previous.ptr, prefixes[i]);
        bytes_copy(bytes + prefixes[i], out[i].ptr, out[i].len);
        previous = out[i] = (Str){bytes, prefixes[i] + out[i].len};
        bytes += previous.len;
    }
    TRY(block_reserve(scratch->budget, decoder->previous, previous.len, 0));
    bytes_copy(decoder->previous->data, previous.ptr, previous.len);
    decoder->previous_bytes = previous.len;
    return STATUS_OK;
}

ALWAYS_INLINE void interleave(const uint8_t *restrict streams, size_t stride, size_t bytes, size_t count,
                              uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < bytes; byte++) out[i * bytes + byte] = streams[byte * stride + i];
}

static Status read_split(ValueDecoder *decoder, Arena *scratch, uint32_t count, void *out) {
    const LeafFormat *format = &decoder->leaf->format;
    TRY(check(decoder, count <= decoder->split_count - decoder->split_next));
    const uint8_t *streams = decoder->at + decoder->split_next;
    decoder->split_next += count;
    uint8_t *values = out;
    if (stored_as_view(format->stored)) {
        TRY(ARENA_BYTES(scratch, (size_t)count * format->fixed_bytes, &values));
        view_fixed(values, format->fixed_bytes, count, out);
    }
    switch (format->fixed_bytes) {
    case 4: interleave(streams, decoder->split_count, 4, count, values); break;
    case 8: interleave(streams, decoder->split_count, 8, count, values); break;
    default: interleave(streams, decoder->split_count, format->fixed_bytes, count, values); break;
    }
    return STATUS_OK;
}

static Status decode(ValueDecoder *decoder, Arena *scratch, uint32_t count, void *out) {
    size_t fixed_bytes = decoder->leaf->format.fixed_bytes;
    switch (decoder->encoding) {
    case ENCODING_PLAIN: return check(decoder, read_plain(decoder, count, out));
    case ENCODING_RLE: return check(decoder, read_booleans(decoder, count, out));
    case ENCODING_DELTA_BINARY_PACKED: return check(decoder, delta_read(&decoder->numbers, fixed_bytes, count, out));
    case ENCODING_DELTA_LENGTH_BYTE_ARRAY: return check(decoder, read_delta_lengths(decoder, count, out));
    case ENCODING_DELTA_BYTE_ARRAY: return read_delta_strings(decoder, scratch, count, out);
    case ENCODING_BYTE_STREAM_SPLIT: return read_split(decoder, scratch, count, out);
    case ENCODING_ALP: return check(decoder, alp_read(&decoder->alp, fixed_bytes, count, out));
    default: return check(decoder, hybrid_read_codes(&decoder->runs, count, out));
    }
}

Status values_read(ValueDecoder *decoder, uint32_t count, void *out) {
    assert(count <= VALUES_MAX_STEP);
    if (!count) return STATUS_OK;
    TRY(start(decoder));
    TRY(decode(decoder, decoder->context->scratch, count, out));
    if (encoding_is_dictionary(decoder->encoding)) return STATUS_OK;
    const SchemaNode *leaf = decoder->leaf;
    if (leaf->format.stored == STORED_FIXED_BYTES) /* The delta encodings spell out each length. */
        for (uint32_t i = 0; i < count; i++) TRY(check(decoder, ((const Str *)out)[i].len == leaf->format.fixed_bytes));
    return leaf->type->id == TYPE_VARCHAR ? check_text(decoder, out, count) : STATUS_OK;
}

/* With an arena of its own, since a long skip would otherwise pile up strings until the batch ends. */
static Status discard(ValueDecoder *decoder, uint32_t count) {
    Str values[SKIP_STEP + OUTPUT_SLACK];
    Arena scratch;
    arena_init(&scratch, decoder->context->scratch->budget);
    Status status = STATUS_OK;
    for (uint32_t done = 0; done < count && status == STATUS_OK; done += SKIP_STEP)
        status = decode(decoder, &scratch, MIN(count - done, SKIP_STEP), values);
    arena_destroy(&scratch);
    return status;
}

Status values_skip(ValueDecoder *decoder, uint32_t count) {
    if (!count) return STATUS_OK;
    TRY(start(decoder));
    const LeafFormat *format = &decoder->leaf->format;
    if (format->stored == STORED_BOOLEAN || encoding_is_dictionary(decoder->encoding))
        return check(decoder, hybrid_skip(&decoder->runs, count));
    if (decoder->encoding != ENCODING_PLAIN || !format->fixed_bytes) return discard(decoder, count);
    size_t bytes = (size_t)count * format->fixed_bytes;
    TRY(check(decoder, bytes <= bytes_left(decoder)));
    decoder->at += bytes;
    return STATUS_OK;
}
