#include "exec/aggregate/partitions.h"

#include "base/worker.h"

#define MAX_BITS 10
#define AFFORDED_MIN_BITS 2 /* With less room than for so many, pages get smaller. */
#define PAGE_BYTES ((size_t)32 << 10)
#define PAGE_MIN_BYTES ((size_t)4 << 10)

/* A partition starts small, since there are many and most queries put little in them. */
#define FIRST_PAGE_BYTES ((size_t)1 << 10)
#define SECOND_PAGE_BYTES ((size_t)8 << 10)

/* There are more partitions than the processor's own prefetcher follows. */
#define PREFETCH_BYTES 128
#define READ_AHEAD_BYTES 2048

#define LENGTH_BYTES sizeof(uint32_t)

/* What is left of a partition's open page. */
typedef struct Room {
    uint8_t *cursor, *limit;
} Room;

typedef struct Stream {
    Block open;
    SpillQueue pages;
    uint32_t full_count; /* of pages since the last pause, counting those that wait for the commit */
} Stream;

/* A page whose last payloads may still be unwritten. */
typedef struct FullPage {
    Block block;
    size_t bytes;
    Stream *stream;
} FullPage;

struct Partitions {
    Arena *arena;
    Fanout fanout;
    RecordFormat format;
    Room *rooms;
    Stream *streams;
    LIST_OF(FullPage) full;
    uint64_t added_records, added_bytes;
};

RecordFormat record_format(RecordShape shape) {
    size_t alignment = shape.is_aligned ? 8 : 1, key_end = LENGTH_BYTES;
    if (shape.word_count) key_end = key_bytes(shape.word_count) - shape.ends_in_half_word * sizeof(uint32_t);
    size_t payload_offset = round_up(key_end + shape.has_tail * LENGTH_BYTES, alignment);
    return (RecordFormat){shape, payload_offset, payload_offset + shape.payload_bytes, alignment};
}

Fanout fanout_choose(Spill *spill, uint32_t used_bits, uint32_t wanted_bits, size_t open_bytes) {
    uint32_t afforded_bits = MAX(bit_width(open_bytes / PAGE_BYTES / 2), AFFORDED_MIN_BITS);
    uint32_t bits = MIN(MIN(wanted_bits, afforded_bits), MIN(64 - used_bits, MAX_BITS));
    size_t least_bytes = MIN(spill_working_bytes(spill) / 4, PAGE_MIN_BYTES);
    return (Fanout){spill, used_bits, bits, MAX(MIN(open_bytes >> bits, PAGE_BYTES), least_bytes), open_bytes};
}

void pages_drop(SpillQueue *pages) {
    while (pages->first) spill_drop(spill_queue_pop(pages));
}

static void free_all(void *resource) {
    Partitions *partitions = resource;
    for (uint32_t i = 0; i < partitions->full.count; i++) block_free(&partitions->full.items[i].block);
    for (uint32_t i = 0; i < 1u << partitions->fanout.bits; i++) {
        block_free(&partitions->streams[i].open);
        pages_drop(&partitions->streams[i].pages);
    }
}

Status partitions_new(Arena *arena, Fanout fanout, RecordFormat format, Partitions **out) {
    Partitions partitions = {.arena = arena, .fanout = fanout, .format = format};
    TRY(ARENA_ZEROS(arena, (size_t)1 << fanout.bits, &partitions.rooms));
    TRY(ARENA_ZEROS(arena, (size_t)1 << fanout.bits, &partitions.streams));
    TRY(ARENA_COPY(arena, &partitions, 1, out));
    return arena_defer(arena, free_all, *out);
}

static size_t open_page_bytes(const Partitions *partitions, uint32_t partition) {
    const uint8_t *start = partitions->streams[partition].open.data;
    return start ? (size_t)(partitions->rooms[partition].cursor - start) : 0;
}

static Status end_page(Partitions *partitions, uint32_t partition) {
    Stream *stream = &partitions->streams[partition];
    if (!stream->open.data) return STATUS_OK;
    FullPage full = {stream->open, open_page_bytes(partitions, partition), stream};
    TRY(LIST_PUSH(partitions->arena, &partitions->full, full));
    *stream = (Stream){.pages = stream->pages, .full_count = stream->full_count + 1};
    partitions->rooms[partition] = (Room){0};
    return STATUS_OK;
}

