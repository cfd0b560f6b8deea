#include "exec/sort/ranges.h"

/* Of their first keys. */
static Status compare_pages(const RunPage *a, const RunPage *b, Error *error, int *order) {
    *order = str_compare(a->sample, b->sample);
    if (*order || a->sample.len < PAGE_SAMPLE_BYTES) return STATUS_OK;
    const uint8_t *left, *right;
    TRY(spill_pin(a->page, error, &left));
    TRY(spill_pin(b->page, error, &right));
    *order = str_compare(record_key(left), record_key(right));
    spill_unpin(a->page);
    spill_unpin(b->page);
    return STATUS_OK;
}

/* A merge sort: it has to be stable, and comparing can fail. `spare` starts as a copy of `pages`. */
static Status sort_pages(RunPage **pages, RunPage **spare, size_t count, const Budget *budget, Error *error) {
    if (count < 2 || pages[0]->run == pages[count - 1]->run) return STATUS_OK;
    size_t half = count / 2;
    TRY(sort_pages(spare, pages, half, budget, error));
    TRY(sort_pages(spare + half, pages + half, count - half, budget, error));
    for (size_t i = 0, left = 0, right = half; i < count; i++) {
        int order = left == half;
        TRY(budget_check_time(budget));
        if (left < half && right < count) TRY(compare_pages(spare[left], spare[right], error, &order));
        pages[i] = spare[order > 0 ? right++ : left++];
    }
    return STATUS_OK;
}

/* The rank that the page's records all come before. */
static size_t end_rank(const Ranges *ranges, const RunPage *page) {
    const Run *run = &ranges->runs.items[page->run];
    return page + 1 < run->pages + run->page_count ? page[1].rank : ranges->page_count;
}

/* The page whose first record starts the range; NULL for the first range, and after the last. */
static RunPage *splitter_of(const Ranges *ranges, uint64_t index) {
    return index && index < ranges->count ? ranges->pages[index * ranges->pages_per_range] : NULL;
}

Status ranges_choose(Arena *arena, Error *error, Ranges *ranges) {
    size_t count = 0, per_range = ranges->pages_per_range;
    for (uint32_t i = 0; i < ranges->runs.count; i++) ranges->page_count += ranges->runs.items[i].page_count;
    RunPage **spare;
    TRY(ARENA_ARRAY(arena, ranges->page_count, &ranges->pages));
    for (uint32_t i = 0; i < ranges->runs.count; i++) {
        for (uint32_t j = 0; j < ranges->runs.items[i].page_count; j++) {
            ranges->pages[count] = &ranges->runs.items[i].pages[j];
            ranges->pages[count++]->run = i;
        }
    }
    TRY(ARENA_COPY(arena, ranges->pages, count, &spare));
    TRY(sort_pages(ranges->pages, spare, count, arena->budget, error));
    ranges->count = (count + per_range - 1) / per_range;
    for (size_t rank = 0; rank < count; rank++) ranges->pages[rank]->rank = rank;
    for (size_t rank = 0; rank < count; rank++) {
        RunPage *page = ranges->pages[rank];
        page->readers_left = (end_rank(ranges, page) - 1) / per_range - rank / per_range + 1;
        if (rank && rank % per_range == 0)
            page->readers_left += 2; /* as the end of one range, and the next one's start */
    }
    return STATUS_OK;
}

static void release_page(RunPage *page) {
    spill_unpin(page->page);
    if (--page->readers_left == 0) spill_drop(page->page);
}

/* A place in the final order: just before the first record of a page. */
typedef struct Bound {
    RunPage *page; /* NULL at either end of all */
    Str key;
} Bound;

static bool is_before(const uint8_t *record, uint32_t run, Bound bound) {
    int order = str_compare(record_key(record), bound.key);
    return order ? order < 0 : run < bound.page->run;
}

/* The offset of the first record that is not before the bound, in a page of another run than the bound's. */
static size_t find_bound(const RunPage *page, const uint8_t *data, Bound bound) {
    const uint8_t *marks = data + page->records_bytes;
    size_t low = 0;
    for (size_t span = page->mark_count; span > 1; span -= span / 2)
        if (is_before(data + load_u32(marks + (low + span / 2) * sizeof(uint32_t)), page->run, bound)) low += span / 2;
    size_t at = load_u32(marks + low * sizeof(uint32_t));
    while (at < page->records_bytes && is_before(data + at, page->run, bound)) at += record_bytes(data + at);
    return at;
}

