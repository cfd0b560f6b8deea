/* exec/aggregate/masks.c: all of a table's counts are taken in one pass over the masks. With few groups, sixteen bits
 * at a time are added to as many narrow counters; with many, each set bit goes to its state. Other calls see the rows
 * that have their bit. */
#include "exec/aggregate/masks.h"

#include "base/cpu.h"
#include "vector/selection.h"

static Status or_words(const AggregateUpdate *update) {
    const uint64_t *words = update->args->data;
    const uint32_t *groups = update->groups;
    States states = update->states;
    assert(!update->rows);
    for (size_t i = 0, count = update->pair_count; i < count; i++)
        *(uint64_t *)(states.base + (groups ? groups[i] : 0) * states.stride) |= words[i];
    return STATUS_OK;
}

static Status or_states(const AggregateCombine *combine) {
    States states = combine->states;
    for (size_t i = 0; i < combine->pair_count; i++)
        *(uint64_t *)(states.base + combine->groups[i] * states.stride) |=
            load_u64(combine->sources[i] + combine->source_offset);
    return STATUS_OK;
}

static Status give_words(const AggregateFinish *finish, Vector *out) {
    uint64_t *words = out->data;
    States states = finish->states;
    for (size_t i = 0, count = out->count; i < count; i++) words[i] = load_u64(states.base + i * states.stride);
    return STATUS_OK;
}

AggregateKernel mask_word_kernel(void) {
    static const AggregateOps ops = {.update = or_words, .combine = or_states, .finish = give_words};
    const Type *word = type_of(TYPE_UBIGINT);
    return (AggregateKernel){.ops = &ops, .argument = word, .result = word, .state_bytes = sizeof(uint64_t)};
}

Status masks_select(Arena *scratch, const Vector *words, uint32_t word_count, uint32_t count, uint32_t *rows,
                    uint32_t *kept_count) {
    uint8_t *restrict any;
    TRY(ARENA_ZEROS(scratch, count, &any));
    for (const Vector *word = words; word < words + word_count; word++) {
        const uint64_t *bits = word->data;
        for (size_t i = 0; i < count; i++) any[i] |= ((uint32_t)bits[i] | (uint32_t)(bits[i] >> 32)) != 0;
    }
    *kept_count = selection_from_mask(any, count, rows);
    return STATUS_OK;
}

/* One word's counts. */
typedef struct Counting {
    const uint64_t *words;
    uint64_t counted;       /* the bits that have a count, */
    size_t offsets[64];     /* and where it lies in the states */
    const uint32_t *groups; /* or NULL, when all are in group 0 */
    uint32_t row_count, group_count;
    States states;
} Counting;

static void count_each_bit(const Counting *counting) {
    for (size_t i = 0; i < counting->row_count; i++) {
        uint8_t *state = counting->states.base + (counting->groups ? counting->groups[i] : 0) * counting->states.stride;
        for (uint64_t bits = counting->words[i] & counting->counted; bits; bits &= bits - 1)
            ++*(int64_t *)(state + counting->offsets[__builtin_ctzll(bits)]);
    }
}

typedef uint16_t Lanes __attribute__((vector_size(32), aligned(16)));
#define LANE_COUNT 16
static_assert(BATCH_MAX_ROWS <= UINT16_MAX, "a lane counts the rows of a batch");

ALWAYS_INLINE void add_to_lanes(size_t width, const Counting *counting, Lanes *restrict counters) {
    const Lanes bits = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    const uint16_t *quarters = (const uint16_t *)counting->words;
    const uint32_t *groups = counting->groups;
    for (size_t i = 0, count = counting->row_count; i < count; i++) {
        Lanes *own = counters + (groups ? groups[i] : 0) * width;
        for (size_t j = 0; j < width; j++) own[j] -= (Lanes)((bits & quarters[4 * i + j]) == bits);
    }
}

ALWAYS_INLINE void add_by_width(size_t width, const Counting *counting, Lanes *counters) {
    switch (width) {
    case 1: add_to_lanes(1, counting, counters); break;
    case 2: add_to_lanes(2, counting, counters); break;
    case 3: add_to_lanes(3, counting, counters); break;
    default: add_to_lanes(4, counting, counters); break;
    }
}
static void add_portable(size_t width, const Counting *counting, Lanes *counters) {
    add_by_width(width, counting, counters);
}
TARGET_AVX2 static void add_avx2(size_t width, const Counting *counting, Lanes *counters) {
    add_by_width(width, counting, counters);
}