/* A record that is larger than a page has one to itself. */
NO_INLINE static Status place_in_new_page(Partitions *partitions, uint32_t partition, size_t record_bytes,
                                          uint8_t **record) {
    Stream *stream = &partitions->streams[partition];
    Block *open = &stream->open;
    TRY(end_page(partitions, partition));
    size_t usual_bytes = !stream->full_count       ? FIRST_PAGE_BYTES
                         : stream->full_count == 1 ? SECOND_PAGE_BYTES
                                                   : PAGE_BYTES;
    size_t page_bytes = partitions->fanout.page_bytes;
    TRY(block_alloc(partitions->arena->budget, MAX(MIN(usual_bytes, page_bytes), record_bytes), open));
    *record = open->data;
    partitions->rooms[partition] = (Room){open->data + record_bytes, open->data + open->bytes};
    partitions->added_bytes += open->bytes;
    return record_bytes > page_bytes ? end_page(partitions, partition) : STATUS_OK;
}

ALWAYS_INLINE Status add_loop(uint32_t word_count, Partitions *partitions, const KeyBatch *keys,
                              const size_t *tail_sizes, uint8_t **payloads) {
    RecordFormat format = partitions->format;
    Fanout fanout = partitions->fanout;
    Room *rooms = partitions->rooms;
    const uint64_t *hashes = keys->hashes;
    const uint8_t *key = keys->keys;
    for (size_t i = 0, count = keys->count; i < count; i++, key += key_bytes(word_count)) {
        Room *room = &rooms[fanout_partition(fanout, hashes[i])];
        Str text = word_count ? (Str){0} : *(const Str *)key;
        size_t text_offset = format.fixed_bytes + (tail_sizes ? tail_sizes[i] : 0);
        size_t bytes = word_count && !tail_sizes ? text_offset : round_up(text_offset + text.len, format.alignment);
        uint8_t *record = room->cursor;
        if (UNLIKELY(bytes > (size_t)(room->limit - record))) {
            uint8_t *first;
            TRY(place_in_new_page(partitions, (uint32_t)(room - rooms), bytes, &first));
            record = first;
        } else {
            room->cursor += bytes;
        }
        __builtin_prefetch(record + bytes + PREFETCH_BYTES, 1);
        payloads[i] = record + format.payload_offset;
        if (tail_sizes) store_u32(payloads[i] - LENGTH_BYTES, (uint32_t)tail_sizes[i]);
        if (word_count) {
            size_t last = key_bytes(word_count) - sizeof(uint64_t);
            bytes_copy(record, key, last);
            if (format.shape.ends_in_half_word)
                store_u32(record + last, (uint32_t)load_u64(key + last));
            else
                store_u64(record + last, load_u64(key + last));
        } else {
            store_u32(record, (uint32_t)text.len);
            bytes_copy(record + text_offset, text.ptr, text.len);
        }
    }
    return STATUS_OK;
}

Status partitions_add(Partitions *partitions, const KeyBatch *keys, const size_t *tail_sizes, uint8_t **payloads) {
    partitions->added_records += keys->count;
    if (tail_sizes) return add_loop(partitions->format.shape.word_count, partitions, keys, tail_sizes, payloads);
    return BY_KEY_SHAPE(partitions->format.shape.word_count, add_loop, partitions, keys, NULL, payloads);
}

static Status park(const Partitions *partitions, Stream *stream, Block *block, size_t bytes) {
    SpillPage *page;
    TRY(spill_park(partitions->fanout.spill, block, bytes, &page));
    spill_queue_push(&stream->pages, page);
    return STATUS_OK;
}

Status partitions_commit(Partitions *partitions) {
    for (uint32_t i = 0; i < partitions->full.count; i++) {
        FullPage *full = &partitions->full.items[i];
        TRY(park(partitions, full->stream, &full->block, full->bytes));
    }
    partitions->full.count = 0;
    return STATUS_OK;
}

Status partitions_copy(Partitions *partitions, Arena *scratch, const KeyBatch *keys, const uint8_t *const *payloads) {
    RecordShape shape = partitions->format.shape;
    size_t *tail_sizes = NULL, count = keys->count;
    uint8_t **places;
    if (shape.has_tail) TRY(ARENA_ARRAY(scratch, count, &tail_sizes));
    for (size_t i = 0; tail_sizes && i < count; i++) tail_sizes[i] = load_u32(payloads[i] - LENGTH_BYTES);
    TRY(ARENA_ARRAY(scratch, count, &places));
    TRY(partitions_add(partitions, keys, tail_sizes, places));
    for (size_t i = 0; (tail_sizes || shape.payload_bytes) && i < count; i++)
        bytes_copy(places[i], payloads[i], shape.payload_bytes + (tail_sizes ? tail_sizes[i] : 0));
    return partitions_commit(partitions);
}

