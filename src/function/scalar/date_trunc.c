/* function/scalar/date_trunc.c: the start of the unit, or of the bucket, that holds a moment.
 *
 * A start that would lie before the earliest timestamp is -infinity, so that nothing here fails on a row. */
#include "base/cpu.h"
#include "function/scalar/dates.h"
#include "function/scalar/families.h"
#include "types/decimal.h"
#include "types/divisor.h"
#include "types/zone_names.h"

/* Buckets start from Monday 3 January 2000, or from that month if they are measured in months. */
#define DEFAULT_ORIGIN (10959 * MICROS_PER_DAY)

ALWAYS_INLINE int64_t micros_or_minus_infinity(Int128 micros) {
    return micros > -TIMESTAMP_INFINITY ? (int64_t)micros : -TIMESTAMP_INFINITY;
}

/* Within this of a bucket's start, about nine years, doubles find the bucket exactly, and several at once. The half
 * microsecond keeps every quotient clear of a whole number. False if a value is further away. */
#define NEAR_MICROS (INT64_C(1) << 48)

ALWAYS_INLINE bool near_loop(const int64_t *in, size_t count, int64_t width, int64_t start, int64_t *restrict out) {
    double real_width = (double)width, reciprocal = 1 / real_width;
    uint64_t far = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t distance = (uint64_t)in[i] - (uint64_t)start;
        far |= distance + NEAR_MICROS;
        double quotient = (small_integer_to_double((int64_t)distance) + 0.5) * reciprocal - 0.5;
        double buckets = quotient + ROUNDING_SHIFTER - ROUNDING_SHIFTER;
        out[i] = (int64_t)((uint64_t)start + (uint64_t)small_double_to_integer(buckets * real_width));
    }
    return far < 2 * NEAR_MICROS;
}

TARGET_AVX2 static bool near_avx2(const int64_t *in, size_t count, int64_t width, int64_t start, int64_t *out) {
    return near_loop(in, count, width, start, out);
}

/* `width` is at least 2, and the buckets start `phase` after its multiples, with 0 <= phase < width. */
static void fixed_width_loop(const int64_t *in, size_t count, int64_t width, int64_t phase, int64_t *restrict out) {
    if (cpu_has_avx2() && width < NEAR_MICROS && in[0] > INT64_MIN / 2 && in[0] < INT64_MAX / 2 &&
        near_avx2(in, count, width, in[0] - floor_modulo(in[0] - phase, width), out))
        return;
    Divisor divisor = divisor_of(width);
    uint64_t low = (uint64_t)-TIMESTAMP_INFINITY + (uint64_t)width, span = (uint64_t)TIMESTAMP_INFINITY - low;
    for (size_t i = 0; i < count; i++) {
        int64_t micros = in[i];
        if (LIKELY((uint64_t)micros - low < span))
            out[i] = divisor_floor(divisor, micros - phase) * width + phase;
        else
            out[i] = micros == TIMESTAMP_INFINITY
                         ? micros
                         : micros_or_minus_infinity(integer_divide((Int128)micros - phase, width, ROUND_DOWN) * width +
                                                    phase);
    }
}

static int64_t first_day_of_unit(DatePart unit, int64_t days) {
    Civil date = civil_from_days(days);
    if (unit == PART_MONTH) return days - date.day + 1;
    if (unit == PART_QUARTER) return civil_to_days((Civil){date.year, (date.month - 1) / 3 * 3 + 1, 1});
    if (unit == PART_ISO_YEAR) return iso_year_start(iso_week(days).year);
    int32_t years = date_part_length(unit).months / 12;
    assert(years > 0);
    return first_day_of_year(date.year - date.year % years);
}

static int64_t start_of_unit(DatePart unit, int64_t days) {
    return micros_or_minus_infinity((Int128)first_day_of_unit(unit, days) * MICROS_PER_DAY);
}

static void calendar_loop(DatePart unit, const int64_t *in, size_t count, int64_t *restrict out) {
    for (size_t i = 0; i < count; i++) out[i] = floor_divide(in[i], MICROS_PER_DAY);
    map_days(start_of_unit, unit, out, count);
    for (size_t i = 0; i < count; i++)
        if (UNLIKELY(!timestamp_is_finite(in[i]))) out[i] = in[i];
}

static void truncate_timestamps(DatePart unit, const int64_t *in, size_t count, int64_t *out) {
    int64_t width = (int64_t)interval_micros(date_part_length(unit));
    if (unit <= PART_MONTH || unit == PART_ISO_YEAR)
        calendar_loop(unit, in, count, out);
    else if (width == 1)
        memcpy(out, in, count * sizeof *out);
    else
        fixed_width_loop(in, count, width, DEFAULT_ORIGIN % width, out);
}