static Status copy_between(const Ranges *ranges, RunPage *page, const Bound bounds[2], RangeBuffer *buffer) {
    const uint8_t *data;
    TRY(budget_check_time(buffer->budget));
    TRY(spill_pin(page->page, buffer->error, &data));
    bool holds_start = bounds[0].page && page->rank < bounds[0].page->rank;
    bool holds_end = bounds[1].page && end_rank(ranges, page) > bounds[1].page->rank;
    size_t start = holds_start ? find_bound(page, data, bounds[0]) : 0;
    size_t end = holds_end ? find_bound(page, data, bounds[1]) : page->records_bytes;
    size_t bytes = buffer->records_bytes + (end - start) + RECORD_PADDING_BYTES;
    if (bytes > buffer->records->bytes)
        TRY(block_reserve(buffer->budget, buffer->records, bytes + bytes / 2, buffer->records_bytes));
    memcpy(buffer->records->data + buffer->records_bytes, data + start, end - start);
    buffer->records_bytes += end - start;
    release_page(page);
    return STATUS_OK;
}

static Status copy_from_run(const Ranges *ranges, const Run *run, uint64_t index, const Bound bounds[2],
                            RangeBuffer *buffer) {
    size_t first_rank = index * ranges->pages_per_range, at = 0;
    for (size_t span = run->page_count; span > 1; span -= span / 2)
        if (run->pages[at + span / 2].rank <= first_rank) at += span / 2;
    for (; at < run->page_count && run->pages[at].rank < first_rank + ranges->pages_per_range; at++)
        TRY(copy_between(ranges, &run->pages[at], bounds, buffer));
    return STATUS_OK;
}

static Status make_entries(RangeBuffer *buffer) {
    uint8_t *record = buffer->records->data, *end = record + buffer->records_bytes;
    size_t count = 0;
    memset(end, 0, RECORD_PADDING_BYTES);
    for (; record < end; record += record_bytes(record)) {
        TRY(sort_entries_reserve(buffer->budget, buffer->entries, count, 1));
        ((SortEntry *)buffer->entries->data)[count++] = sort_entry_at(record, 0);
    }
    buffer->count = count;
    return STATUS_OK;
}

/* A range fits in the cache, where sorting it afresh is as fast as merging its pieces. */
Status ranges_collect(const Ranges *ranges, uint64_t index, RangeBuffer *buffer) {
    Bound bounds[2] = {{.page = splitter_of(ranges, index)}, {.page = splitter_of(ranges, index + 1)}};
    for (size_t i = 0; i < 2; i++) {
        const uint8_t *data;
        if (!bounds[i].page) continue;
        TRY(spill_pin(bounds[i].page->page, buffer->error, &data));
        bounds[i].key = record_key(data);
    }
    size_t piece_count = buffer->records_bytes = 0;
    for (uint32_t i = 0; i < ranges->runs.count; i++) {
        size_t before = buffer->records_bytes;
        TRY(copy_from_run(ranges, &ranges->runs.items[i], index, bounds, buffer));
        piece_count += buffer->records_bytes > before;
    }
    for (size_t i = 0; i < 2; i++)
        if (bounds[i].page) release_page(bounds[i].page);
    TRY(make_entries(buffer));
    return piece_count > 1 ? sort_entries(buffer->budget, (SortEntry *)buffer->entries->data, buffer->count)
                           : STATUS_OK;
}

Status range_buffer_init(Arena *arena, Error *error, RangeBuffer *out) {
    *out = (RangeBuffer){.budget = arena->budget, .error = error};
    TRY(arena_new_block(arena, &out->records));
    return arena_new_block(arena, &out->entries);
}

Status runs_merge(RunList *runs, uint32_t count, size_t pages_per_range, RunWriter *writer, Arena *arena,
                  Error *error) {
    Run *first = runs->items + runs->count - count;
    Ranges ranges = {.runs = {first, count, count}, .pages_per_range = pages_per_range};
    RangeBuffer buffer;
    RunPageList pages = {0};
    Run merged = {.merge_count = first->merge_count + 1};
    TRY(arena_new_child(arena, &merged.arena));
    TRY(range_buffer_init(writer->records, error, &buffer));
    TRY(ranges_choose(writer->records, error, &ranges));
    for (uint64_t i = 0; i < ranges.count; i++) {
        TRY(ranges_collect(&ranges, i, &buffer));
        TRY(run_writer_extend(writer, (const SortEntry *)buffer.entries->data, buffer.count, &merged, &pages));
    }
    for (uint32_t i = 0; i < count; i++) arena_destroy(first[i].arena);
    TRY(run_writer_end(writer, &pages, &merged));
    *first = merged;
    runs->count -= count - 1;
    return STATUS_OK;
}
