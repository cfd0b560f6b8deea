/* function/aggregate/rank_sketch.c: a tower of compactors over a sampler, after Karnin, Lang and Liberty, "Optimal
 * quantile approximation in streams" (2016), with levels of one size.
 *
 * A number at height h stands for 2^h of those added. A full level is sorted, and a coin sends either its odd or its
 * even numbers up, which moves any position by at most 2^h and on average by nothing. The tower keeps only its top
 * levels: a number that arrives below them is let in by chance, in proportion to its weight.
 *
 * As a share of the count, the coins add a standard error of at most about 1 / LEVEL_NUMBERS to a position, and the
 * sampling 1 / sqrt(LEVEL_NUMBERS * 2^LEVEL_COUNT): 0.05% and 0.07%. */
#include "function/aggregate/rank_sketch.h"

#include "base/hash.h"
#include "function/row_order.h"

#define LEVEL_NUMBERS 2048u
#define LEVEL_COUNT 10u

struct Tower {
    uint64_t least, greatest;
    uint64_t draws;              /* seeds the next random word */
    uint32_t floor;              /* the height of the lowest level */
    Numbers levels[LEVEL_COUNT]; /* height h is at h % LEVEL_COUNT */
};

typedef struct Builder {
    Arena *arena, *scratch;
    Tower *tower;
} Builder;

static uint64_t draw(Tower *tower) { return hash_word(tower->draws++); }

static Status sort_numbers(Arena *arena, uint64_t *numbers, uint32_t count, uint32_t **order) {
    Vector column = {.type = type_of(TYPE_UBIGINT), .kind = VECTOR_FLAT, .count = count, .data = numbers};
    return rows_sort(arena, &(SortKeys){&column, &(RowOrder){0}, 1}, &(ListEntry){0, count}, 1, order);
}

static Status place(const Builder *builder, uint32_t height, const uint64_t *numbers, size_t count);

/* Empty a level, and send half of its numbers up. */
static Status compact(const Builder *builder, uint32_t height, bool raises_floor) {
    Tower *tower = builder->tower;
    Numbers *level = &tower->levels[height % LEVEL_COUNT];
    ArenaMark mark = arena_mark(builder->scratch);
    uint32_t *order, count = 0;
    uint64_t *half;
    TRY(sort_numbers(builder->scratch, level->items, level->count, &order));
    TRY(ARENA_ARRAY(builder->scratch, LEVEL_NUMBERS / 2, &half));
    for (size_t i = draw(tower) & 1; i < level->count; i += 2) half[count++] = level->items[order[i]];
    level->count = 0;
    tower->floor += raises_floor;
    TRY(place(builder, height + 1, half, count));
    if (builder->scratch != builder->arena) arena_rewind(builder->scratch, mark);
    return STATUS_OK;
}

static Status place(const Builder *builder, uint32_t height, const uint64_t *numbers, size_t count) {
    Tower *tower = builder->tower;
    while (count && height >= tower->floor + LEVEL_COUNT) TRY(compact(builder, tower->floor, true));
    for (size_t i = 0; i < count;) {
        uint32_t entry = MAX(height, tower->floor);
        assert(entry - height < 64); /* A weight is no more than the count of numbers. */
        Numbers *level = &tower->levels[entry % LEVEL_COUNT];
        if (!level->items) TRY(ARENA_ARRAY(builder->arena, LEVEL_NUMBERS, &level->items));
        level->capacity = LEVEL_NUMBERS;
        uint64_t *items = level->items, draws = tower->draws, odds = (UINT64_C(1) << (entry - height)) - 1;
        uint32_t used = level->count;
        for (; i < count && used < LEVEL_NUMBERS; i++) {
            items[used] = numbers[i];
            used += !odds || !(hash_word(draws++) & odds);
        }
        tower->draws = draws;
        level->count = used;
        if (used == LEVEL_NUMBERS) TRY(compact(builder, entry, false));
    }
    return STATUS_OK;
}

static void widen(Tower *tower, const uint64_t *numbers, size_t count) {
    uint64_t least = tower->least, greatest = tower->greatest;
    for (size_t i = 0; i < count; i++) least = MIN(least, numbers[i]), greatest = MAX(greatest, numbers[i]);
    tower->least = least, tower->greatest = greatest;
}

/* Seeded by its numbers, so that towers that will be merged do not toss the same coins. */
static Status build_tower(Arena *arena, Arena *scratch, RankSketch *sketch) {
    Numbers exact = sketch->exact;
    Tower *tower;
    TRY(ARENA_NEW(arena, &tower));
    *tower = (Tower){.least = UINT64_MAX};
    for (size_t i = 0; i < exact.count; i++) tower->draws = hash_combine(tower->draws, exact.items[i]);
    *sketch = (RankSketch){.tower = tower};
    widen(tower, exact.items, exact.count);
    if (exact.capacity < LEVEL_NUMBERS) return place(&(Builder){arena, scratch, tower}, 0, exact.items, exact.count);
    tower->levels[0] = exact;
    return STATUS_OK;
}

Status rank_sketch_add(Arena *arena, Arena *scratch, RankSketch *sketch, const uint64_t *numbers, size_t count) {
    size_t i = 0;
    for (; !sketch->tower && i < count && sketch->exact.count < LEVEL_NUMBERS; i++)
        TRY(LIST_PUSH(arena, &sketch->exact, numbers[i]));
    if (i == count) return STATUS_OK;
    if (!sketch->tower) TRY(build_tower(arena, scratch, sketch));
    widen(sketch->tower, numbers + i, count - i);
    return place(&(Builder){arena, scratch, sketch->tower}, 0, numbers + i, count - i);
}

