#include "function/scalar/time_arithmetic.h"

#include <math.h>

#include "types/decimal.h"

static int row_sign(const Row *row) { return row_option(row) == OPERATION_SUBTRACT ? -1 : 1; }

/* Which of the two arguments has this type. */
static uint32_t position_of(const Row *row, TypeId id) { return row_type(row, 0)->id != id; }

Status date_shift_row(const Row *row) {
    uint32_t date = position_of(row, TYPE_DATE);
    Int128 days = row_date(row, date);
    if (!date_is_finite(days)) return row_give_integer(row, days);
    days += (Int128)row_sign(row) * row_bigint(row, !date);
    return date_is_finite(days) ? row_give_integer(row, days) : row_overflow(row);
}

static Status timestamp_shift_row(const Row *row) {
    uint32_t amount = position_of(row, TYPE_INTERVAL);
    Interval interval = row_interval(row, amount);
    int64_t ticks;
    if (row_sign(row) < 0 && !interval_negate(interval, &interval)) return row_overflow(row);
    if (!zone_add(zone_for_type(call_overload(row->call)->zone, row->out->type), row_bigint(row, !amount),
                  type_ticks_per_day(row->out->type), interval, &ticks))
        return row_overflow(row);
    return row_give_integer(row, ticks);
}

/* False if a value or a result is not finite. */
static bool shift_loop(const int64_t *in, size_t count, int64_t ticks, int64_t *restrict out) {
    int64_t low = -TIMESTAMP_INFINITY - MIN(ticks, 0), high = TIMESTAMP_INFINITY - MAX(ticks, 0);
    bool within = true;
    for (size_t i = 0; i < count; i++) {
        within &= (in[i] > low) & (in[i] < high);
        out[i] = (int64_t)((uint64_t)in[i] + (uint64_t)ticks);
    }
    return within;
}

/* Whether adding it adds the same number of ticks to every value. */
static bool has_fixed_length(Interval interval, const Zone *zone, const Type *type) {
    return !interval.months && (!interval.days || zone_is_fixed(zone_for_type(zone, type)));
}

Status timestamp_shift_kernel(const ScalarCall *call, Vector *out) {
    const Vector *moments = &call->args[0], *amounts = &call->args[1];
    if (amounts->type->id == TYPE_INTERVAL && amounts->kind == VECTOR_CONSTANT && moments->kind == VECTOR_FLAT) {
        Interval interval = *(const Interval *)amounts->data;
        int64_t ticks;
        if (has_fixed_length(interval, call_overload(call)->zone, out->type) &&
            timestamp_add(0, type_ticks_per_day(out->type), interval, &ticks) &&
            shift_loop(moments->data, out->count, call_overload(call)->option == OPERATION_SUBTRACT ? -ticks : ticks,
                       out->data))
            return STATUS_OK;
    }
    return for_each_row(call, timestamp_shift_row, out);
}

/* Months do not keep the order: late on 30 January and early on the 31st both move to the last day of February. */
Status shift_prepare(ScalarBinding *binding, Overload *chosen) {
    Value amount;
    TRY(binding_constant(binding, binding->args[0].type->id == binding->result->id, &amount));
    if (!amount.is_null &&
        (amount.type->id != TYPE_INTERVAL || has_fixed_length(amount.interval, binding->zone, binding->result)))
        chosen->flags |= FUNCTION_KEEPS_ORDER;
    return STATUS_OK;
}

Status time_shift_row(const Row *row) {
    uint32_t amount = position_of(row, TYPE_INTERVAL);
    int64_t shift = row_interval(row, amount).micros % MICROS_PER_DAY * row_sign(row);
    return row_give_integer(row, floor_modulo(row_bigint(row, !amount) % MICROS_PER_DAY + shift, MICROS_PER_DAY));
}

