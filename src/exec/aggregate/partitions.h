/* exec/aggregate/partitions.h: one worker's keyed records, divided by bits of their hashes, in pages that can spill. */
#pragma once

#include "exec/aggregate/table.h"
#include "io/spill.h"

typedef struct RecordShape {
    uint32_t word_count;    /* of the key */
    bool ends_in_half_word; /* the high half of the key's last word is 0, and is not stored */
    size_t payload_bytes;
    bool has_tail;   /* each payload goes on for a number of bytes of its own */
    bool is_aligned; /* payloads start at a multiple of 8 */
} RecordShape;

/* A record is its key's words or the key's length; the tail's length, if there are tails; the payload, with its tail;
 * and the bytes of a string key. */
typedef struct RecordFormat {
    RecordShape shape;
    size_t payload_offset, fixed_bytes, alignment;
} RecordFormat;

RecordFormat record_format(RecordShape shape);

/* A partition is chosen by `bits` bits of the hash, below the top `used_bits`, in which all the records agree. */
typedef struct Fanout {
    Spill *spill;
    uint32_t used_bits, bits;
    size_t page_bytes;
    size_t open_bytes; /* allowed for the pages that are being filled */
} Fanout;

/* As many of the wanted bits as there are, and as `open_bytes` affords. */
Fanout fanout_choose(Spill *spill, uint32_t used_bits, uint32_t wanted_bits, size_t open_bytes);

ALWAYS_INLINE uint32_t fanout_partition(Fanout fanout, uint64_t hash) {
    return (uint32_t)(hash << fanout.used_bits >> 1 >> (63 - fanout.bits));
}

typedef struct Partitions Partitions;

/* The records that nobody takes are freed with `arena`. */
MUST_USE Status partitions_new(Arena *arena, Fanout fanout, RecordFormat format, Partitions **out);

/* Add a record for each key, and give the places of their payloads. The caller fills them, and then commits.
 * `tail_sizes`, each below 4 GB, is NULL unless the shape has tails. */
MUST_USE Status partitions_add(Partitions *partitions, const KeyBatch *keys, const size_t *tail_sizes,
                               uint8_t **payloads);
MUST_USE Status partitions_commit(Partitions *partitions);

/* Add records that were read with the same shape of payload, under these keys. */
MUST_USE Status partitions_copy(Partitions *partitions, Arena *scratch, const KeyBatch *keys,
                                const uint8_t *const *payloads);

/* No records will come for a while: park the open pages, if that frees much of what they are allowed. */
MUST_USE Status partitions_pause(Partitions *partitions);

/* Move a partition's pages to the end of `pages`. Different partitions may be taken by different threads at once. */
MUST_USE Status partitions_take(Partitions *partitions, uint32_t partition, SpillQueue *pages);

/* Of a partition's records. */
uint64_t partitions_bytes(const Partitions *partitions, uint32_t partition);

/* These two never fall. The bytes grow a page at a time. */
uint64_t partitions_added_records(const Partitions *partitions);
uint64_t partitions_added_bytes(const Partitions *partitions);

void pages_drop(SpillQueue *pages);

typedef struct RecordReader {
    Error *error;
    Block *page;
    const uint8_t *cursor, *end;
} RecordReader;

MUST_USE Status record_reader_init(Arena *arena, Error *error, RecordReader *out);

/* Only then may it turn to another queue. */
static inline bool record_reader_is_between_pages(const RecordReader *reader) { return reader->cursor == reader->end; }

/* Use up the queue's next records, at most a full batch, and hash their keys; none at the end. They last until the next
 * call. */
MUST_USE Status records_read(RecordReader *reader, RecordFormat format, SpillQueue *pages, Arena *scratch,
                             KeyBatch *keys, const uint8_t ***payloads);