Status rank_sketch_add_one(Arena *arena, Arena *scratch, RankSketch *sketch, uint64_t number) {
    Tower *tower = sketch->tower;
    Numbers *level = tower ? &tower->levels[tower->floor % LEVEL_COUNT] : &sketch->exact;
    if (level->count + 1 >= level->capacity) return rank_sketch_add(arena, scratch, sketch, &number, 1);
    if (tower) widen(tower, &number, 1);
    level->items[level->count] = number;
    level->count += !tower || !tower->floor || !(draw(tower) & ((UINT64_C(1) << tower->floor) - 1));
    return STATUS_OK;
}

Status rank_sketch_merge(Arena *arena, Arena *scratch, RankSketch *target, const RankSketch *source) {
    const Tower *tower = source->tower;
    if (!tower) return rank_sketch_add(arena, scratch, target, source->exact.items, source->exact.count);
    if (!target->tower) TRY(build_tower(arena, scratch, target));
    assert(target->tower);
    widen(target->tower, (uint64_t[]){tower->least, tower->greatest}, 2);
    target->tower->draws += tower->draws;
    for (uint32_t height = tower->floor; height < tower->floor + LEVEL_COUNT; height++) {
        const Numbers *level = &tower->levels[height % LEVEL_COUNT];
        TRY(place(&(Builder){arena, scratch, target->tower}, height, level->items, level->count));
    }
    return STATUS_OK;
}

/* The form is words: whether there is a tower, and then either the exact numbers, or this and each level's numbers. */
typedef struct TowerHeader {
    uint64_t least, greatest, draws, floor;
    uint32_t counts[LEVEL_COUNT];
} TowerHeader;

static size_t measure_sketch(const AggregateKernel *kernel, const void *state) {
    (void)kernel;
    const RankSketch *sketch = state;
    size_t count = sketch->exact.count;
    if (!sketch->tower) return count ? (1 + count) * sizeof(uint64_t) : 0;
    for (size_t i = 0; i < LEVEL_COUNT; i++) count += sketch->tower->levels[i].count;
    return sizeof(TowerHeader) + (1 + count) * sizeof(uint64_t);
}

static uint8_t *write_numbers(const Numbers *numbers, uint8_t *at) {
    bytes_copy(at, numbers->items, numbers->count * sizeof(uint64_t));
    return at + numbers->count * sizeof(uint64_t);
}

static uint8_t *write_sketch(const AggregateKernel *kernel, const void *state, uint8_t *at) {
    (void)kernel;
    const RankSketch *sketch = state;
    const Tower *tower = sketch->tower;
    store_u64(at, tower != NULL);
    at += sizeof(uint64_t);
    if (!tower) return write_numbers(&sketch->exact, at);
    TowerHeader header = {tower->least, tower->greatest, tower->draws, .floor = tower->floor};
    for (size_t i = 0; i < LEVEL_COUNT; i++) header.counts[i] = tower->levels[i].count;
    memcpy(at, &header, sizeof header);
    at += sizeof header;
    for (size_t i = 0; i < LEVEL_COUNT; i++) at = write_numbers(&tower->levels[i], at);
    return at;
}

static Status absorb_sketch(const AggregateCombine *combine, Str form, void *target) {
    size_t word_count = form.len / sizeof(uint64_t);
    uint64_t *words;
    TRY(ARENA_COPY(combine->scratch, form.ptr, word_count, &words));
    if (!*words++) return rank_sketch_add(combine->arena, combine->scratch, target, words, word_count - 1);
    TowerHeader header;
    memcpy(&header, words, sizeof header);
    words += sizeof header / sizeof *words;
    Tower tower = {header.least, header.greatest, header.draws, .floor = (uint32_t)header.floor};
    for (size_t i = 0; i < LEVEL_COUNT; words += header.counts[i++])
        tower.levels[i] = (Numbers){.items = words, .count = header.counts[i]};
    return rank_sketch_merge(combine->arena, combine->scratch, target, &(RankSketch){.tower = &tower});
}

const StateCodec rank_sketch_codec = {.measure = measure_sketch, .write = write_sketch, .absorb = absorb_sketch};

Status rank_sketch_summarize(Arena *arena, const RankSketch *sketch, RankSummary *out) {
    const Tower *tower = sketch->tower;
    uint32_t *order, count = 0;
    uint64_t *numbers;
    uint8_t *heights;
    for (size_t i = 0; i < LEVEL_COUNT; i++) count += tower->levels[i].count;
    *out = (RankSummary){.count = count, .least = tower->least, .greatest = tower->greatest};
    TRY(ARENA_ARRAY(arena, count, &numbers));
    TRY(ARENA_ARRAY(arena, count, &heights));
    TRY(ARENA_ARRAY(arena, count, &out->numbers));
    TRY(ARENA_ARRAY(arena, count, &out->ends));
    for (uint32_t height = tower->floor, at = 0; height < tower->floor + LEVEL_COUNT; height++) {
        const Numbers *level = &tower->levels[height % LEVEL_COUNT];
        for (size_t i = 0; i < level->count; i++, at++) numbers[at] = level->items[i], heights[at] = (uint8_t)height;
    }
    TRY(sort_numbers(arena, numbers, count, &order));
    for (size_t i = 0; i < count; i++) {
        out->numbers[i] = numbers[order[i]];
        out->ends[i] = out->total += UINT64_C(1) << heights[order[i]];
    }
    return STATUS_OK;
}

uint64_t rank_summary_find(const RankSummary *summary, uint64_t position) {
    if (!position) return summary->least;
    if (position == summary->total - 1) return summary->greatest;
    size_t low = 0, high = summary->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (summary->ends[middle] > position)
            high = middle;
        else
            low = middle + 1;
    }
    return summary->numbers[low];
}
