/* function/scalar/date_format.c: writing dates and times by a format.
 *
 * A format that shows nothing finer than a day or an hour gives few texts for many rows. Each is then written once,
 * and the result is a dictionary, which grouping and comparison can use in turn. */
#include "function/scalar/date_pattern.h"
#include "function/scalar/families.h"
#include "types/divisor.h"
#include "types/time_text.h"

#define KNOWN_MAX_BITS 12

typedef struct Clock {
    int64_t days, nanos;
    Civil date;
    int32_t offset;
    Str zone_name;
} Clock;

ALWAYS_INLINE int64_t slot_value(Slot slot, const Clock *clock) {
    int64_t seconds = clock->nanos / NANOS_PER_SECOND, days = clock->days;
    switch (slot) {
    case SLOT_YEAR: return clock->date.year;
    case SLOT_SHORT_YEAR: return (int64_t)integer_magnitude(clock->date.year % 100);
    case SLOT_ISO_YEAR: return iso_week(days).year;
    case SLOT_MONTH: return clock->date.month;
    case SLOT_DAY: return clock->date.day;
    case SLOT_DAY_OF_YEAR: return days - first_day_of_year(clock->date.year) + 1;
    case SLOT_ISO_WEEK: return iso_week(days).week;
    case SLOT_SUNDAY_WEEK: return (days - first_day_of_year(clock->date.year) + 7 - iso_weekday(days) % 7) / 7;
    case SLOT_MONDAY_WEEK: return (days - first_day_of_year(clock->date.year) + 8 - iso_weekday(days)) / 7;
    case SLOT_WEEKDAY: return iso_weekday(days) % 7;
    case SLOT_ISO_WEEKDAY: return iso_weekday(days);
    case SLOT_HOUR: return seconds / 3600;
    case SLOT_HOUR_OF_12: return (seconds / 3600 + 11) % 12 + 1;
    case SLOT_HALF_DAY: return seconds / 3600 >= 12;
    case SLOT_MINUTE: return seconds / 60 % 60;
    case SLOT_SECOND: return seconds % 60;
    default: return clock->nanos % NANOS_PER_SECOND;
    }
}

static char *write_offset(const Step *step, int32_t offset, char *out) {
    if (!offset && step->writes_z) return word_format("Z", out);
    if (!step->digits) return offset_format(offset, TIME_STYLE_SQL, out);
    char *end = offset_format(offset / 60 * 60, TIME_STYLE_JSON, out);
    if (step->digits == 5) return end;
    memmove(end - 3, end - 2, 2);
    return end - 1;
}

ALWAYS_INLINE char *write_field(const Step *step, const Clock *clock, char *out) {
    const Specifier *field = step->field;
    if (field->slot == SLOT_OFFSET) return write_offset(step, clock->offset, out);
    if (field->slot == SLOT_ZONE) return str_put(clock->zone_name, out);
    int64_t value = slot_value(field->slot, clock);
    if (field->names) return str_put(specifier_name(field, value), out);
    if (field->slot == SLOT_FRACTION) value /= (int64_t)powers_of_ten[9 - step->digits];
    if (step->digits == 2 && !step->unpadded) {
        out[0] = (char)('0' + (uint32_t)value / 10);
        out[1] = (char)('0' + (uint32_t)value % 10);
        return out + 2;
    }
    return value < 0 ? integer_format(value, out)
                     : digits_format((uint64_t)value, step->unpadded ? 1 : step->digits, out);
}

static char *write_clock(const Format *format, Clock *clock, char *out) {
    clock->date = civil_from_days(clock->days);
    for (uint32_t i = 0, count = format->steps.count; i < count; i++) {
        const Step *step = &format->steps.items[i];
        out = str_put(step->literal, out);
        if (step->field) out = write_field(step, clock, out);
    }
    return out;
}

char *format_write(const Format *format, const Value *moment, const Zone *zone, char *out) {
    int64_t ticks = (int64_t)moment->integer, per_day = type_ticks_per_day(moment->type);
    if (moment->type->id == TYPE_DATE) return write_clock(format, &(Clock){.days = ticks}, out);
    Clock clock = {0};
    if (type_is_zoned(moment->type)) {
        clock.zone_name = zone_name(zone);
        clock.offset = zone_offset(zone, ticks, per_day);
        ticks = zone_to_clock(zone, ticks, per_day);
    }
    clock.days = floor_divide(ticks, per_day);
    clock.nanos = floor_modulo(ticks, per_day) * (NANOS_PER_DAY / per_day);
    return write_clock(format, &clock, out);
}