static Status park_open_page(Partitions *partitions, uint32_t partition) {
    Stream *stream = &partitions->streams[partition];
    size_t bytes = open_page_bytes(partitions, partition);
    partitions->rooms[partition] = (Room){0};
    stream->full_count = 0; /* As few records may come before the next pause. */
    return bytes ? park(partitions, stream, &stream->open, bytes) : STATUS_OK;
}

Status partitions_pause(Partitions *partitions) {
    size_t held_bytes = 0;
    for (uint32_t i = 0; i < 1u << partitions->fanout.bits; i++) held_bytes += partitions->streams[i].open.bytes;
    if (held_bytes <= partitions->fanout.open_bytes / 8) return STATUS_OK;
    for (uint32_t i = 0; i < 1u << partitions->fanout.bits; i++) TRY(park_open_page(partitions, i));
    return STATUS_OK;
}

Status partitions_take(Partitions *partitions, uint32_t partition, SpillQueue *pages) {
    SpillQueue *own = &partitions->streams[partition].pages;
    TRY(park_open_page(partitions, partition));
    while (own->first) spill_queue_push(pages, spill_queue_pop(own));
    return STATUS_OK;
}

uint64_t partitions_bytes(const Partitions *partitions, uint32_t partition) {
    return partitions->streams[partition].pages.bytes + open_page_bytes(partitions, partition);
}

uint64_t partitions_added_records(const Partitions *partitions) { return partitions->added_records; }

uint64_t partitions_added_bytes(const Partitions *partitions) { return partitions->added_bytes; }

Status record_reader_init(Arena *arena, Error *error, RecordReader *out) {
    *out = (RecordReader){.error = error};
    return arena_new_block(arena, &out->page);
}

ALWAYS_INLINE uint32_t read_loop(uint32_t word_count, bool has_tail, RecordFormat format, RecordReader *reader,
                                 uint8_t *key, const uint8_t **payloads) {
    const uint8_t *record = reader->cursor, *end = reader->end;
    uint32_t count = 0;
    for (; count < BATCH_MAX_ROWS && record < end; count++, key += key_bytes(word_count)) {
        __builtin_prefetch(record + READ_AHEAD_BYTES);
        payloads[count] = record + format.payload_offset;
        size_t bytes = format.fixed_bytes + (has_tail ? load_u32(payloads[count] - LENGTH_BYTES) : 0);
        if (word_count) {
            size_t last = key_bytes(word_count) - sizeof(uint64_t);
            bytes_copy(key, record, last);
            store_u64(key + last, format.shape.ends_in_half_word ? load_u32(record + last) : load_u64(record + last));
        } else {
            *(Str *)key = (Str){(const char *)record + bytes, load_u32(record)};
            bytes += load_u32(record);
        }
        record += word_count && !has_tail ? bytes : round_up(bytes, format.alignment);
    }
    reader->cursor = record;
    return count;
}

Status records_read(RecordReader *reader, RecordFormat format, SpillQueue *pages, Arena *scratch, KeyBatch *keys,
                    const uint8_t ***payloads) {
    uint32_t word_count = format.shape.word_count;
    *keys = (KeyBatch){.word_count = word_count};
    if (record_reader_is_between_pages(reader)) {
        block_free(reader->page);
        if (!pages->first) return STATUS_OK;
        TRY(budget_check_time(scratch->budget));
        size_t bytes = spill_page_bytes(pages->first);
        TRY(spill_take(spill_queue_pop(pages), reader->error, reader->page));
        reader->cursor = reader->page->data;
        reader->end = reader->cursor + bytes;
    }
    size_t most = MIN((size_t)(reader->end - reader->cursor) / format.fixed_bytes, BATCH_MAX_ROWS);
    uint8_t *key_data;
    TRY(ARENA_ARRAY(scratch, most * key_bytes(word_count), &key_data));
    TRY(ARENA_ARRAY(scratch, most, payloads));
    keys->keys = key_data;
    keys->count = format.shape.has_tail
                      ? read_loop(word_count, true, format, reader, key_data, *payloads)
                      : BY_KEY_SHAPE(word_count, read_loop, false, format, reader, key_data, *payloads);
    return key_batch_hash(scratch, keys);
}
