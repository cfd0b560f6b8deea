/* format/parquet/write/chunk.c: version 1 data pages, each starting a row, all in one encoding: dictionary codes if
 * they pay, else deltas for integers that a trial shows to be smaller so, else PLAIN. Numbers given to Thrift are those
 * of fields in parquet.thrift. */
#include "format/parquet/write/chunk.h"

#include "format/parquet/write/coding.h"
#include "format/parquet/write/packing.h"
#include "format/parquet/write/thrift_out.h"

#define PAGE_ROWS 20480
#define PAGE_BYTES (1u << 20)
#define PAGE_MAX_BYTES 0x6C000000u /* a size is an int32, even after compression has added to it */
#define TRIAL_VALUES 2048
#define TRIAL_MIN_VALUES 64
#define LENGTH_BYTES 4

/* Counts from the start of the stripe. */
typedef struct Place {
    size_t position, value, row;
} Place;

typedef struct ChunkState {
    ChunkEncoder *encoder;
    const Stripe *stripe;
    const WriteNode *leaf;
    size_t value_bytes;
    Coding coding;
    uint32_t *last_pages; /* for each entry, the number from 1 of the last page that had it */
    Str *page_entries;
    Extremes extremes;
    WrittenChunk *out;
} ChunkState;

Status chunk_encoder_init(Arena *arena, Arena *scratch, Error *error, const WriteSettings *settings,
                          ChunkEncoder *out) {
    Text empty = {.arena = scratch};
    *out = (ChunkEncoder){
        .arena = arena, .error = error, .settings = settings, .body = empty, .compressed = empty, .pages = empty};
    TRY(arena_new_child(scratch, &out->scratch));
    return compressor_new(scratch, settings->codec, settings->level, &out->compressor);
}

static const void *values_from(const ChunkState *chunk, size_t index) {
    const uint8_t *values = chunk->stripe->values.block.data;
    static const Str none;
    return values ? (const void *)(values + index * chunk->value_bytes) : &none;
}

static void put_strings(const Str *values, size_t count, bool with_lengths, Text *out) {
    size_t prefix_bytes = with_lengths ? LENGTH_BYTES : 0, bytes = count * prefix_bytes;
    for (size_t i = 0; i < count; i++) bytes += values[i].len;
    char *at = text_room(out, bytes + LENGTH_BYTES);
    if (!at) return;
    for (size_t i = 0; i < count; i++) {
        Str value = values[i];
        store_u32(at, (uint32_t)value.len);
        bytes_copy(at + prefix_bytes, value.ptr, value.len);
        at += prefix_bytes + value.len;
    }
    out->len += bytes;
}

static void put_plain(const ChunkState *chunk, const void *values, size_t count, Text *out) {
    Stored stored = chunk->leaf->stored;
    if (stored == STORED_BOOLEAN)
        pack_booleans(values, count, out);
    else if (stored >= STORED_BYTES)
        put_strings(values, count, stored == STORED_BYTES, out);
    else
        text_add(out, (Str){values, count * chunk->value_bytes});
}

/* From `body`, which it empties, to `compressed`. */
static Status compress_body(ChunkEncoder *encoder) {
    Str body = {encoder->body.ptr, encoder->body.len};
    encoder->body.len = encoder->compressed.len = 0;
    if (encoder->body.failed) return STATUS_MEMORY;
    if (body.len > PAGE_MAX_BYTES)
        return error_set(encoder->error, STATUS_LIMIT, "a row is too large for a Parquet page");
    return compress_into(encoder->compressor, body, &encoder->compressed);
}

static Status add_page(ChunkState *chunk, PageType type, size_t count) {
    ChunkEncoder *encoder = chunk->encoder;
    size_t body_bytes = encoder->body.len, start = encoder->pages.len;
    TRY(compress_body(encoder));
    ThriftOut header = {.text = &encoder->pages};
    thrift_put_i32(&header, 1, type);
    thrift_put_i32(&header, 2, (int64_t)body_bytes);
    thrift_put_i32(&header, 3, (int64_t)encoder->compressed.len);
    ThriftOut details = thrift_put_struct(&header, type == PAGE_DATA ? 5 : 7);
    thrift_put_i32(&details, 1, (int64_t)count);
    thrift_put_i32(&details, 2, type == PAGE_DATA ? chunk->out->encoding : ENCODING_PLAIN);
    if (type == PAGE_DATA) {
        thrift_put_i32(&details, 3, ENCODING_RLE);
        thrift_put_i32(&details, 4, ENCODING_RLE);
    }
    thrift_end(&details);
    thrift_end(&header);
    chunk->out->uncompressed_bytes += encoder->pages.len - start + body_bytes;
    text_add(&encoder->pages, (Str){encoder->compressed.ptr, encoder->compressed.len});
    return encoder->pages.failed ? STATUS_MEMORY : STATUS_OK;
}