static Status give_clock(const Row *row, const Format *format, Clock *clock) {
    char *out;
    TRY(row_reserve(row, format->max_bytes, &out));
    return row_give_written(row, write_clock(format, clock, out));
}

static Status format_row(const Row *row) {
    const Formatting *formatting = call_overload(row->call)->data;
    uint32_t arg = !formatting->format_arg;
    const Type *type = row_type(row, arg);
    Format compiled;
    if (!formatting->formats) TRY(row_format(row, &compiled));
    const Zone *zone = call_zone(row->call, arg);
    DayTime moment;
    if (formatting->unit_micros) {
        int64_t micros;
        if (!timestamp_make(0, (Int128)row_bigint(row, arg) * formatting->unit_micros, MICROS_PER_DAY, &micros))
            return call_overflow(row->call, row->index, type_of(TYPE_TIMESTAMP));
        moment = day_time_of(micros);
        TRY(row_format_zone(row, &zone));
    } else if (!row_day_time_in(NULL, row, arg, &moment)) {
        return row_give_text(row, moment.days < 0 ? STR("-infinity") : STR("infinity"));
    }
    Clock clock = {.days = moment.days, .nanos = moment.micros * NANOS_PER_MICRO};
    if (type_has_nanos(type)) clock.nanos += floor_modulo(row_bigint(row, arg), NANOS_PER_MICRO);
    if (type_is_zoned(type) || formatting->unit_micros) clock.zone_name = zone_name(zone);
    if (zone) {
        clock.offset = zone_offset(zone, (int64_t)day_time_micros(moment), MICROS_PER_DAY);
        clock.nanos += clock.offset * NANOS_PER_SECOND;
        clock.days += floor_divide(clock.nanos, NANOS_PER_DAY);
        clock.nanos = floor_modulo(clock.nanos, NANOS_PER_DAY);
    }
    return give_clock(row, formatting->formats ? formatting->formats : &compiled, &clock);
}

/* The microseconds for which the text stays the same; 0 if they are too few to matter. */
static int64_t format_grain(const Format *format) {
    if (format->slots >> SLOT_FRACTION) return 0;
    if (format_has(format, SLOT_SECOND)) return MICROS_PER_SECOND;
    if (format_has(format, SLOT_MINUTE)) return MICROS_PER_MINUTE;
    return format->slots >> SLOT_HOUR ? MICROS_PER_HOUR : MICROS_PER_DAY;
}

static int64_t first_day_of_month(DatePart part, int64_t days) {
    (void)part;
    return days - civil_from_days(days).day + 1;
}

/* Each row's clock in grains since 1970. `*out` is NULL if a moment is infinite or far away. */
static Status count_grains(const ScalarCall *call, int64_t grain, int64_t **out) {
    const Formatting *formatting = call_overload(call)->data;
    uint32_t arg = !formatting->format_arg;
    const Vector *moments = &call->args[arg];
    size_t count = call->row_count;
    const int64_t limit = INT64_C(1) << 62, *micros;
    int64_t *grains;
    bool near = true;
    TRY(ARENA_ARRAY(call->arena, count, &grains));
    if (moments->type->id == TYPE_DATE || formatting->unit_micros) {
        int64_t unit = formatting->unit_micros ? formatting->unit_micros : MICROS_PER_DAY;
        for (size_t i = 0; i < count; i++) {
            int64_t number =
                formatting->unit_micros ? ((const int64_t *)moments->data)[i] : ((const int32_t *)moments->data)[i];
            near &= !__builtin_mul_overflow(number, unit, &grains[i]);
        }
        const Zone *zone = NULL;
        if (formatting->unit_micros) TRY(row_format_zone(&(Row){.call = call}, &zone));
        if (zone) zone_to_clocks(zone, grains, count, MICROS_PER_DAY, grains);
        micros = grains;
    } else {
        TRY(call_micros(call, arg, call_zone(call, arg), &micros));
    }
    Divisor divisor = divisor_of(grain);
    for (size_t i = 0; i < count; i++) {
        near &= (micros[i] > -limit) & (micros[i] < limit);
        grains[i] = divisor_floor(divisor, micros[i]);
    }
    uint32_t of_month = 1u << SLOT_YEAR | 1u << SLOT_SHORT_YEAR | 1u << SLOT_MONTH;
    if (near && !(formatting->formats->slots & ~of_month)) map_days(first_day_of_month, PART_MONTH, grains, count);
    *out = near ? grains : NULL;
    return STATUS_OK;
}

