/* exec/aggregate/bitmap.c: making a bitmap, and setting its bits. */
#include "exec/aggregate/bitmap_pages.h"
#include "exec/aggregate/finder.h"
#include "vector/selection.h"

#define PAGE_MAX_BITS_PER_ROW 128 /* of the batch size */
#define STRING_PAGE_SHIFT 12      /* Their numbers are mostly far below the limit. */
#define TRIAL_BATCHES 32
#define NO_ROOM UINT32_MAX

/* From a worker's own numbers, which it finds without a lock, to the shared ones. */
typedef struct Numbering {
    Block *shared;
    uint32_t count;
} Numbering;

struct BitmapWriter {
    Bitmap *bitmap;
    Arena *arena; /* for all below, until it gives up */
    Error *error;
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
    BitmapWriter writer = {.bitmap = bitmap, .error = worker->error};
    TRY(arena_new_child(worker->arena, &writer.arena));
    TRY(arena_new_block(writer.arena, &writer.dictionary.numbers));
    TRY(arena_new_block(writer.arena, &writer.groups.shared));
    TRY(arena_new_block(writer.arena, &writer.strings.shared));
    if (bitmap->interner) TRY(interner_new(writer.arena, &writer.interner));
    return ARENA_COPY(worker->arena, &writer, 1, out);
}

static Status begin(BitmapWriter *writer, const Vector *keys) {
    const Bitmap *bitmap = writer->bitmap;
    TRY(key_codec_settle(bitmap->codec, keys));
    TRY(group_table_init(writer->arena, key_codec_word_count(bitmap->codec), 0, &writer->table));
    writer->has_begun = true;
    return group_finder_init(writer->arena, writer->error, bitmap->codec, bitmap->key_count, bitmap->room.group_bytes,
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
    if (writer->has_begun && group_table_used_bytes(&writer->table) > bitmap->room.group_bytes) return false;
    if (writer->interner && interner_bytes(writer->interner) > bitmap->room.string_bytes) return false;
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
    if (writer->has_given_up) return STATUS_OK;
    if (!serves(writer)) {
        bitmap->has_overflowed = writer->has_given_up = true;
        arena_destroy(writer->arena);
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

Status bitmap_new(Arena *arena, const DistinctTable *table, const Grouping *grouping, const KeyColumn *value,
                  BitmapRoom room, Bitmap **out) {
    Bitmap bitmap = {.table = table,
                     .type = value->type,
                     .room = {MIN(room.shared_bytes, table->bitmap_bytes), room.group_bytes, room.string_bytes},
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