static Status try_deltas(ChunkState *chunk) {
    ChunkEncoder *encoder = chunk->encoder;
    size_t total = stripe_value_count(chunk->stripe), count = MIN(total, TRIAL_VALUES);
    bool is_integer = chunk->leaf->stored == STORED_INT32 || chunk->leaf->stored == STORED_INT64;
    if (!is_integer || !encoder->settings->allows_delta || count < TRIAL_MIN_VALUES) return STATUS_OK;
    const void *sample = values_from(chunk, (total - count) / 2);
    put_plain(chunk, sample, count, &encoder->body);
    TRY(compress_body(encoder));
    size_t plain_bytes = encoder->compressed.len;
    pack_deltas(sample, chunk->value_bytes, count, &encoder->body);
    TRY(compress_body(encoder));
    if (encoder->compressed.len < plain_bytes - plain_bytes / 8) chunk->out->encoding = ENCODING_DELTA_BINARY_PACKED;
    return STATUS_OK;
}

static Status add_dictionary(ChunkState *chunk) {
    ChunkEncoder *encoder = chunk->encoder;
    uint32_t count = chunk->coding.entry_count;
    chunk->out->encoding = ENCODING_RLE_DICTIONARY;
    chunk->out->distinct_count = count;
    if (chunk->leaf->stored >= STORED_BYTES) {
        TRY(ARENA_ZEROS(encoder->scratch, count, &chunk->last_pages));
        TRY(ARENA_ARRAY(encoder->scratch, count, &chunk->page_entries));
    }
    put_plain(chunk, chunk->coding.entries, count, &encoder->body);
    return add_page(chunk, PAGE_DICTIONARY, count);
}

/* Take `count` more positions, without regard to rows' ends. */
static Place advance(const ChunkState *chunk, Place at, size_t count) {
    const Stripe *stripe = chunk->stripe;
    const Level *repetitions = stripe_levels(&stripe->repetitions), *definitions = stripe_levels(&stripe->definitions);
    Level present = chunk->leaf->definition;
    uint32_t rows = repetitions ? 0 : (uint32_t)count;
    uint32_t values = !definitions && stripe->definitions.usual == present ? (uint32_t)count : 0;
    for (size_t i = 0; repetitions && i < count; i++) rows += !repetitions[at.position + i];
    for (size_t i = 0; definitions && i < count; i++) values += definitions[at.position + i] == present;
    return (Place){at.position + count, at.value + values, at.row + rows};
}

static size_t bytes_between(const ChunkState *chunk, Place from, Place to) {
    size_t count = to.value - from.value, bytes = count * LENGTH_BYTES + (to.position - from.position) / 4;
    if (chunk->coding.codes) return bytes;
    if (chunk->leaf->stored < STORED_BYTES) return bytes + count * (chunk->value_bytes - LENGTH_BYTES);
    const Str *values = values_from(chunk, from.value);
    for (size_t i = 0; i < count; i++) bytes += values[i].len;
    return bytes;
}

/* Steps shrink where values are large, so a page passes its size by little more than its last row. */
static Place find_page_end(const ChunkState *chunk, Place start) {
    size_t total = chunk->stripe->position_count, bytes = 0, step = PAGE_ROWS / 16;
    Place at = start;
    while (at.position < total && at.row - start.row < PAGE_ROWS && bytes < PAGE_BYTES) {
        Place next = advance(chunk, at, MIN(step, total - at.position));
        size_t more = bytes_between(chunk, at, next);
        if (more > PAGE_BYTES && step > 1) {
            step /= 2;
            continue;
        }
        bytes += more;
        at = next;
    }
    const Level *repetitions = stripe_levels(&chunk->stripe->repetitions);
    size_t rest = 0;
    while (repetitions && at.position + rest < total && repetitions[at.position + rest]) rest++;
    return advance(chunk, at, rest);
}

