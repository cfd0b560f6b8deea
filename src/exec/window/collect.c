/* exec/window/collect.c: each worker stages rows as they come, and then writes them out by bucket.
 *
 * Staging ends with each morsel, so that the segments can be put back in the input's order. That makes a window over
 * rows that are in order already cheap, and settles ties the same way on every run. */
#include "exec/window/collect.h"

#include <pthread.h>

#include "exec/projection.h"
#include "exec/window/groups.h"

/* For each row of the batch size. */
#define STAGED_MAX_ROWS 64
#define STAGED_MAX_BYTES 8192

/* After looking for rows beyond the wanted rank and dropping under half, let so many stagings by. */
#define STAGINGS_BETWEEN_TRIES 15

/* What one worker leaves. */
typedef struct Share {
    Arena *arena;
    SegmentList sections[SECTION_COUNT];
} Share;

struct Collection {
    Sink sink;
    Layout *layout;
    const Plan *input;
    const Expr **exprs; /* of the lanes */
    Arena *arena;
    pthread_mutex_t lock;
    bool is_settled;
    Share *shares; /* by slot */
    uint32_t share_count;
};

typedef struct StagedLane {
    Block *values, *validity;
    InternCache codes;
} StagedLane;

typedef struct Collector {
    Collection *collection;
    const Layout *layout;
    Share *share;
    Error *error;
    Arena *scratch, *texts;
    Projection exprs;
    bool is_settled;
    StagedLane *staged;
    Vector *lanes; /* views of the staged rows */
    uint32_t count;
    size_t bytes;
    uint64_t serial;
    uint32_t stagings_until_try;
} Collector;

static Status attach(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    Collection *collection = (Collection *)sink;
    const Layout *layout = collection->layout;
    Arena *arena = worker->arena;
    Collector *collector;
    TRY(ARENA_NEW(arena, &collector));
    *collector = (Collector){collection, layout, &collection->shares[slot], .error = worker->error};
    *out = (SinkLocal *)collector;
    TRY(arena_new_child(arena, &collector->scratch));
    TRY(arena_new_child(arena, &collector->texts));
    TRY(ARENA_ZEROS(arena, layout->lanes.count, &collector->lanes));
    TRY(ARENA_ZEROS(arena, layout->lanes.count, &collector->staged));
    for (uint32_t i = 0; i < layout->lanes.count; i++) {
        TRY(arena_new_block(arena, &collector->staged[i].values));
        TRY(arena_new_block(arena, &collector->staged[i].validity));
        TRY(arena_new_block(arena, &collector->staged[i].codes.numbers));
    }
    return projection_init(worker, collection->exprs, layout->lanes.count, collection->input, &collector->exprs);
}

/* Only the first call counts. */
static Status settle(Collection *collection, const Vector *samples) {
    Status status = STATUS_OK;
    pthread_mutex_lock(&collection->lock);
    for (uint32_t i = 0; !collection->is_settled && status == STATUS_OK && i < collection->layout->lanes.count; i++)
        status = lane_settle(&collection->layout->lanes.items[i], collection->arena, &samples[i]);
    collection->is_settled = true;
    pthread_mutex_unlock(&collection->lock);
    return status;
}

static Status make_room(Collector *collector, Block *block, size_t width, uint32_t more) {
    size_t rows = (size_t)1 << bit_width(collector->count + more - 1);
    return block_reserve(collector->scratch->budget, block, rows * width, collector->count * width);
}

static Status stage_texts(Collector *collector, const Vector *from, Str *to) {
    const Str *texts = from->data;
    size_t bytes = 0;
    for (size_t i = 0; i < from->count; i++) bytes += to[i].len = !from->valid || from->valid[i] ? texts[i].len : 0;
    char *at;
    TRY(ARENA_ARRAY(collector->texts, bytes + TEXT_PADDING_BYTES, &at));
    for (size_t i = 0, count = from->count; i < count; at += to[i++].len) {
        bytes_copy(at, texts[i].ptr, to[i].len);
        to[i].ptr = at;
    }
    memset(at, 0, TEXT_PADDING_BYTES);
    collector->bytes += bytes;
    return STATUS_OK;
}

