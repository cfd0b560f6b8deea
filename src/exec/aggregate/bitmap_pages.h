/* exec/aggregate/bitmap_pages.h: the inside of a bitmap. A group's array is cut into pages, which are made when first
 * touched. */
#pragma once

#include <pthread.h>

#include "exec/aggregate/bitmap.h"

typedef _Atomic uint64_t *Page;

struct Bitmap {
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

static inline size_t page_words(const Bitmap *bitmap) {
    return (size_t)1 << (bitmap->page_shift + bitmap->cell_shift - 6);
}
