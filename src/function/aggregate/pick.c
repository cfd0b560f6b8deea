/* function/aggregate/pick.c: the aggregates that keep the value of one row, chosen by other columns or by arrival:
 * arg_min, arg_max, first and last.
 *
 * An update first finds each group's best pair by rank, and only then encodes that row, so sorted input, where every
 * row beats the one before, costs one encoding a batch. */
#include "base/limits.h"
#include "function/aggregate/family.h"
#include "vector/row_codec.h"

/* The first argument is the value, and the rest are the keys. The first row in their order is kept. */
typedef struct Pick {
    const Type **types;
    uint32_t key_count;
    RowOrder *orders;
    bool skips_null_values, skips_null_keys;
    bool later_wins; /* among rows that tie */
} Pick;

/* The row encoding of the value, and then of the keys unless the rank says it all. */
typedef struct Kept {
    uint64_t rank;
    uint32_t size;     /* 0 until there is a row */
    uint32_t capacity; /* 0 while the bytes are inline */
    uint32_t pending;  /* during an update, 1 + the pair that is to replace the bytes */
    union {
        uint8_t inline_bytes[16];
        uint8_t *bytes;
    };
} Kept;

static const uint8_t *kept_bytes(const Kept *kept) { return kept->capacity ? kept->bytes : kept->inline_bytes; }

static Status make_room(Arena *arena, Kept *kept, size_t size, uint8_t **out) {
    if (size > MAX(kept->capacity, sizeof kept->inline_bytes)) {
        kept->capacity = (uint32_t)round_up(MAX(size, MIN((size_t)kept->capacity * 2, LIMIT_VALUE_BYTES)), 16);
        TRY(ARENA_BYTES(arena, kept->capacity, &kept->bytes));
    }
    kept->size = (uint32_t)size;
    *out = (uint8_t *)kept_bytes(kept);
    return STATUS_OK;
}

static bool needs_keys(const Pick *pick, uint64_t rank) {
    return pick->key_count > 1 || (pick->key_count && !rank_decides(pick->types[1], pick->orders[0], rank));
}

static Status encode_row(const AggregateUpdate *update, Arena *arena, uint32_t row, Kept *kept) {
    const Pick *pick = update->kernel->data;
    uint32_t column_count = 1 + (needs_keys(pick, kept->rank) ? pick->key_count : 0);
    size_t size = 0;
    uint8_t *at;
    for (uint32_t i = 0; i < column_count; i++) size += row_measure_one(&update->args[i], row);
    if (size > LIMIT_VALUE_BYTES) return aggregate_fail_too_large(update->error);
    TRY(make_room(arena, kept, size, &at));
    for (uint32_t i = 0; i < column_count; i++) at = row_encode_one(&update->args[i], row, ROW_EXACT, at);
    return STATUS_OK;
}

/* For two rows of one rank. */
static Status beats(const Pick *pick, Arena *scratch, const Kept *offered, const Kept *kept, bool *out) {
    *out = pick->later_wins;
    if (!needs_keys(pick, kept->rank)) return STATUS_OK;
    const uint8_t *left = kept_bytes(offered), *right = kept_bytes(kept);
    ArenaMark mark = arena_mark(scratch);
    for (uint32_t i = 0; i <= pick->key_count; i++) {
        Value a, b;
        TRY(row_decode_one(scratch, pick->types[i], &left, &a));
        TRY(row_decode_one(scratch, pick->types[i], &right, &b));
        int order = i ? value_compare(&a, &b) : 0;
        if (!order) continue;
        *out =
            (order < 0) != (a.is_null || b.is_null ? pick->orders[i - 1].nulls_first : pick->orders[i - 1].descending);
        break;
    }
    arena_rewind(scratch, mark);
    return STATUS_OK;
}

static Status pair_beats(const AggregateUpdate *update, size_t pair, const Kept *kept, bool *out) {
    const Pick *pick = update->kernel->data;
    uint32_t row = pair_row(update, pair);
    if (kept->pending) {
        SortKeys keys = {update->args + 1, pick->orders, pick->key_count};
        *out = rows_compare(&keys, row, pair_row(update, kept->pending - 1)) < pick->later_wins;
        return STATUS_OK;
    }
    ArenaMark mark = arena_mark(update->scratch);
    Kept offered = {.rank = kept->rank};
    TRY(encode_row(update, update->scratch, row, &offered));
    TRY(beats(pick, update->scratch, &offered, kept, out));
    arena_rewind(update->scratch, mark);
    return STATUS_OK;
}

