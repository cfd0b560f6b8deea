/* function/cast/time.c: casts among dates, times and timestamps. A zoned timestamp converts as its zone's clock does.
 */
#include "function/cast/family.h"
#include "function/scalar.h"
#include "types/calendar.h"
#include "types/decimal.h"

ALWAYS_INLINE int32_t date_of(int64_t ticks, int64_t ticks_per_day) {
    if (LIKELY(timestamp_is_finite(ticks))) return (int32_t)floor_divide(ticks, ticks_per_day);
    return ticks < 0 ? -DATE_INFINITY : DATE_INFINITY;
}

static bool convert_ticks(const Cast *cast, const Value *in, Value *out) {
    (void)cast;
    const Type *from = in->type, *to = out->type;
    int64_t ticks = (int64_t)in->integer;
    if (from->id == TYPE_DATE) {
        bool fits = timestamp_from_date((int32_t)ticks, type_ticks_per_day(to), &ticks);
        out->integer = ticks;
        return fits;
    }
    out->integer = ticks;
    if (!timestamp_is_finite(ticks)) return !type_is_time(to);
    if (type_has_nanos(from) < type_has_nanos(to)) out->integer *= NANOS_PER_MICRO;
    if (type_has_nanos(from) > type_has_nanos(to)) out->integer = round_thousandths(ticks);
    if (type_is_time(to) && !type_is_time(from))
        out->integer -= integer_divide(out->integer, type_ticks_per_day(to), ROUND_DOWN) * type_ticks_per_day(to);
    return fits_int64(out->integer);
}

static void to_micros_loop(const int64_t *nanos, size_t count, int64_t *restrict micros) {
    for (size_t i = 0; i < count; i++)
        micros[i] = timestamp_is_finite(nanos[i]) ? round_thousandths(nanos[i]) : nanos[i];
}

ALWAYS_INLINE void to_date_loop(const int64_t *ticks, size_t count, int64_t ticks_per_day, int32_t *restrict days) {
    for (size_t i = 0; i < count; i++) days[i] = date_of(ticks[i], ticks_per_day);
}

/* False if some day is infinite or out of range. */
static bool from_date_loop(const int32_t *days, size_t count, int64_t ticks_per_day, int64_t *restrict ticks) {
    bool overflow = false;
    for (size_t i = 0; i < count; i++) overflow |= __builtin_mul_overflow(days[i], ticks_per_day, &ticks[i]);
    return !overflow;
}

static Status convert_clock(const Cast *cast) {
    const Vector *in = cast->in;
    const Type *from = in->type, *to = cast->out->type;
    if (to->id == TYPE_DATE && type_has_nanos(from))
        to_date_loop(in->data, in->count, NANOS_PER_DAY, cast->out->data);
    else if (to->id == TYPE_DATE)
        to_date_loop(in->data, in->count, MICROS_PER_DAY, cast->out->data);
    else if (type_is_timestamp(from) && type_is_timestamp(to) && type_has_nanos(from) == type_has_nanos(to))
        cast->out->data = in->data;
    else if (type_is_timestamp(to) && type_has_nanos(from))
        to_micros_loop(in->data, in->count, cast->out->data);
    else if (from->id != TYPE_DATE || !from_date_loop(in->data, in->count, type_ticks_per_day(to), cast->out->data))
        return cast_each_value(cast, convert_ticks);
    return STATUS_OK;
}

static Status move_ticks(const Cast *cast, bool to_clock, Vector *vector) {
    int64_t *moved;
    TRY(ARENA_ARRAY(cast->arena, vector->count, &moved));
    (to_clock ? zone_to_clocks : zone_to_instants)(cast->zone, vector->data, vector->count,
                                                   type_ticks_per_day(vector->type), moved);
    vector->data = moved;
    return STATUS_OK;
}

static Status run(const Cast *cast) {
    if (!cast->zone || type_is_zoned(cast->in->type) == type_is_zoned(cast->out->type)) return convert_clock(cast);
    if (type_is_zoned(cast->out->type)) {
        TRY(convert_clock(cast));
        return move_ticks(cast, false, cast->out);
    }
    Vector clock = *cast->in;
    Cast on_clock = *cast;
    on_clock.in = &clock;
    TRY(move_ticks(cast, true, &clock));
    return convert_clock(&on_clock);
}

static bool covers(const Type *from, const Type *to) {
    if (type_is_timestamp(from)) return to->id == TYPE_DATE || type_is_time(to) || type_is_timestamp(to);
    return from->id == TYPE_DATE ? type_is_timestamp(to) : type_is_time(from) && type_is_time(to);
}

static uint32_t flags(const Type *from, const Type *to) {
    if (type_is_time(to)) return type_is_time(from) ? FUNCTION_KEEPS_ORDER : 0;
    bool finer = from->id == TYPE_DATE || type_has_nanos(from) < type_has_nanos(to);
    return FUNCTION_KEEPS_ORDER | (finer ? 0 : FUNCTION_CANNOT_FAIL);
}

const CastFamily time_casts = {covers, flags, run};
