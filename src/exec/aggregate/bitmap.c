/* exec/aggregate/bitmap.c: a group's array is cut into pages, which are made when first touched and are the morsels of
 * the output. */
#include "exec/aggregate/bitmap.h"

#include <pthread.h>

#include "exec/aggregate/finder.h"
#include "vector/selection.h"

#define PAGE_MAX_BITS_PER_ROW 128 /* of the batch size */
#define STRING_PAGE_SHIFT 12      /* Their numbers are mostly far below the limit. */
#define TRIAL_BATCHES 32
#define NO_ROOM UINT32_MAX

typedef _Atomic uint64_t *Page;

struct Bitmap {
    Producer producer;
    const DistinctTable *table;
    const Type *type;
    BitmapRoom room;
    uint32_t key_count, batch_rows;
    uint32_t cell_shift, page_shift; /* log2 of a cell's bits, and of a page's cells */
    uint32_t pages_per_group;
    uint64_t presence; /* a bit that every entered value has, if its mask may be empty */
    Int128 base;       /* the integer in cell 0. The cell after the last value's is NULL's. */
    Interner *interner;
    const Dictionary *strings;
    KeyCodec *codec;

    pthread_mutex_t lock;
    Arena *arena;
    GroupTable groups; /* ready once `has_groups` is set */
    bool has_groups;
    _Atomic Page *pages;
    atomic_bool has_overflowed;
};

/* From a worker's own numbers, which it finds without a lock, to the shared ones. */
typedef struct Numbering {
    Block *shared;
    uint32_t count;
} Numbering;

struct BitmapWriter {
    Bitmap *bitmap;
    Worker *worker;
    bool has_begun, has_given_up;
    uint64_t row_count, left_count;
    GroupTable table;
    GroupFinder finder;
    Numbering groups; /* to their first pages, or NO_ROOM */
    Interner *interner;
    InternCache dictionary;
    Numbering strings;
};

Status bitmap_writer_new(Bitmap *bitmap, Worker *worker, BitmapWriter **out) {
    BitmapWriter writer = {.bitmap = bitmap, .worker = worker};
    TRY(arena_new_block(worker->arena, &writer.dictionary.numbers));
    TRY(arena_new_block(worker->arena, &writer.groups.shared));
    TRY(arena_new_block(worker->arena, &writer.strings.shared));
    if (bitmap->interner) TRY(interner_new(worker->arena, &writer.interner));
    return ARENA_COPY(worker->arena, &writer, 1, out);
}

static Status begin(BitmapWriter *writer, const Vector *keys) {
    const Bitmap *bitmap = writer->bitmap;
    Worker *worker = writer->worker;
    TRY(key_codec_settle(bitmap->codec, keys));
    TRY(group_table_init(worker->arena, key_codec_word_count(bitmap->codec), 0, &writer->table));
    writer->has_begun = true;
    return group_finder_init(worker->arena, worker->error, bitmap->codec, bitmap->key_count, bitmap->room.writer_bytes,
                             &writer->table, &writer->finder);
}

static Status numbering_extend(Numbering *numbering, Budget *budget, uint32_t count, uint32_t **added) {
    size_t known_bytes = numbering->count * sizeof(uint32_t), bytes = known_bytes + count * sizeof(uint32_t);
    if (bytes > numbering->shared->bytes) TRY(block_reserve(budget, numbering->shared, 2 * bytes, known_bytes));
    *added = (uint32_t *)numbering->shared->data + numbering->count;
    numbering->count += count;
    return STATUS_OK;
}

/* With the lock held. */
static Status number_groups(Bitmap *bitmap, const KeyBatch *keys, uint32_t *numbers) {
    if (!bitmap->has_groups) TRY(group_table_init(bitmap->arena, keys->word_count, 0, &bitmap->groups));
    bitmap->has_groups = true;
    return group_table_find_or_add(&bitmap->groups, keys, numbers);
}