/* Minutes and less keep the instant's offset; the start of a longer unit is a time on the clock like any other. */
int64_t truncate_in_zone(const Zone *zone, DatePart unit, int64_t micros) {
    int64_t clock = zone_to_clock(zone, micros, MICROS_PER_DAY), start;
    truncate_timestamps(unit, &clock, 1, &start);
    if (unit <= PART_HOUR || unit == PART_ISO_YEAR) return zone_to_instant(zone, start, MICROS_PER_DAY);
    return timestamp_is_finite(start) ? micros_or_minus_infinity((Int128)micros - (clock - start)) : start;
}

static Status truncation_unit(Error *error, DatePart part, DatePart *out) {
    *out = date_part_unit(part);
    if (date_part_is_unit(*out) || *out == PART_ISO_YEAR) return STATUS_OK;
    return error_set(error, STATUS_VALUE, "cannot truncate to '%s', which is not a unit", date_part_name(part).ptr);
}

static Interval truncate_interval(DatePart unit, Interval interval) {
    Interval length = date_part_length(unit == PART_ISO_YEAR ? PART_YEAR : unit);
    if (length.months) return (Interval){.months = interval.months - interval.months % length.months};
    if (length.days) return (Interval){interval.months, interval.days - interval.days % length.days, 0};
    interval.micros -= interval.micros % length.micros;
    return interval;
}

static Status truncate_row(const Row *row) {
    DatePart unit;
    TRY(row_part(row, &unit));
    TRY(truncation_unit(row->call->error, unit, &unit));
    if (row_type(row, 1)->id == TYPE_INTERVAL)
        return row_give_interval(row, truncate_interval(unit, row_interval(row, 1)));
    return row_give_integer(row, truncate_in_zone(call_zone(row->call, 1), unit, row_micros(row, 1)));
}

static Status truncate_kernel(const ScalarCall *call, Vector *out) {
    DatePart unit = (DatePart)call_overload(call)->option;
    const Zone *zone = unit >= PART_SECOND && unit <= PART_MICROSECOND ? NULL : call_zone(call, 1);
    const int64_t *clocks, *instants;
    int64_t *starts = out->data;
    TRY(call_micros(call, 1, zone, &clocks));
    truncate_timestamps(unit, clocks, out->count, starts);
    if (!zone) return STATUS_OK;
    if (unit != PART_MINUTE) {
        zone_to_instants(zone, starts, out->count, MICROS_PER_DAY, starts);
        return STATUS_OK;
    }
    TRY(call_micros(call, 1, NULL, &instants));
    for (size_t i = 0; i < out->count; i++)
        if (timestamp_is_finite(starts[i]))
            starts[i] = micros_or_minus_infinity((Int128)instants[i] - (clocks[i] - starts[i]));
    return STATUS_OK;
}

static const Type *without_nanos(const Type *type) {
    return !type_has_nanos(type) ? type : type_of(type_is_zoned(type) ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP);
}

static Status prepare_truncate(ScalarBinding *binding, Overload *chosen) {
    binding->result = without_nanos(binding->result);
    TRY(date_part_prepare(binding, chosen));
    if (chosen->option == PART_VARIES) return STATUS_OK;
    DatePart unit;
    TRY(truncation_unit(binding->error, (DatePart)chosen->option, &unit));
    chosen->option = (int)unit;
    bool of_interval = binding->result->id == TYPE_INTERVAL;
    chosen->flags = SAFE;
    if (!of_interval) chosen->flags |= clock_order_flag(binding, 1, unit > PART_DAY && unit != PART_ISO_YEAR);
    if (!of_interval) chosen->kernel = truncate_kernel;
    return STATUS_OK;
}

static Int128 bucket_start(Interval width, Int128 micros, Int128 origin) {
    if (!width.months)
        return integer_divide(micros - origin, interval_micros(width), ROUND_DOWN) * interval_micros(width) + origin;
    int64_t month = civil_months(civil_from_days((int64_t)integer_divide(micros, MICROS_PER_DAY, ROUND_DOWN)));
    int64_t first = civil_months(civil_from_days((int64_t)integer_divide(origin, MICROS_PER_DAY, ROUND_DOWN)));
    return (Int128)civil_to_days(civil_from_months(month - floor_modulo(month - first, width.months))) * MICROS_PER_DAY;
}

static bool is_valid_width(Interval width) {
    return width.months ? width.months > 0 && !width.days && !width.micros : interval_micros(width) > 0;
}

static bool shift(Int128 *micros, Interval interval) {
    int64_t shifted;
    if (!fits_int64(*micros) || !timestamp_add((int64_t)*micros, MICROS_PER_DAY, interval, &shifted)) return false;
    *micros = shifted;
    return true;
}

static Status fail_width(const Row *row) {
    error_hint(row->call->error, "A width is positive, and is either months or days and time.");
    return row_fail(row, "invalid bucket width");
}

