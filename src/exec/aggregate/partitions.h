/* exec/aggregate/partitions.h: one worker's keyed records, divided by the top bits of their hashes. */
#pragma once

#include "exec/aggregate/table.h"

#define PARTITION_MAX_BITS 10
#define CHUNK_BYTES ((size_t)32 << 10)

/* Lies at the start of its own block, before its records. */
typedef struct Chunk Chunk;
struct Chunk {
    Block block;
    Chunk *next;
    uint8_t *end; /* of the records, once a newer chunk has been started */
};

typedef struct Stream {
    uint8_t *cursor, *limit;
    Chunk *newest;
} Stream;

typedef struct RecordShape {
    uint32_t word_count; /* of the key */
    size_t payload_bytes;
    bool has_tail;   /* each payload goes on for a number of bytes of its own */
    bool is_aligned; /* payloads start at a multiple of 8 */
} RecordShape;

/* A record is its key's words or the key's length; the tail's length, if there are tails; the payload, with its tail;
 * and the bytes of a string key. */
typedef struct Partitions {
    Budget *budget;
    uint32_t bits;
    RecordShape shape;
    size_t payload_offset, fixed_bytes, alignment;
    Stream *streams;
    size_t held_bytes;
    uint64_t record_count; /* ever added */
} Partitions;

/* The records are freed with `arena`. */
MUST_USE Status partitions_new(Arena *arena, uint32_t bits, RecordShape shape, Partitions **out);

/* Add a record for each key, and give the places of their payloads, for the caller to fill. `tail_sizes`, each below
 * 4 GB, is NULL unless the shape has tails. */
MUST_USE Status partitions_add(Partitions *partitions, const KeyBatch *keys, const size_t *tail_sizes,
                               uint8_t **payloads);

/* Take a partition's records away, oldest first. Different partitions may be taken by different threads at once. */
Chunk *partitions_take(Partitions *partitions, uint32_t partition);

/* Of a list of chunks. */
size_t chunks_bytes(const Chunk *chunks);
void chunks_free(Chunk *chunks);

typedef struct RecordReader {
    const Partitions *format;
    const Chunk *next_chunk;
    const uint8_t *cursor, *end;
} RecordReader;

/* The next records, at most a full batch, with their keys hashed; none at the end. Keys may point into the chunks. */
MUST_USE Status records_read(RecordReader *reader, Arena *scratch, KeyBatch *keys, const uint8_t ***payloads);