static Status pick_update(const AggregateUpdate *update) {
    const Pick *pick = update->kernel->data;
    AggregateUpdate dense = *update;
    if (pick->skips_null_values) TRY(update_skip_nulls(&dense, 0));
    if (pick->skips_null_keys) TRY(update_skip_any_nulls(&dense, 1));
    uint64_t *ranks;
    Kept **changed;
    size_t changed_count = 0;
    TRY(ARENA_ZEROS(dense.scratch, dense.pair_count, &ranks));
    TRY(ARENA_ARRAY(dense.scratch, dense.pair_count, &changed));
    if (pick->key_count) ranks_of_rows(&dense.args[1], pick->orders[0], dense.rows, dense.pair_count, ranks);
    for (size_t i = 0; i < dense.pair_count; i++) {
        Kept *kept = pair_state(&dense, i);
        if ((kept->size | kept->pending) && ranks[i] >= kept->rank) {
            if (ranks[i] > kept->rank) continue;
            bool wins = pick->later_wins;
            if (needs_keys(pick, ranks[i])) TRY(pair_beats(&dense, i, kept, &wins));
            if (!wins) continue;
        }
        if (!kept->pending) changed[changed_count++] = kept;
        kept->rank = ranks[i];
        kept->pending = (uint32_t)i + 1;
    }
    for (size_t i = 0; i < changed_count; i++) {
        if (i + PREFETCH_PAIRS < changed_count) __builtin_prefetch(kept_bytes(changed[i + PREFETCH_PAIRS]), 1);
        TRY(encode_row(&dense, dense.arena, pair_row(&dense, changed[i]->pending - 1), changed[i]));
        changed[i]->pending = 0;
    }
    return STATUS_OK;
}

ALWAYS_INLINE Status offer_kept(const AggregateCombine *combine, const Kept *source, Kept *target) {
    bool wins = !target->size || source->rank < target->rank;
    if (!wins && source->rank == target->rank)
        TRY(beats(combine->kernel->data, combine->scratch, source, target, &wins));
    if (!wins) return STATUS_OK;
    uint8_t *room;
    TRY(make_room(combine->arena, target, source->size, &room));
    bytes_copy(room, kept_bytes(source), source->size);
    target->rank = source->rank;
    return STATUS_OK;
}

static Status pick_combine(const AggregateCombine *combine) {
    for (size_t i = 0; i < combine->pair_count; i++) {
        if (i + PREFETCH_PAIRS < combine->pair_count)
            __builtin_prefetch(kept_bytes(combine_source(combine, i + PREFETCH_PAIRS)));
        const Kept *source = combine_source(combine, i);
        if (source->size) TRY(offer_kept(combine, source, combine_target(combine, i)));
    }
    return STATUS_OK;
}

/* The form is the rank, and then the bytes. */
static size_t measure_kept(const AggregateKernel *kernel, const void *state) {
    (void)kernel;
    const Kept *kept = state;
    return kept->size ? sizeof kept->rank + kept->size : 0;
}

static uint8_t *write_kept(const AggregateKernel *kernel, const void *state, uint8_t *at) {
    (void)kernel;
    const Kept *kept = state;
    store_u64(at, kept->rank);
    bytes_copy(at + sizeof kept->rank, kept_bytes(kept), kept->size);
    return at + sizeof kept->rank + kept->size;
}

static Status absorb_kept(const AggregateCombine *combine, Str form, void *target) {
    uint32_t size = (uint32_t)(form.len - sizeof(uint64_t));
    Kept source = {load_u64(form.ptr), size, .capacity = size, .bytes = (uint8_t *)form.ptr + sizeof(uint64_t)};
    return offer_kept(combine, &source, target);
}

static Status pick_finish(const AggregateFinish *finish, Vector *out) {
    static const uint8_t encoded_null[1] = {0};
    const uint8_t **cursors;
    TRY(ARENA_ARRAY(finish->arena, out->count, &cursors));
    bool borrows = out->type->physical == PHYSICAL_STRING || type_is_nested(out->type);
    for (size_t i = 0; i < out->count; i++) {
        const Kept *kept = state_at(finish->states, i);
        cursors[i] = kept->size ? kept_bytes(kept) : encoded_null;
        if (borrows && kept->size && !kept->capacity) /* A state may move. */
            TRY(ARENA_COPY(finish->arena, kept->inline_bytes, kept->size, &cursors[i]));
    }
    return row_decode(finish->arena, out->type, cursors, out->count, out);
}