/* For a constant format, of which the option is the grain in seconds. */
static Status coarse_kernel(const ScalarCall *call, Vector *out) {
    const Format *format = ((const Formatting *)call_overload(call)->data)->formats;
    int64_t grain = call_overload(call)->option * MICROS_PER_SECOND, *grains;
    TRY(count_grains(call, grain, &grains));
    if (!grains) return row_kernel(call, out);
    /* By a grain's low bits, 1 + the last row that had it. */
    uint32_t count = out->count, mask = (1u << MIN(bit_width(count), KNOWN_MAX_BITS)) - 1, *known, *codes;
    TRY(ARENA_ZEROS(call->arena, mask + 1, &known));
    TRY(ARENA_ARRAY(call->arena, count, &codes));
    Row entry = {call, out, &(StringHeap){0}, 0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *slot = &known[grains[i] & mask];
        if (*slot && grains[*slot - 1] == grains[i]) {
            codes[i] = codes[*slot - 1];
            continue;
        }
        DayTime moment = day_time_of(grains[i] * grain);
        TRY(give_clock(&entry, format, &(Clock){.days = moment.days, .nanos = moment.micros * NANOS_PER_MICRO}));
        codes[i] = entry.index++;
        *slot = i + 1;
    }
    if (entry.index == count) return STATUS_OK;
    if (entry.index == 1) {
        out->kind = VECTOR_CONSTANT;
        return STATUS_OK;
    }
    Dictionary *texts;
    TRY(ARENA_COPY(call->arena, (&(Dictionary){dictionary_new_id(), count, *out}), 1, &texts));
    texts->values.count = entry.index;
    *out = (Vector){.type = out->type, .kind = VECTOR_DICTIONARY, .count = count, .codes = codes, .dictionary = texts};
    return STATUS_OK;
}

static Status prepare_format(ScalarBinding *binding, Overload *chosen) {
    TRY(formatting_prepare(binding, chosen));
    const Formatting *formatting = chosen->data;
    if (!formatting->formats) return STATUS_OK;
    if (!formatting->unit_micros) chosen->flags = SAFE;
    chosen->option = (int)(format_grain(formatting->formats) / MICROS_PER_SECOND);
    if (chosen->option && (binding->arg_count < 3 || binding->args[2].constant)) chosen->kernel = coarse_kernel;
    return STATUS_OK;
}

#define WRITES(...) .row = format_row, .data = &(const Formatting){__VA_ARGS__}, .prepare = prepare_format
#define FROM_COUNT(unit) WRITES(DIALECT_FOREIGN, .format_arg = 1, .unit_micros = (unit))

static const ScalarFunction functions[] = {
    {"strftime", NULL, "strftime(moment, format)",
     "The moment as text, by the [format's specifiers](types.md#date-formats).",
     OVERLOADS({{EACH, TYPE_VARCHAR}, TYPE_VARCHAR, .each = DATED_TYPES, WRITES(.format_arg = 1)},
               {{TYPE_VARCHAR, EACH}, TYPE_VARCHAR, .each = DATED_TYPES, WRITES(.format_arg = 0)})},
    {"date_format", "to_char", "date_format(moment, pattern)",
     "The same by a [pattern of Spark's or Doris's](types.md#date-formats).",
     OVERLOADS({{EACH, TYPE_VARCHAR}, TYPE_VARCHAR, .each = DATED_TYPES, WRITES(DIALECT_FOREIGN, .format_arg = 1)})},
    {"from_unixtime", NULL, "from_unixtime(seconds[, pattern])",
     "The same for that many seconds after 1970, in the connection's zone.",
     OVERLOADS({{TYPE_BIGINT}, TYPE_VARCHAR, FROM_COUNT(MICROS_PER_SECOND)},
               {{TYPE_BIGINT, TYPE_VARCHAR}, TYPE_VARCHAR, FROM_COUNT(MICROS_PER_SECOND)})},
    {"to_date_time", NULL, "toDateTime(milliseconds, pattern[, zone])",
     "The same for milliseconds, in UTC or that zone.",
     OVERLOADS({{TYPE_BIGINT, TYPE_VARCHAR}, TYPE_VARCHAR, FROM_COUNT(MICROS_PER_MILLI)},
               {{TYPE_BIGINT, TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_VARCHAR, FROM_COUNT(MICROS_PER_MILLI)})},
};

const ScalarFamily date_format_functions = {"Dates and times as text", functions, COUNT_OF(functions)};