static Status learn_new_groups(BitmapWriter *writer, Arena *scratch) {
    Bitmap *bitmap = writer->bitmap;
    uint32_t known_count = writer->groups.count, count = writer->table.count - known_count;
    if (!count) return STATUS_OK;
    KeyBatch keys;
    TRY(group_table_keys(&writer->table, scratch, known_count, count, &keys));
    uint32_t *numbers;
    TRY(numbering_extend(&writer->groups, scratch->budget, count, &numbers));
    pthread_mutex_lock(&bitmap->lock);
    Status status = number_groups(bitmap, &keys, numbers);
    pthread_mutex_unlock(&bitmap->lock);
    TRY(status);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = numbers[i] < bitmap->table->bitmap_groups ? numbers[i] * bitmap->pages_per_group : NO_ROOM;
    return STATUS_OK;
}

static Status find_first_pages(BitmapWriter *writer, Arena *scratch, const Vector *keys, uint32_t count,
                               uint32_t *out) {
    if (!writer->has_begun) TRY(begin(writer, keys));
    bool has_one_key = keys_are_alike(keys, writer->bitmap->key_count, count);
    TRY(has_one_key ? group_finder_first(&writer->finder, scratch, keys, out)
                    : group_finder_all(&writer->finder, scratch, keys, count, out));
    TRY(learn_new_groups(writer, scratch));
    const uint32_t *first_pages = (const uint32_t *)writer->groups.shared->data, only = first_pages[*out];
    for (size_t i = 0; i < count; i++) out[i] = has_one_key ? only : first_pages[out[i]];
    return STATUS_OK;
}

ALWAYS_INLINE void cell_loop(Physical physical, const Bitmap *bitmap, const Vector *flat, uint32_t *restrict cells) {
    const void *data = flat->data;
    uint64_t base = (uint64_t)bitmap->base, value_count = bitmap->table->bitmap_values;
    for (size_t i = 0, count = flat->count; i < count; i++) {
        uint64_t offset = (uint64_t)integer_load(physical, data, i) - base;
        cells[i] = offset < value_count ? (uint32_t)offset : NO_ROOM;
    }
}

static Status number_strings(BitmapWriter *writer, Arena *scratch, const Vector *values, uint32_t *cells) {
    const Bitmap *bitmap = writer->bitmap;
    TRY(interner_number(writer->interner, &writer->dictionary, scratch, values, cells));
    Vector fresh = interner_keys_from(writer->interner, writer->strings.count);
    if (fresh.count) {
        uint32_t *numbers;
        TRY(numbering_extend(&writer->strings, scratch->budget, fresh.count, &numbers));
        TRY(interner_number(bitmap->interner, NULL, scratch, &fresh, numbers));
        for (uint32_t i = 0; i < fresh.count; i++)
            if (numbers[i] >= bitmap->table->bitmap_values) numbers[i] = NO_ROOM;
    }
    const uint32_t *shared = (const uint32_t *)writer->strings.shared->data;
    for (size_t i = 0; i < values->count; i++) cells[i] = shared[cells[i]];
    return STATUS_OK;
}

static Status find_cells(BitmapWriter *writer, Arena *scratch, const Vector *values, uint32_t *cells) {
    const Bitmap *bitmap = writer->bitmap;
    uint32_t value_count = bitmap->table->bitmap_values;
    if (bitmap->interner) return number_strings(writer, scratch, values, cells);
    Vector flat;
    TRY(vector_flatten(scratch, values, &flat));
    switch (flat.type->physical) {
        INTEGER_CASES(cell_loop, bitmap, &flat, cells);
    default: UNREACHABLE();
    }
    for (size_t i = 0; flat.valid && i < flat.count; i++) cells[i] = flat.valid[i] ? cells[i] : value_count;
    return STATUS_OK;
}

static size_t page_words(const Bitmap *bitmap) { return (size_t)1 << (bitmap->page_shift + bitmap->cell_shift - 6); }