enum { GREATEST = 1, KEEPS_NULL_VALUES = 2, KEEPS_NULL_KEYS = 4, LAST = 8 };

/* The keys are any second argument, then those of the ORDER BY. The last row of an order is the first of its reverse.
 */
static Status bind_pick(AggregateBinding *binding, int option) {
    static const AggregateOps ops = {.update = pick_update, .combine = pick_combine, .finish = pick_finish};
    static const StateCodec codec = {.measure = measure_kept, .write = write_kept, .absorb = absorb_kept};
    Pick *pick;
    uint32_t column_count;
    TRY(ARENA_NEW(binding->arena, &pick));
    TRY(aggregate_passed_types(binding, &pick->types, &column_count));
    pick->key_count = column_count - 1;
    TRY(ARENA_ARRAY(binding->arena, pick->key_count, &pick->orders));
    uint32_t own_keys = pick->key_count - binding->order_count;
    bool is_last = option & LAST;
    if (own_keys) pick->orders[0] = (RowOrder){.descending = option & GREATEST};
    for (uint32_t i = 0; i < binding->order_count; i++)
        pick->orders[own_keys + i] =
            (RowOrder){binding->order[i].descending != is_last, binding->order[i].nulls_first != is_last};
    pick->skips_null_values = !(option & KEEPS_NULL_VALUES);
    pick->skips_null_keys = own_keys && !(option & KEEPS_NULL_KEYS);
    pick->later_wins = is_last;
    binding->kernel = (AggregateKernel){.ops = &ops,
                                        .codec = &codec,
                                        .data = pick,
                                        .result = binding->args[0].type,
                                        .state_bytes = sizeof(Kept),
                                        .ignores_duplicates = !is_last,
                                        .keeps_nulls = !pick->skips_null_values,
                                        .depends_on_order = !pick->key_count,
                                        .takes_order = true};
    return STATUS_OK;
}

static Status bind_arg_extreme(AggregateBinding *binding) {
    int option = binding->function->option;
    if (binding->arg_count < 3) return bind_pick(binding, option);
    return aggregate_bind_top(binding, option & GREATEST);
}

/* Spark's second argument says whether to skip NULLs. */
static Status bind_end(AggregateBinding *binding) {
    Value skips = value_boolean(false);
    if (binding->arg_count > 1) TRY(aggregate_take_constant(binding, 1, "second argument", skips.type, &skips));
    return bind_pick(binding, binding->function->option | (!skips.is_null && skips.integer ? 0 : KEEPS_NULL_VALUES));
}

Status aggregate_bind_first_value(AggregateBinding *binding) { return bind_pick(binding, 0); }

const AggregateFunction pick_functions[] = {
    {"arg_min", "min_by", "arg_min(x, key[, n])",
     "The x of the row with the least key, or a list of the first n. Rows where either is NULL do not count.", 2, 3,
     bind_arg_extreme, .option = 0},
    {"arg_max", "max_by", "arg_max(x, key[, n])", "The same for the greatest key.", 2, 3, bind_arg_extreme,
     .option = GREATEST},
    {"arg_min_null", NULL, "arg_min_null(x, key)", "As arg_min, but x may be NULL.", 2, 2, bind_arg_extreme,
     .option = KEEPS_NULL_VALUES},
    {"arg_max_null", NULL, "arg_max_null(x, key)", "As arg_max, but x may be NULL.", 2, 2, bind_arg_extreme,
     .option = GREATEST | KEEPS_NULL_VALUES},
    {"arg_min_nulls_last", NULL, "arg_min_nulls_last(x, key)", "As arg_min_null, and a NULL key comes last.", 2, 2,
     bind_arg_extreme, .option = KEEPS_NULL_VALUES | KEEPS_NULL_KEYS},
    {"arg_max_nulls_last", NULL, "arg_max_nulls_last(x, key)", "As arg_max_null, and a NULL key comes last.", 2, 2,
     bind_arg_extreme, .option = GREATEST | KEEPS_NULL_VALUES | KEEPS_NULL_KEYS},
    {"first", "arbitrary", "first(x[, skip_nulls] [ORDER BY ...])", "The value of the first row, even if it is NULL.",
     1, 2, bind_end, .option = 0},
    {"last", NULL, "last(x[, skip_nulls] [ORDER BY ...])", "The value of the last row, even if it is NULL.", 1, 2,
     bind_end, .option = LAST},
    {0},
};