static Status stage_lane(Collector *collector, uint32_t index, Vector *added) {
    StagedLane *staged = &collector->staged[index];
    Vector *lane = &collector->lanes[index];
    size_t width = physical_bytes(added->type->physical), first = collector->count;
    TRY(make_room(collector, staged->values, width, added->count));
    lane->type = added->type;
    lane->data = staged->values->data;
    void *target = staged->values->data + first * width;
    if (added->type->physical == PHYSICAL_STRING)
        TRY(stage_texts(collector, added, target));
    else
        memcpy(target, added->data, added->count * width);
    collector->bytes += added->count * width;
    if (added->valid && !memchr(added->valid, 0, added->count)) added->valid = NULL;
    if (!added->valid && !lane->valid) return STATUS_OK;
    if (!lane->valid) block_free(staged->validity); /* It has nothing to keep. */
    TRY(make_room(collector, staged->validity, 1, added->count));
    if (!lane->valid) memset(staged->validity->data, 1, first);
    lane->valid = staged->validity->data;
    if (added->valid)
        memcpy(lane->valid + first, added->valid, added->count);
    else
        memset(lane->valid + first, 1, added->count);
    return STATUS_OK;
}

/* Of the listed rows, or of the first `count`. */
static Status find_buckets(const Collector *collector, const uint32_t *kept, uint32_t count, uint16_t *buckets) {
    const Layout *layout = collector->layout;
    uint32_t key_count = layout->window->partition_key_count;
    if (key_count == 1 && layout->lanes.items[layout->partition_lanes[0]].form == LANE_CODES) {
        const uint32_t *codes = collector->lanes[layout->partition_lanes[0]].data;
        for (size_t i = 0; i < count; i++) { /* Few keys get a bucket each. */
            uint32_t code = codes[kept ? kept[i] : i];
            buckets[i] = code % SECTION_COUNT * SECTION_BUCKETS + code / SECTION_COUNT % SECTION_BUCKETS;
        }
        return STATUS_OK;
    }
    Keys keys = {0};
    TRY(keys_add(collector->scratch, &keys, collector->lanes, layout->partition_lanes, NULL, key_count));
    for (uint32_t first = 0; first < count; first += BATCH_MAX_ROWS) {
        uint64_t hashes[BATCH_MAX_ROWS];
        uint32_t step = MIN(count - first, BATCH_MAX_ROWS);
        keys_hash(&keys, kept ? kept + first : NULL, first, step, hashes);
        for (size_t i = 0; i < step; i++) buckets[first + i] = (uint16_t)(hashes[i] >> (64 - BUCKET_BITS));
    }
    return STATUS_OK;
}

/* Narrow the staged rows to those that may be within the wanted rank, as long as that has been paying. */
static Status keep_leaders(Collector *collector, const uint32_t **rows, uint32_t *count) {
    if (collector->stagings_until_try) {
        collector->stagings_until_try--;
        return STATUS_OK;
    }
    Groups groups;
    TRY(groups_find(collector->layout, collector->scratch, collector->lanes, *count, &groups));
    if (groups_row_count(&groups) > *count / 2) collector->stagings_until_try = STAGINGS_BETWEEN_TRIES;
    *rows = groups.rows;
    *count = groups_row_count(&groups);
    return STATUS_OK;
}

/* List the rows by bucket. `kept` is NULL for all of them. */
static void sort_by_bucket(const uint16_t *buckets, const uint32_t *kept, uint32_t count,
                           uint32_t starts[BUCKET_COUNT + 1], uint32_t *restrict rows) {
    uint32_t next[BUCKET_COUNT] = {0};
    for (uint32_t i = 0; i < count; i++) next[buckets[i]]++;
    starts[0] = 0;
    for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        starts[bucket + 1] = starts[bucket] + next[bucket];
        next[bucket] = starts[bucket];
    }
    for (uint32_t i = 0; i < count; i++) rows[next[buckets[i]]++] = kept ? kept[i] : i;
}