/* NULL if there is no room. */
NO_INLINE static Page make_page(Bitmap *bitmap, size_t index) {
    pthread_mutex_lock(&bitmap->lock);
    Page page = bitmap->pages[index];
    if (!page && arena_used_bytes(bitmap->arena) <= bitmap->room.shared_bytes &&
        ARENA_ZEROS(bitmap->arena, page_words(bitmap), &page) == STATUS_OK)
        bitmap->pages[index] = page;
    pthread_mutex_unlock(&bitmap->lock);
    return page;
}

/* Neighbouring rows often share a word, and most find their bits set already: both spare the atomic write. */
static void set_bits(const Page *places, const uint64_t *bits, uint32_t count) {
    for (uint32_t i = 0; i < count;) {
        Page place = places[i];
        uint64_t wanted = bits[i++];
        while (i < count && places[i] == place) wanted |= bits[i++];
        if (~atomic_load_explicit(place, memory_order_relaxed) & wanted)
            atomic_fetch_or_explicit(place, wanted, memory_order_relaxed);
    }
}

/* Whether this worker's rows are still worth the look-ups: most find room, and plain strings repeat. */
static bool serves(const BitmapWriter *writer) {
    const Bitmap *bitmap = writer->bitmap;
    if (writer->groups.count > 2 * bitmap->table->bitmap_groups || writer->strings.count > bitmap->table->bitmap_values)
        return false;
    size_t known_bytes = (writer->has_begun ? group_table_used_bytes(&writer->table) : 0) +
                         (writer->interner ? interner_bytes(writer->interner) : 0);
    if (known_bytes > bitmap->room.writer_bytes) return false;
    if (writer->row_count < (uint64_t)bitmap->batch_rows * TRIAL_BATCHES) return true;
    return writer->left_count < writer->row_count / 2 && writer->strings.count < writer->row_count / 16 * 15;
}

Status bitmap_add(BitmapWriter *writer, Arena *scratch, const Vector *keys, const Vector *values, const uint64_t *words,
                  uint32_t **left_rows, uint32_t *left_count) {
    Bitmap *bitmap = writer->bitmap;
    uint32_t count = values->count, placed_count = 0, *first_pages, *cells;
    uint32_t page_shift = bitmap->page_shift, cell_shift = bitmap->cell_shift, in_page = (1u << page_shift) - 1;
    uint64_t presence = bitmap->presence, *bits;
    Page *places;
    *left_count = count;
    writer->has_given_up |= !serves(writer);
    if (writer->has_given_up) {
        if (!bitmap->has_overflowed) bitmap->has_overflowed = true;
        return STATUS_OK;
    }
    TRY(ARENA_ARRAY(scratch, count, &first_pages));
    TRY(ARENA_ARRAY(scratch, count, &cells));
    TRY(ARENA_ARRAY(scratch, count, &places));
    TRY(ARENA_ARRAY(scratch, count, &bits));
    TRY(ARENA_ARRAY(scratch, count, left_rows));
    TRY(find_first_pages(writer, scratch, keys, count, first_pages));
    TRY(find_cells(writer, scratch, values, cells));
    *left_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Page page = NULL;
        if (LIKELY(first_pages[i] != NO_ROOM && cells[i] != NO_ROOM)) {
            size_t index = first_pages[i] + (cells[i] >> page_shift);
            page = atomic_load_explicit(&bitmap->pages[index], memory_order_acquire);
            if (UNLIKELY(!page)) page = make_page(bitmap, index);
        }
        if (UNLIKELY(!page)) {
            (*left_rows)[(*left_count)++] = i;
            continue;
        }
        size_t bit = (size_t)(cells[i] & in_page) << cell_shift;
        __builtin_prefetch(page + bit / 64);
        places[placed_count] = page + bit / 64;
        bits[placed_count++] = ((words ? words[i] : 0) | presence) << bit % 64;
    }
    set_bits(places, bits, placed_count);
    writer->row_count += count;
    writer->left_count += *left_count;
    if (*left_count) bitmap->has_overflowed = true;
    return STATUS_OK;
}

