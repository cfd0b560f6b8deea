/* function/aggregate/funnel.c: window_funnel, in Doris's form and in ClickHouse's.
 *
 * A state is a log of events: a time's rank, then as many bytes of condition bits as there are steps for. Finishing
 * sorts a group's events by time and then by their bits, and walks them once. Of the chains that have taken the same
 * steps, the one that started last can go wherever the others can, so a walk keeps just one start for each step. */
#include "function/aggregate/log.h"
#include "types/calendar.h"

typedef enum Rule {
    /* A row takes one step of a chain. Otherwise rows of one time may take any steps that they meet. */
    ONE_STEP_A_ROW = 1,
    REPEAT_ENDS_CHAIN = 2,
    OTHER_ROW_ENDS_CHAIN = 4,
    TIMES_INCREASE = 8,
    REPEAT_ENDS_SEARCH = 16,
    DISORDER_ENDS_SEARCH = 32,
} Rule;

typedef struct Mode {
    const char *name;
    bool is_parameter; /* ClickHouse's */
    uint32_t rules;
} Mode;

static const Mode modes[] = {
    {"default", false, ONE_STEP_A_ROW},
    {"deduplication", false, ONE_STEP_A_ROW | REPEAT_ENDS_CHAIN},
    {"fixed", false, ONE_STEP_A_ROW | OTHER_ROW_ENDS_CHAIN},
    {"increase", false, TIMES_INCREASE},
    {"strict_deduplication", true, REPEAT_ENDS_SEARCH},
    {"strict_order", true, DISORDER_ENDS_SEARCH},
    {"strict_increase", true, TIMES_INCREASE},
    {"strict_once", true, ONE_STEP_A_ROW},
};

typedef struct Funnel {
    uint64_t window; /* in the units of the time's type */
    uint32_t rules;
    uint32_t step_count;
} Funnel;

static size_t mask_bytes(const Funnel *funnel) { return (funnel->step_count + 7) / 8; }

static Status funnel_update(const AggregateUpdate *update) {
    const Funnel *funnel = update->kernel->data;
    const uint64_t *masks = update->args[1].data;
    AggregateUpdate dense;
    TRY(update_without_nulls(update, &dense));
    if (!(funnel->rules & (OTHER_ROW_ENDS_CHAIN | DISORDER_ENDS_SEARCH))) {
        uint8_t *matters;
        TRY(ARENA_ARRAY(dense.scratch, dense.pair_count, &matters));
        for (size_t i = 0; i < dense.pair_count; i++) matters[i] = masks[pair_row(&dense, i)] != 0;
        TRY(aggregate_update_narrow(&dense, matters));
    }
    uint64_t *times;
    TRY(update_ranks(&dense, &times));
    for (size_t i = 0, width = mask_bytes(funnel); i < dense.pair_count; i++) {
        uint64_t mask = masks[pair_row(&dense, i)];
        uint8_t *record;
        log_prefetch(&dense, i);
        TRY(log_append(dense.arena, pair_state(&dense, i), sizeof *times + width, &record));
        store_u64(record, times[i]);
        for (size_t j = 0; j < width; j++) record[sizeof *times + j] = (uint8_t)(mask >> 8 * j);
    }
    return STATUS_OK;
}

/* One group's events are rows order[0] to order[count - 1] of the columns. */
typedef struct Events {
    const uint64_t *times, *masks;
    const uint32_t *order;
    uint32_t count;
    const Budget *budget;
} Events;

/* A walk then stops short, and whoever asked for it fails. */
ALWAYS_INLINE bool is_out_of_time(const Events *events, size_t at) {
    return pace_item(events->budget, at) != STATUS_OK;
}

/* Bit s of `open` says that a chain has taken step s, counting from 0, and may go on. */
static uint32_t walk_rows(const Funnel *funnel, const Events *events) {
    uint64_t starts[AGGREGATE_MAX_CONDITIONS], open = 0, reached = 0;
    for (size_t i = 0; i < events->count && !(reached >> (funnel->step_count - 1)) && !is_out_of_time(events, i); i++) {
        uint64_t time = events->times[events->order[i]], mask = events->masks[events->order[i]], taken = mask & 1;
        for (uint64_t steps = open << 1 & mask; steps;) { /* from the last, so that the row is used once */
            uint32_t step = bit_width(steps) - 1;
            steps ^= UINT64_C(1) << step;
            if (time - starts[step - 1] > funnel->window) continue;
            starts[step] = starts[step - 1];
            taken |= UINT64_C(1) << step;
        }
        if (mask & 1) starts[0] = time;
        if (funnel->rules & OTHER_ROW_ENDS_CHAIN) open = 0;
        if (funnel->rules & REPEAT_ENDS_CHAIN) open &= ~(mask >> 1) & (mask - 1) & ~mask; /* short of the row's steps */
        open |= taken;
        reached |= taken;
    }
    return bit_width(reached);
}