static Status write_segments(SinkLocal *local, uint64_t morsel) {
    Collector *collector = (Collector *)local;
    const Layout *layout = collector->layout;
    Share *share = collector->share;
    const uint32_t *kept = NULL;
    uint32_t count = collector->count, starts[BUCKET_COUNT + 1], *rows;
    if (!count) return STATUS_OK;
    arena_reset(collector->scratch);
    if (layout->window->wanted_rank) TRY(keep_leaders(collector, &kept, &count));
    TRY(ARENA_ARRAY(collector->scratch, count, &rows));
    if (!layout->window->partition_key_count) {
        for (uint32_t i = 0; i < count; i++) rows[i] = kept ? kept[i] : i;
        for (size_t bucket = 0; bucket <= BUCKET_COUNT; bucket++) starts[bucket] = bucket ? count : 0;
    } else {
        uint16_t *buckets;
        TRY(ARENA_ARRAY(collector->scratch, count, &buckets));
        TRY(find_buckets(collector, kept, count, buckets));
        sort_by_bucket(buckets, kept, count, starts, rows);
    }
    for (size_t section = 0; section < SECTION_COUNT; section++) {
        const uint32_t *own = starts + section * SECTION_BUCKETS;
        Segment *segment;
        uint32_t *bucket_starts;
        if (own[0] == own[SECTION_BUCKETS]) continue;
        TRY(segment_new(layout, share->arena, collector->error, collector->lanes, rows + own[0],
                        own[SECTION_BUCKETS] - own[0], &segment));
        segment->morsel = morsel;
        segment->serial = collector->serial++;
        TRY(ARENA_ARRAY(share->arena, SECTION_BUCKETS + 1, &bucket_starts));
        for (size_t i = 0; i <= SECTION_BUCKETS; i++) bucket_starts[i] = own[i] - own[0];
        segment->bucket_starts = bucket_starts;
        TRY(LIST_PUSH(share->arena, &share->sections[section], segment));
    }
    for (uint32_t i = 0; i < layout->lanes.count; i++) collector->lanes[i].valid = NULL;
    collector->count = 0;
    collector->bytes = 0;
    arena_reset(collector->texts);
    return STATUS_OK;
}

static Status consume(SinkLocal *local, const Batch *in, uint64_t morsel) {
    Collector *collector = (Collector *)local;
    const Layout *layout = collector->layout;
    Batch rows;
    arena_reset(collector->scratch);
    TRY(projection_run(&collector->exprs, collector->scratch, in, &rows));
    if (!collector->is_settled) TRY(settle(collector->collection, rows.columns));
    collector->is_settled = true;
    for (uint32_t i = 0; i < layout->lanes.count; i++) {
        Vector stored;
        TRY(lane_encode(&layout->lanes.items[i], &collector->staged[i].codes, collector->scratch, &rows.columns[i],
                        &stored));
        TRY(stage_lane(collector, i, &stored));
    }
    collector->count += in->row_count;
    bool is_full =
        collector->count > (STAGED_MAX_ROWS - 1) * layout->batch_rows ||
        collector->bytes >= MIN((size_t)STAGED_MAX_BYTES * layout->batch_rows, spill_working_bytes(layout->spill) / 2);
    return is_full ? write_segments(local, morsel) : STATUS_OK;
}

Status collection_new(const ExecContext *context, Layout *layout, const Plan *input, Collection **out) {
    static const SinkOps ops = {.attach = attach, .consume = consume, .end_morsel = write_segments};
    Arena *arena = context->arena;
    Collection collection = {.sink = {&ops},
                             .layout = layout,
                             .input = input,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .share_count = context->settings->threads};
    TRY(arena_new_child(arena, &collection.arena));
    TRY(ARENA_ARRAY(arena, layout->lanes.count, &collection.exprs));
    for (uint32_t i = 0; i < layout->lanes.count; i++) collection.exprs[i] = layout->lanes.items[i].expr;
    TRY(ARENA_ZEROS(arena, collection.share_count, &collection.shares));
    for (uint32_t i = 0; i < collection.share_count; i++) TRY(arena_new_child(arena, &collection.shares[i].arena));
    return ARENA_COPY(arena, &collection, 1, out);
}

Sink *collection_sink(Collection *collection) { return &collection->sink; }

Status collection_seal(Collection *collection, SegmentList sections[SECTION_COUNT]) {
    for (uint32_t i = 0; i < collection->layout->lanes.count; i++) {
        Lane *lane = &collection->layout->lanes.items[i];
        if (lane->form == LANE_CODES) TRY(interner_seal(lane->interner, &lane->dictionary));
    }
    for (size_t section = 0; section < SECTION_COUNT; section++) {
        SegmentList *all = &sections[section];
        *all = (SegmentList){0};
        for (uint32_t slot = 0; slot < collection->share_count; slot++)
            TRY(segments_append(collection->arena, &collection->shares[slot].sections[section], all));
        segments_order(all);
    }
    return STATUS_OK;
}