static Status count_bits(Arena *scratch, const Counting *counting) {
    size_t width = (bit_width(counting->counted) + LANE_COUNT - 1) / LANE_COUNT;
    if ((size_t)counting->group_count * width * LANE_COUNT > 4 * (size_t)counting->row_count) {
        count_each_bit(counting);
        return STATUS_OK;
    }
    Lanes *counters;
    TRY(ARENA_ZEROS(scratch, counting->group_count * width, &counters));
    (cpu_has_avx2() ? add_avx2 : add_portable)(width, counting, counters);
    for (size_t group = 0; group < counting->group_count; group++) {
        uint8_t *state = counting->states.base + group * counting->states.stride;
        const uint16_t *totals = (const uint16_t *)(counters + group * width);
        for (uint64_t bits = counting->counted; bits; bits &= bits - 1)
            *(int64_t *)(state + counting->offsets[__builtin_ctzll(bits)]) += totals[__builtin_ctzll(bits)];
    }
    return STATUS_OK;
}

/* A count leaves out the rows in which any value is NULL. */
static Status clear_null_rows(Arena *scratch, const GroupedRows *rows, uint32_t value_count, Counting *counting) {
    const uint8_t *valid = NULL;
    for (uint32_t i = 0; i < value_count; i++) {
        const uint8_t *own;
        TRY(vector_validity(scratch, &rows->inputs[i], &own));
        TRY(mask_and(scratch, valid, own, rows->count, &valid));
    }
    if (!valid) return STATUS_OK;
    uint64_t *words;
    TRY(ARENA_ARRAY(scratch, rows->count, &words));
    for (size_t i = 0; i < rows->count; i++) words[i] = counting->words[i] & -(uint64_t)valid[i];
    counting->words = words;
    return STATUS_OK;
}

static Status feed_call(const GroupingCall *call, const Workspace *workspace, const GroupedRows *rows) {
    GroupedRows own = *rows;
    if (call->bit != NO_BIT) {
        const uint64_t *words = rows->inputs[call->arg_count + call->bit / 64].data;
        uint8_t *restrict has_bit;
        TRY(ARENA_ARRAY(workspace->scratch, rows->count, &has_bit));
        for (size_t i = 0, shift = call->bit % 64; i < rows->count; i++) has_bit[i] = words[i] >> shift & 1;
        own.wanted = has_bit;
    }
    return grouping_call_update(call, workspace, &own, group_table_states(&workspace->table, 0, 0));
}

Status masks_feed(const Grouping *grouping, const Workspace *workspace, const GroupedRows *rows) {
    const Feed *feed = &grouping->feeds[rows->feed];
    Arena *scratch = workspace->scratch;
    Counting *countings;
    TRY(ARENA_ARRAY(scratch, feed->word_count, &countings));
    for (uint32_t word = 0; word < feed->word_count; word++) countings[word].counted = 0;
    for (uint32_t i = 0; i < feed->calls.count; i++) {
        const GroupingCall *call = &grouping->calls.items[feed->calls.items[i]];
        Counting *counting = call->bit == NO_BIT || !call->kernel.state_is_count ? NULL : &countings[call->bit / 64];
        if (counting && !(counting->counted >> call->bit % 64 & 1)) {
            counting->counted |= UINT64_C(1) << call->bit % 64;
            counting->offsets[call->bit % 64] = call->state_offset;
            continue;
        }
        ArenaMark mark = arena_mark(scratch);
        TRY(feed_call(call, workspace, rows));
        arena_rewind(scratch, mark);
    }
    for (uint32_t word = 0; word < feed->word_count; word++) {
        Counting *counting = &countings[word];
        if (!counting->counted) continue;
        counting->words = rows->inputs[feed->value_count + word].data;
        counting->groups = rows->groups;
        counting->row_count = rows->count;
        counting->group_count = rows->groups ? workspace->table.count : 1;
        counting->states = group_table_states(&workspace->table, rows->groups ? 0 : rows->only_group, 0);
        TRY(clear_null_rows(scratch, rows, feed->value_count, counting));
        TRY(count_bits(scratch, counting));
    }
    return STATUS_OK;
}