/* The rows of one time, taken together. */
typedef struct Moment {
    uint64_t time;
    uint64_t met, met_twice;
    bool has_other_row;
} Moment;

static Moment next_moment(const Events *events, size_t *at) {
    Moment moment = {.time = events->times[events->order[*at]]};
    for (; *at < events->count && events->times[events->order[*at]] == moment.time; ++*at) {
        uint64_t mask = events->masks[events->order[*at]];
        moment.met_twice |= moment.met & mask;
        moment.met |= mask;
        moment.has_other_row |= !mask;
        if (is_out_of_time(events, *at)) *at = events->count - 1;
    }
    return moment;
}

static uint32_t walk_moments(const Funnel *funnel, const Events *events) {
    uint64_t starts[AGGREGATE_MAX_CONDITIONS];
    uint32_t level = 0, rules = funnel->rules;
    for (size_t at = 0; at < events->count && level < funnel->step_count;) {
        Moment moment = next_moment(events, &at);
        if (rules & DISORDER_ENDS_SEARCH && level && moment.has_other_row) return level;
        uint32_t earlier_level = level;
        uint64_t earlier_start = 0; /* of the last step that was looked at, before this moment */
        for (uint64_t steps = moment.met; steps; steps &= steps - 1) {
            uint32_t step = (uint32_t)__builtin_ctzll(steps);
            if (rules & REPEAT_ENDS_SEARCH && step && step < level) return level;
            if (rules & DISORDER_ENDS_SEARCH && level && step > level) return level;
            if (step > (rules & TIMES_INCREASE ? earlier_level : level)) continue;
            uint64_t start = step ? starts[step - 1] : moment.time;
            if (rules & TIMES_INCREASE && step && moment.met >> (step - 1) & 1) start = earlier_start;
            if (step < level) earlier_start = starts[step];
            if (moment.time - start > funnel->window) continue;
            starts[step] = start;
            level = MAX(level, step + 1);
            if (rules & REPEAT_ENDS_SEARCH && step && moment.met_twice >> step & 1) return level;
        }
    }
    return level;
}

/* `*out` gets the steps that any of the events meets. */
static Status read_events(const Log *log, size_t width, Pacer *pacer, uint64_t *times, uint64_t *masks, uint64_t *out) {
    uint64_t met = 0;
    for (const LogPiece *piece = NULL; (piece = log_next(log, piece));) {
        TRY(pace(pacer, log_piece_bytes(log, piece)));
        for (const uint8_t *at = piece->bytes, *end = at + log_piece_bytes(log, piece); at < end;) {
            uint64_t mask = 0;
            *times++ = load_u64(at);
            at += sizeof *times;
            for (size_t j = 0; j < width; j++) mask |= (uint64_t)*at++ << 8 * j;
            met |= *masks++ = mask;
        }
    }
    *out = met;
    return STATUS_OK;
}

static Status find_level(Arena *scratch, Pacer *pacer, const Funnel *funnel, const Log *log, uint32_t *out) {
    static const RowOrder ascending[2] = {0};
    uint32_t *order, count = (uint32_t)log->record_count;
    Vector columns[2];
    for (size_t i = 0; i < COUNT_OF(columns); i++) TRY(vector_new(scratch, type_of(TYPE_UBIGINT), count, &columns[i]));
    uint64_t met;
    TRY(read_events(log, mask_bytes(funnel), pacer, columns[0].data, columns[1].data, &met));
    *out = met & 1;
    if ((met & 3) != 3) return STATUS_OK; /* Many users stop at the first step, and need no sort. */
    bool by_row = funnel->rules & ONE_STEP_A_ROW;
    TRY(rows_sort(scratch, &(SortKeys){columns, ascending, 1 + by_row}, &(ListEntry){0, count}, 1, &order));
    Events events = {columns[0].data, columns[1].data, order, count, pacer->budget};
    *out = by_row ? walk_rows(funnel, &events) : walk_moments(funnel, &events);
    return count < PACE_ITEMS ? STATUS_OK : budget_check_time(pacer->budget);
}

static Status funnel_finish(const AggregateFinish *finish, Vector *out) {
    Arena *scratch;
    Pacer pacer = {finish->arena->budget, 0};
    TRY(arena_new_child(finish->arena, &scratch));
    for (size_t i = 0; i < out->count; i++) {
        const Log *log = state_at(finish->states, i);
        if (i + PREFETCH_PAIRS < out->count)
            __builtin_prefetch(((const Log *)state_at(finish->states, i + PREFETCH_PAIRS))->last);
        if (log->record_count >= UINT32_MAX) return aggregate_fail_too_large(finish->error);
        uint32_t level = 0;
        arena_reset(scratch);
        if (log->record_count) TRY(find_level(scratch, &pacer, finish->kernel->data, log, &level));
        ((int32_t *)out->data)[i] = (int32_t)level;
    }
    arena_destroy(scratch);
    return STATUS_OK;
}

