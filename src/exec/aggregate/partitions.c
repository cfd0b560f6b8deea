#include "exec/aggregate/partitions.h"

#include "base/worker.h"

/* A stream starts small, since there are many and most queries put little in them. */
#define FIRST_CHUNK_BYTES ((size_t)1 << 10)
#define SECOND_CHUNK_BYTES ((size_t)8 << 10)

/* There are more streams than the processor's own prefetcher follows. */
#define PREFETCH_BYTES 128
#define READ_AHEAD_BYTES 2048

#define LENGTH_BYTES sizeof(uint32_t)

static void free_all(void *resource) {
    Partitions *partitions = resource;
    for (uint32_t i = 0; i < 1u << partitions->bits; i++) chunks_free(partitions->streams[i].newest);
}

Status partitions_new(Arena *arena, uint32_t bits, RecordShape shape, Partitions **out) {
    Partitions partitions = {
        .budget = arena->budget, .bits = bits, .shape = shape, .alignment = shape.is_aligned ? 8 : 1};
    size_t header_bytes =
        (shape.word_count ? key_bytes(shape.word_count) : LENGTH_BYTES) + shape.has_tail * LENGTH_BYTES;
    partitions.payload_offset = round_up(header_bytes, partitions.alignment);
    partitions.fixed_bytes = partitions.payload_offset + shape.payload_bytes;
    TRY(ARENA_ZEROS(arena, (size_t)1 << bits, &partitions.streams));
    TRY(ARENA_COPY(arena, &partitions, 1, out));
    return arena_defer(arena, free_all, *out);
}

NO_INLINE static Status add_chunk(Partitions *partitions, Stream *stream, size_t record_bytes) {
    Chunk *older = stream->newest;
    size_t bytes = !older ? FIRST_CHUNK_BYTES : !older->next ? SECOND_CHUNK_BYTES : CHUNK_BYTES;
    Block block;
    TRY(block_alloc(partitions->budget, MAX(bytes, sizeof(Chunk) + record_bytes), &block));
    if (older) older->end = stream->cursor;
    Chunk *chunk = (Chunk *)block.data;
    *chunk = (Chunk){.block = block, .next = older};
    *stream = (Stream){.cursor = (uint8_t *)(chunk + 1), .limit = block.data + block.bytes, .newest = chunk};
    partitions->held_bytes += block.bytes;
    return STATUS_OK;
}

ALWAYS_INLINE Status add_loop(uint32_t word_count, Partitions *partitions, const KeyBatch *keys,
                              const size_t *tail_sizes, uint8_t **payloads) {
    Partitions format = *partitions;
    const uint64_t *hashes = keys->hashes;
    const uint8_t *key = keys->keys;
    for (size_t i = 0, count = keys->count; i < count; i++, key += key_bytes(word_count)) {
        Stream *stream = &format.streams[hashes[i] >> 1 >> (63 - format.bits)];
        Str text = word_count ? (Str){0} : *(const Str *)key;
        size_t text_offset = format.fixed_bytes + (tail_sizes ? tail_sizes[i] : 0);
        size_t bytes = word_count && !tail_sizes ? text_offset : round_up(text_offset + text.len, format.alignment);
        if (UNLIKELY(bytes > (size_t)(stream->limit - stream->cursor))) TRY(add_chunk(partitions, stream, bytes));
        uint8_t *record = stream->cursor;
        stream->cursor += bytes;
        __builtin_prefetch(record + bytes + PREFETCH_BYTES, 1);
        payloads[i] = record + format.payload_offset;
        if (tail_sizes) store_u32(payloads[i] - LENGTH_BYTES, (uint32_t)tail_sizes[i]);
        if (word_count) {
            bytes_copy(record, key, key_bytes(word_count));
        } else {
            store_u32(record, (uint32_t)text.len);
            bytes_copy(record + text_offset, text.ptr, text.len);
        }
    }
    return STATUS_OK;
}

Status partitions_add(Partitions *partitions, const KeyBatch *keys, const size_t *tail_sizes, uint8_t **payloads) {
    partitions->record_count += keys->count;
    if (tail_sizes) return add_loop(partitions->shape.word_count, partitions, keys, tail_sizes, payloads);
    return BY_KEY_SHAPE(partitions->shape.word_count, add_loop, partitions, keys, NULL, payloads);
}

Chunk *partitions_take(Partitions *partitions, uint32_t partition) {
    Stream *stream = &partitions->streams[partition];
    Chunk *chunks = NULL;
    if (stream->newest) stream->newest->end = stream->cursor;
    for (Chunk *chunk = stream->newest, *older; chunk; chunk = older) {
        older = chunk->next;
        chunk->next = chunks;
        chunks = chunk;
    }
    *stream = (Stream){0};
    return chunks;
}

size_t chunks_bytes(const Chunk *chunks) {
    size_t bytes = 0;
    for (; chunks; chunks = chunks->next) bytes += chunks->block.bytes;
    return bytes;
}

void chunks_free(Chunk *chunks) {
    for (Chunk *next; chunks; chunks = next) {
        next = chunks->next;
        block_free(&chunks->block);
    }
}

ALWAYS_INLINE uint32_t read_loop(uint32_t word_count, bool has_tail, RecordReader *reader, uint8_t *key,
                                 const uint8_t **payloads) {
    Partitions format = *reader->format;
    const uint8_t *record = reader->cursor, *end = reader->end;
    uint32_t count = 0;
    for (; count < BATCH_MAX_ROWS && record < end; count++, key += key_bytes(word_count)) {
        __builtin_prefetch(record + READ_AHEAD_BYTES);
        payloads[count] = record + format.payload_offset;
        size_t bytes = format.fixed_bytes + (has_tail ? load_u32(payloads[count] - LENGTH_BYTES) : 0);
        if (word_count) {
            bytes_copy(key, record, key_bytes(word_count));
        } else {
            *(Str *)key = (Str){(const char *)record + bytes, load_u32(record)};
            bytes += load_u32(record);
        }
        record += word_count && !has_tail ? bytes : round_up(bytes, format.alignment);
    }
    reader->cursor = record;
    return count;
}

Status records_read(RecordReader *reader, Arena *scratch, KeyBatch *keys, const uint8_t ***payloads) {
    uint32_t word_count = reader->format->shape.word_count;
    *keys = (KeyBatch){.word_count = word_count};
    if (reader->cursor == reader->end) {
        const Chunk *chunk = reader->next_chunk;
        if (!chunk) return STATUS_OK;
        *reader = (RecordReader){reader->format, chunk->next, (const uint8_t *)(chunk + 1), chunk->end};
    }
    size_t most = MIN((size_t)(reader->end - reader->cursor) / reader->format->fixed_bytes, BATCH_MAX_ROWS);
    uint8_t *key_data;
    TRY(ARENA_ARRAY(scratch, most * key_bytes(word_count), &key_data));
    TRY(ARENA_ARRAY(scratch, most, payloads));
    keys->keys = key_data;
    keys->count = reader->format->shape.has_tail
                      ? read_loop(word_count, true, reader, key_data, *payloads)
                      : BY_KEY_SHAPE(word_count, read_loop, false, reader, key_data, *payloads);
    return key_batch_hash(scratch, keys);
}