Status date_plus_time_row(const Row *row) {
    uint32_t date = position_of(row, TYPE_DATE);
    int64_t micros;
    bool fits = timestamp_from_date(row_date(row, date), MICROS_PER_DAY, &micros) &&
                timestamp_add(micros, MICROS_PER_DAY, (Interval){.micros = row_bigint(row, !date)}, &micros);
    return fits ? row_give_integer(row, micros) : row_overflow(row);
}

Status date_difference_row(const Row *row) {
    return row_give_integer(row, (int64_t)row_date(row, 0) - row_date(row, 1));
}

Status timestamp_difference_row(const Row *row) {
    int64_t end = row_bigint(row, 0), start = row_bigint(row, 1), micros;
    if (!timestamp_is_finite(end) || !timestamp_is_finite(start)) return row_fail(row, "infinite timestamp");
    const Zone *zone = zone_for_type(call_overload(row->call)->zone, row_type(row, 0));
    Interval between;
    if (zone) { /* from the earlier, so that swapping the sides only changes the sign */
        bool fits = zone_subtract(zone, MAX(end, start), MIN(end, start), &between) &&
                    (end >= start || interval_negate(between, &between));
        return fits ? row_give_interval(row, between) : row_overflow(row);
    }
    if (__builtin_sub_overflow(end, start, &micros)) return row_overflow(row);
    return row_give_interval(row, (Interval){0, (int32_t)(micros / MICROS_PER_DAY), micros % MICROS_PER_DAY});
}

static Status give_fields(const Row *row, Int128 months, Int128 days, Int128 micros) {
    Interval interval;
    return interval_make(months, days, micros, &interval) ? row_give_interval(row, interval) : row_overflow(row);
}

Status interval_sum_row(const Row *row) {
    Interval a = row_interval(row, 0), b = row_interval(row, 1);
    Int128 sign = row_sign(row);
    return give_fields(row, a.months + sign * b.months, a.days + sign * b.days, a.micros + sign * b.micros);
}

static Status give_multiple(const Row *row, Interval interval, Int128 factor) {
    return give_fields(row, interval.months * factor, interval.days * factor, interval.micros * factor);
}

Status interval_negate_row(const Row *row) { return give_multiple(row, row_interval(row, 0), -1); }

Status interval_multiply_row(const Row *row) {
    uint32_t interval = position_of(row, TYPE_INTERVAL);
    return give_multiple(row, row_interval(row, interval), row_bigint(row, !interval));
}

static double round_to_millionths(double value) { return nearbyint(value * 1e6) / 1e6; }

/* The fraction of the months spills into the days, and that of the days into the time. */
Status interval_scale_row(const Row *row) {
    uint32_t position = position_of(row, TYPE_INTERVAL);
    Interval interval = row_interval(row, position);
    double factor = row_double(row, !position);
    bool divides = row_option(row) == OPERATION_DIVIDE;
    if (divides && factor == 0) return row_fail(row, "division by zero");
    double fields[] = {interval.months, interval.days, (double)interval.micros};
    for (size_t i = 0; i < COUNT_OF(fields); i++) fields[i] = divides ? fields[i] / factor : fields[i] * factor;
    double months = trunc(fields[0]), days = trunc(fields[1]);
    double spilt_days = round_to_millionths((fields[0] - months) * DAYS_PER_MONTH);
    double seconds = round_to_millionths((fields[1] - days + spilt_days - trunc(spilt_days)) * SECONDS_PER_DAY);
    double carried_days = trunc(seconds / SECONDS_PER_DAY);
    double micros = nearbyint(fields[2] + (seconds - carried_days * SECONDS_PER_DAY) * 1e6);
    Int128 whole[3];
    if (!integer_from_double(months, &whole[0]) ||
        !integer_from_double(days + carried_days + trunc(spilt_days), &whole[1]) ||
        !integer_from_double(micros, &whole[2]))
        return row_overflow(row);
    return give_fields(row, whole[0], whole[1], whole[2]);
}