static void put_levels(const StripeLevels *levels, Level max, Place from, Place to, Text *out) {
    if (!max || !text_room(out, LENGTH_BYTES)) return;
    size_t start = out->len += LENGTH_BYTES;
    const Level *mixed = stripe_levels(levels);
    pack_levels(mixed ? mixed + from.position : NULL, levels->usual, to.position - from.position, bit_width(max), out);
    store_u32(out->ptr + start - LENGTH_BYTES, (uint32_t)(out->len - start));
}

static void put_values(const ChunkState *chunk, size_t first, size_t count, Text *out) {
    if (chunk->coding.codes) {
        uint32_t width = bit_width((chunk->coding.entry_count - 1) | 1);
        text_add_char(out, (char)width);
        pack_codes(chunk->coding.codes + first, count, width, out);
    } else if (chunk->out->encoding == ENCODING_DELTA_BINARY_PACKED) {
        pack_deltas(values_from(chunk, first), chunk->value_bytes, count, out);
    } else {
        put_plain(chunk, values_from(chunk, first), count, out);
    }
}

/* Coded strings are compared once for each entry that the page uses. */
static Extremes page_extremes(ChunkState *chunk, size_t first, size_t count) {
    if (!chunk->last_pages) return extremes_find(chunk->leaf, values_from(chunk, first), count);
    const uint32_t *codes = chunk->coding.codes + first;
    uint32_t page = chunk->out->pages.count + 1, used = 0, entry_count = chunk->coding.entry_count;
    for (size_t i = 0; i < count && used < entry_count; i++) {
        chunk->page_entries[used] = ((const Str *)chunk->coding.entries)[codes[i]];
        used += chunk->last_pages[codes[i]] != page;
        chunk->last_pages[codes[i]] = page;
    }
    return extremes_find(chunk->leaf, chunk->page_entries, used);
}

static Status add_data_page(ChunkState *chunk, Place from, Place to) {
    ChunkEncoder *encoder = chunk->encoder;
    size_t position_count = to.position - from.position, value_count = to.value - from.value;
    if (position_count > INT32_MAX)
        return error_set(encoder->error, STATUS_LIMIT, "a row is too large for a Parquet page");
    WrittenPage page = {.offset = encoder->pages.len,
                        .first_row = (uint32_t)from.row,
                        .null_count = (uint32_t)(position_count - value_count)};
    put_levels(&chunk->stripe->repetitions, chunk->leaf->repetition, from, to, &encoder->body);
    put_levels(&chunk->stripe->definitions, chunk->leaf->definition, from, to, &encoder->body);
    put_values(chunk, from.value, value_count, &encoder->body);
    TRY(add_page(chunk, PAGE_DATA, position_count));
    page.bytes = (uint32_t)(encoder->pages.len - page.offset);

    Extremes extremes = page_extremes(chunk, from.value, value_count);
    extremes_merge(chunk->leaf, &extremes, &chunk->extremes);
    page.has_bounds = extremes.is_known;
    if (page.has_bounds) TRY(extremes_store(encoder->arena, chunk->leaf, &extremes, &page.bounds));
    return LIST_PUSH(encoder->arena, &chunk->out->pages, page);
}

Status chunk_encode(ChunkEncoder *encoder, const Stripe *stripe, WrittenChunk *out) {
    ChunkState chunk = {.encoder = encoder,
                        .stripe = stripe,
                        .leaf = stripe->leaf,
                        .value_bytes = stripe_value_bytes(stripe->leaf->stored),
                        .out = out};
    *out = (WrittenChunk){.position_count = stripe->position_count,
                          .null_count = stripe->position_count - stripe_value_count(stripe)};
    arena_reset(encoder->scratch);
    encoder->pages.len = 0;
    TRY(coding_build(encoder->scratch, stripe, encoder->settings->dictionary_max_entries, &chunk.coding));
    TRY(chunk.coding.codes ? add_dictionary(&chunk) : try_deltas(&chunk));
    Place at = {0};
    while (at.position < stripe->position_count) {
        TRY(budget_check_time(encoder->arena->budget));
        Place end = find_page_end(&chunk, at);
        TRY(add_data_page(&chunk, at, end));
        at = end;
    }
    assert(at.value == stripe_value_count(stripe));

    /* Readers that take NaN for the greatest number would skip it by bounds that leave it out. */
    out->nan_count = chunk.extremes.nan_count;
    out->has_bounds = chunk.extremes.is_known && !out->nan_count;
    if (out->has_bounds) TRY(extremes_store(encoder->arena, chunk.leaf, &chunk.extremes, &out->bounds));
    return str_copy(encoder->arena, (Str){encoder->pages.ptr, encoder->pages.len}, &out->bytes);
}