/* Days and months are those of the zone's clock. Any other width is time that passes, from the origin on that clock. */
static Status zoned_bucket_row(const Row *row) {
    Interval width = row_interval(row, 0);
    if (!is_valid_width(width)) return fail_width(row);
    const Zone *zone = call_overload(row->call)->data;
    if (!row_option(row)) TRY(zone_find(row_text(row, 2), row->call->error, &zone));
    int64_t micros = row_bigint(row, 1);
    if (!timestamp_is_finite(micros)) return row_give_integer(row, micros);
    if (width.micros) {
        int64_t origin = zone_to_instant(zone, DEFAULT_ORIGIN, MICROS_PER_DAY);
        return row_give_integer(row, micros_or_minus_infinity(bucket_start(width, micros, origin)));
    }
    Int128 start = bucket_start(width, zone_to_clock(zone, micros, MICROS_PER_DAY), DEFAULT_ORIGIN);
    return row_give_integer(row, zone_to_instant(zone, micros_or_minus_infinity(start), MICROS_PER_DAY));
}

/* The option says whether the zone is a constant, and so is the data. */
static Status prepare_zoned_bucket(ScalarBinding *binding, Overload *chosen) {
    bool is_constant;
    const Zone *zone = NULL;
    TRY(zone_prepare(binding, 2, &is_constant, &zone));
    chosen->option = is_constant;
    chosen->data = zone;
    return STATUS_OK;
}

static Status bucket_row(const Row *row) {
    Interval width = row_interval(row, 0), back;
    if (!is_valid_width(width)) return fail_width(row);
    bool has_offset = row_has(row, 2) && row_type(row, 2)->id == TYPE_INTERVAL;
    DayTime moment, origin = day_time_of(DEFAULT_ORIGIN);
    if (row_has(row, 2) && !has_offset && !row_day_time_in(NULL, row, 2, &origin)) return row_give_null(row);
    if (!row_day_time_in(NULL, row, 1, &moment)) return row_give_integer(row, row_integer(row, 1));
    Int128 micros = day_time_micros(moment);
    if (has_offset && !(interval_negate(row_interval(row, 2), &back) && shift(&micros, back))) return row_overflow(row);
    micros = bucket_start(width, micros, day_time_micros(origin));
    if (has_offset && !shift(&micros, row_interval(row, 2))) return row_overflow(row);
    if (row->out->type->id != TYPE_DATE) return row_give_integer(row, micros_or_minus_infinity(micros));
    Int128 days = integer_divide(micros, MICROS_PER_DAY, ROUND_DOWN);
    return row_give_integer(row, MAX(days, -DATE_INFINITY));
}

static Status fixed_bucket_kernel(const ScalarCall *call, Vector *out) {
    int64_t width = (int64_t)interval_micros(*(const Interval *)call->args[0].data);
    const int64_t *micros;
    TRY(call_micros(call, 1, NULL, &micros));
    fixed_width_loop(micros, out->count, width, DEFAULT_ORIGIN % width, out->data);
    return STATUS_OK;
}

static Status prepare_bucket(ScalarBinding *binding, Overload *chosen) {
    binding->result = without_nanos(binding->result);
    Value width;
    TRY(binding_constant(binding, 0, &width));
    if (binding->arg_count > 2 || width.is_null || !is_valid_width(width.interval)) return STATUS_OK;
    chosen->flags = SAFE_AND_ORDERED;
    Int128 micros = interval_micros(width.interval);
    if (binding->result->id != TYPE_DATE && !width.interval.months && micros > 1 && fits_int64(micros))
        chosen->kernel = fixed_bucket_kernel;
    return STATUS_OK;
}

static const ScalarFunction functions[] = {
    {"date_trunc", NULL, "date_trunc('unit', moment)",
     "The start of its `microsecond`, `millisecond`, `second`, `minute`, `hour`, `day`, `week`, `month`, `quarter`, "
     "`year`, `isoyear`, `decade`, `century` or `millennium`.",
     OVERLOADS({{TYPE_VARCHAR, EACH},
                EACH,
                .each = TIMESTAMP_TYPES | TYPE_BIT(TYPE_INTERVAL),
                .row = truncate_row,
                .prepare = prepare_truncate})},
    {"time_bucket", NULL, "time_bucket(width, moment[, origin, offset or zone])",
     "The start of its bucket. Without an origin, buckets count from 2000-01-03, or for months from 2000-01-01; those "
     "of a TIMESTAMPTZ do so in UTC unless a zone is named.",
     OVERLOADS({{TYPE_INTERVAL, EACH}, EACH, .each = DATED_TYPES, .row = bucket_row, .prepare = prepare_bucket},
               {{TYPE_INTERVAL, EACH, EACH}, EACH, .each = DATED_TYPES, .row = bucket_row, .prepare = prepare_bucket},
               {{TYPE_INTERVAL, EACH, TYPE_INTERVAL},
                EACH,
                .each = DATED_TYPES,
                .row = bucket_row,
                .prepare = prepare_bucket},
               {{TYPE_INTERVAL, TYPE_TIMESTAMPTZ, TYPE_VARCHAR},
                TYPE_TIMESTAMPTZ,
                .row = zoned_bucket_row,
                .prepare = prepare_zoned_bucket})},
};

const ScalarFamily date_trunc_functions = {"Truncating dates and times", functions, COUNT_OF(functions)};