static Status take_mode(AggregateBinding *binding, uint32_t arg, Funnel *funnel) {
    bool is_parameter = binding->parameter_count;
    Value name;
    if (!binding->args[arg].constant) error_hint(binding->error, "Call it as %s.", binding->function->usage);
    TRY(aggregate_take_constant(binding, arg, "mode", type_of(TYPE_VARCHAR), &name));
    for (const Mode *mode = modes; !name.is_null && mode < modes + COUNT_OF(modes); mode++) {
        if (mode->is_parameter != is_parameter || !str_equal_nocase(name.bytes, str_from_c(mode->name))) continue;
        funnel->rules |= mode->rules;
        return STATUS_OK;
    }
    return error_set(binding->error, STATUS_BIND, "the mode of %s must be %s",
                     is_parameter ? "windowFunnel(window, mode)(...)" : "window_funnel",
                     is_parameter ? "'strict_deduplication', 'strict_order', 'strict_increase' or 'strict_once'"
                                  : "'default', 'deduplication', 'fixed' or 'increase'");
}

/* Doris takes a date for its midnight, and ClickHouse counts days. */
static Status take_time(AggregateBinding *binding, Argument *time) {
    TypeId id = time->type->id;
    if (id == TYPE_NULL || id == TYPE_VARCHAR || (id == TYPE_DATE && !binding->parameter_count))
        time->type = type_of(TYPE_TIMESTAMP);
    if (id == TYPE_HUGEINT) time->type = type_of(TYPE_BIGINT);
    if (type_is_timestamp(time->type) || type_is_integer(time->type) || id == TYPE_DATE) return STATUS_OK;
    return error_set(binding->error, STATUS_BIND, "the time of %s must be a timestamp, a date or an integer, not %s",
                     binding->function->name, type_name(binding->arena, time->type));
}

static Status take_window(AggregateBinding *binding, const Type *time, Funnel *funnel) {
    const Type *given = binding->args[0].type;
    bool is_interval = given->id == TYPE_INTERVAL && !type_is_integer(time);
    if (!is_interval && !type_is_integer(given))
        return error_set(binding->error, STATUS_BIND, "the window of %s must be an integer%s, not %s",
                         binding->function->name, type_is_integer(time) ? "" : " or an interval",
                         type_name(binding->arena, given));
    Value window;
    TRY(aggregate_take_constant(binding, 0, "window", given, &window));
    Int128 length = window.is_null ? -1 : is_interval ? interval_micros(window.interval) : window.integer;
    if (length < 0 || (is_interval && window.interval.months))
        return error_set(binding->error, STATUS_BIND, "the window of %s must be a fixed length of 0 or more",
                         binding->function->name);
    length = MIN(length, (Int128)UINT64_MAX);
    if (type_is_timestamp(time))
        length *= (is_interval ? 1 : MICROS_PER_SECOND) * (type_has_nanos(time) ? NANOS_PER_MICRO : 1);
    else if (is_interval)
        length /= MICROS_PER_DAY;
    funnel->window = (uint64_t)MIN(length, (Int128)UINT64_MAX);
    return STATUS_OK;
}

/* In both forms the window comes first, and then the modes, the time and the conditions. */
static Status bind_funnel(AggregateBinding *binding) {
    static const AggregateOps ops = {.update = funnel_update, .combine = log_combine, .finish = funnel_finish};
    uint32_t time = binding->parameter_count ? binding->parameter_count : 2;
    if (binding->arg_count < time + 2) return aggregate_fail_usage(binding);
    Funnel funnel = {.step_count = binding->arg_count - time - 1};
    for (uint32_t i = 1; i < time; i++) TRY(take_mode(binding, i, &funnel));
    if (funnel.rules & TIMES_INCREASE) funnel.rules &= ~(uint32_t)ONE_STEP_A_ROW; /* which follows from it */
    if (funnel.rules & ONE_STEP_A_ROW && funnel.rules & (REPEAT_ENDS_SEARCH | DISORDER_ENDS_SEARCH))
        return error_set(binding->error, STATUS_UNSUPPORTED,
                         "'strict_once' cannot be combined with 'strict_order' or 'strict_deduplication'");
    TRY(take_time(binding, &binding->args[time]));
    TRY(take_window(binding, binding->args[time].type, &funnel));
    TRY(aggregate_take_conditions(binding, time + 1));
    binding->kernel = (AggregateKernel){.ops = &ops,
                                        .codec = &log_codec,
                                        .result = type_of(TYPE_INTEGER),
                                        .state_bytes = sizeof(Log),
                                        .grows_with_rows = true};
    return aggregate_keep_data(binding, &funnel, sizeof funnel);
}

const AggregateFunction funnel_functions[] = {
    {"window_funnel", NULL,
     "window_funnel(window, mode, time, condition, ...), windowFunnel(window[, mode, ...])(time, condition, ...)",
     "How many of the conditions were met in order, within the window. See [funnels](funnels.md).", 1, UINT32_MAX,
     .bind = bind_funnel},
    {0},
};
