/* exec/aggregate/bitmap_reader.c: the pages of all the bitmaps, in turn, are the morsels. */
#include "exec/aggregate/bitmap_pages.h"

typedef struct BitmapProducer {
    Producer producer;
    Bitmap *const *bitmaps;
    uint32_t count;
    uint64_t *ends; /* of each one's morsels */
} BitmapProducer;

typedef struct Reader {
    const BitmapProducer *producer;
    Arena *scratch;
    uint32_t table;
    const Bitmap *bitmap;
    uint32_t group, first_cell;
    const uint64_t *page;
    size_t next_word, end_word;
    uint64_t rest; /* of the word before */
} Reader;

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    const BitmapProducer *self = (const BitmapProducer *)producer;
    *morsel_count = 0;
    for (uint32_t i = 0; i < self->count; self->ends[i++] = *morsel_count) {
        Bitmap *bitmap = self->bitmaps[i];
        if (!bitmap) continue;
        *morsel_count += (uint64_t)MIN(bitmap->groups.count, bitmap->table->bitmap_groups) * bitmap->pages_per_group;
        if (bitmap->interner) TRY(interner_seal(bitmap->interner, &bitmap->strings));
    }
    return STATUS_OK;
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    Reader reader = {.producer = (const BitmapProducer *)producer};
    TRY(arena_new_child(worker->arena, &reader.scratch));
    return ARENA_COPY(worker->arena, &reader, 1, (Reader **)out);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Reader *reader = (Reader *)local;
    const uint64_t *ends = reader->producer->ends;
    uint32_t table = reader->table;
    while (morsel >= ends[table]) table++;
    while (table && morsel < ends[table - 1]) table--;
    morsel -= table ? ends[table - 1] : 0;
    const Bitmap *bitmap = reader->producer->bitmaps[table];
    *reader = (Reader){reader->producer,
                       reader->scratch,
                       table,
                       bitmap,
                       (uint32_t)(morsel / bitmap->pages_per_group),
                       (uint32_t)(morsel % bitmap->pages_per_group) << bitmap->page_shift,
                       .page = (const uint64_t *)bitmap->pages[morsel]};
    if (reader->page) reader->end_word = page_words(bitmap);
    return STATUS_OK;
}

static uint32_t read_cells(Reader *reader, uint32_t *restrict cells, uint64_t *restrict masks) {
    uint32_t cell_shift = reader->bitmap->cell_shift, count = 0, most = reader->bitmap->batch_rows;
    uint64_t cell_mask = UINT64_MAX >> (64 - (1u << cell_shift)), rest = reader->rest;
    size_t next_word = reader->next_word;
    while (count < most && (rest || next_word < reader->end_word)) {
        if (!rest) {
            rest = reader->page[next_word++];
            continue;
        }
        uint32_t bit = (uint32_t)__builtin_ctzll(rest) >> cell_shift << cell_shift;
        cells[count] = reader->first_cell + (uint32_t)(((next_word - 1) * 64 + bit) >> cell_shift);
        masks[count++] = rest >> bit & cell_mask & ~reader->bitmap->presence;
        rest &= ~(cell_mask << bit);
    }
    reader->rest = rest;
    reader->next_word = next_word;
    return count;
}

ALWAYS_INLINE void value_loop(Physical physical, Int128 base, const uint32_t *cells, Vector *out) {
    for (size_t i = 0, count = out->count; i < count; i++) integer_store(physical, out->data, i, base + cells[i]);
}

static Status values_of(const Bitmap *bitmap, Arena *scratch, const uint32_t *cells, uint32_t count, Vector *out) {
    if (bitmap->strings) {
        *out = (Vector){bitmap->type, VECTOR_DICTIONARY, count, .codes = cells, .dictionary = bitmap->strings};
        return STATUS_OK;
    }
    TRY(vector_new(scratch, bitmap->type, count, out));
    switch (bitmap->type->physical) {
        INTEGER_CASES(value_loop, bitmap->base, cells, out);
    default: UNREACHABLE();
    }
    if (cells[count - 1] != bitmap->table->bitmap_values) return STATUS_OK;
    TRY(vector_own_validity(scratch, out));
    out->valid[count - 1] = 0;
    return STATUS_OK;
}

static Status next(ProducerLocal *local, Batch *out) {
    Reader *reader = (Reader *)local;
    const Bitmap *bitmap = reader->bitmap;
    Arena *scratch = reader->scratch;
    uint32_t *cells, key_count = bitmap->key_count;
    arena_reset(scratch);
    out->column_count = key_count + 3;
    TRY(ARENA_ARRAY(scratch, out->column_count, &out->columns));
    TRY(ARENA_ARRAY(scratch, bitmap->batch_rows, &cells));
    Vector *masks = &out->columns[key_count + 2];
    TRY(vector_new(scratch, type_of(TYPE_UBIGINT), bitmap->batch_rows, masks));
    out->row_count = masks->count = read_cells(reader, cells, masks->data);
    if (!out->row_count) return STATUS_DONE;
    TRY(key_decode(bitmap->codec, scratch, group_table_entry(&bitmap->groups, reader->group), 0, 1, out->columns));
    for (Vector *key = out->columns; key < out->columns + key_count; key++) {
        TRY(vector_flatten(scratch, key, key));
        key->kind = VECTOR_CONSTANT;
        key->count = out->row_count;
    }
    Value table = value_integer(type_of(TYPE_UINTEGER), reader->table);
    TRY(vector_constant(scratch, &table, out->row_count, &out->columns[key_count]));
    return values_of(bitmap, scratch, cells, out->row_count, &out->columns[key_count + 1]);
}

Status bitmap_producer_new(Arena *arena, Bitmap *const *bitmaps, uint32_t count, Producer **out) {
    static const ProducerOps ops = {start, attach, seek, next};
    BitmapProducer producer = {{&ops}, bitmaps, .count = count};
    TRY(ARENA_ARRAY(arena, count, &producer.ends));
    return ARENA_COPY(arena, &producer, 1, (BitmapProducer **)out);
}