typedef struct Reader {
    const Bitmap *bitmap;
    Arena *scratch;
    uint32_t group, first_cell;
    const uint64_t *page;
    size_t next_word, end_word;
    uint64_t rest; /* of the word before */
} Reader;

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    Bitmap *bitmap = (Bitmap *)producer;
    *morsel_count = (uint64_t)MIN(bitmap->groups.count, bitmap->table->bitmap_groups) * bitmap->pages_per_group;
    return bitmap->interner ? interner_seal(bitmap->interner, &bitmap->strings) : STATUS_OK;
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    Reader reader = {.bitmap = (const Bitmap *)producer};
    TRY(arena_new_child(worker->arena, &reader.scratch));
    return ARENA_COPY(worker->arena, &reader, 1, (Reader **)out);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Reader *reader = (Reader *)local;
    const Bitmap *bitmap = reader->bitmap;
    *reader = (Reader){bitmap, reader->scratch, (uint32_t)(morsel / bitmap->pages_per_group),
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
    out->column_count = key_count + 2;
    TRY(ARENA_ARRAY(scratch, out->column_count, &out->columns));
    TRY(ARENA_ARRAY(scratch, bitmap->batch_rows, &cells));
    Vector *masks = &out->columns[key_count + 1];
    TRY(vector_new(scratch, type_of(TYPE_UBIGINT), bitmap->batch_rows, masks));
    out->row_count = masks->count = read_cells(reader, cells, masks->data);
    if (!out->row_count) return STATUS_DONE;
    TRY(key_decode(bitmap->codec, scratch, group_table_entry(&bitmap->groups, reader->group), 0, 1, out->columns));
    for (Vector *key = out->columns; key < out->columns + key_count; key++) {
        TRY(vector_flatten(scratch, key, key));
        key->kind = VECTOR_CONSTANT;
        key->count = out->row_count;
    }
    return values_of(bitmap, scratch, cells, out->row_count, &out->columns[key_count]);
}

Status bitmap_new(Arena *arena, const DistinctTable *table, const Grouping *grouping, const KeyColumn *value,
                  BitmapRoom room, Bitmap **out) {
    static const ProducerOps ops = {start, attach, seek, next};
    Bitmap bitmap = {.producer = {&ops},
                     .table = table,
                     .type = value->type,
                     .room = {MIN(room.shared_bytes, table->bitmap_bytes), room.writer_bytes},
                     .key_count = grouping->key_count,
                     .batch_rows = grouping->batch_rows,
                     .cell_shift = bit_width(distinct_cell_bits(table)) - 1,
                     .presence = table->takes_all ? UINT64_C(1) << table->conditions.count : 0,
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    uint32_t largest_shift = bit_width((uint64_t)grouping->batch_rows * PAGE_MAX_BITS_PER_ROW) - 1 - bitmap.cell_shift;
    if (value->type->id == TYPE_VARCHAR) largest_shift = MIN(largest_shift, STRING_PAGE_SHIFT);
    bitmap.page_shift = MAX(MIN(bit_width(table->bitmap_values), largest_shift), 6 - bitmap.cell_shift);
    bitmap.pages_per_group = (table->bitmap_values >> bitmap.page_shift) + 1;
    *out = NULL;
    if ((size_t)table->bitmap_groups * bitmap.pages_per_group * sizeof(Page) > room.shared_bytes) return STATUS_OK;
    TRY(arena_new_child(arena, &bitmap.arena));
    TRY(key_codec_new(arena, grouping->keys, grouping->key_count, 0, &bitmap.codec));
    TRY(ARENA_ZEROS(arena, (size_t)table->bitmap_groups * bitmap.pages_per_group, &bitmap.pages));
    if (value->type->id == TYPE_VARCHAR) {
        Arena *own;
        TRY(arena_new_child(arena, &own));
        TRY(interner_new(own, &bitmap.interner));
    } else if (value->bounds.has_min) {
        bitmap.base = value->bounds.min.integer;
    }
    return ARENA_COPY(arena, &bitmap, 1, out);
}

bool bitmap_is_complete(const Bitmap *bitmap) { return !bitmap->has_overflowed; }

Producer *bitmap_producer(Bitmap *bitmap) { return &bitmap->producer; }
