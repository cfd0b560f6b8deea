/* function/scalar/date_parse.c: reading dates and times by a format. */
#include "function/scalar/date_parse.h"

#include "function/scalar/families.h"
#include "types/time_text.h"

/* White space matches any run of it. */
static bool read_literal(Scanner *s, Str literal) {
    for (size_t i = 0; i < literal.len; i++) {
        if (!char_is_space(literal.ptr[i])) {
            if (!scanner_take(s, literal.ptr[i])) return false;
        } else if (!i || !char_is_space(literal.ptr[i - 1])) {
            if (!char_is_space(scanner_peek(s))) return false;
            scanner_skip_spaces(s);
        }
    }
    return true;
}

static bool read_field(Scanner *s, const Step *step, int64_t *out, const Zone **zone) {
    const Specifier *field = step->field;
    if (field->slot == SLOT_OFFSET) return scanner_take_offset(s, out);
    if (field->slot == SLOT_ZONE) return scanner_take_zone(s, zone);
    if (field->names) {
        for (*out = field->min; *out <= field->max; ++*out)
            if (scanner_take_text(s, specifier_name(field, *out))) return true;
        return false;
    }
    uint32_t digits = scanner_take_digits(s, step->digits, out);
    if (!digits || *out < field->min || *out > field->max) return false;
    if (field->slot == SLOT_FRACTION) *out *= (int64_t)powers_of_ten[9 - digits];
    return true;
}

/* A month and day come first, then a day of the year, then a week. */
static bool resolve_date(const Format *format, const int64_t *slots, int64_t *days) {
    int64_t year = slots[SLOT_YEAR], short_year = slots[SLOT_SHORT_YEAR];
    if (format_has(format, SLOT_SHORT_YEAR)) year = short_year + (short_year < 69 ? 2000 : 1900);
    int32_t date;
    if (!date_make(year, slots[SLOT_MONTH], slots[SLOT_DAY], &date)) return false;
    *days = date;
    if (format_has(format, SLOT_MONTH) || format_has(format, SLOT_DAY)) return true;
    bool has_weekday = format_has(format, SLOT_WEEKDAY) || format_has(format, SLOT_ISO_WEEKDAY);
    int64_t weekday = format_has(format, SLOT_WEEKDAY) ? (slots[SLOT_WEEKDAY] + 6) % 7 : slots[SLOT_ISO_WEEKDAY] - 1;
    if (format_has(format, SLOT_DAY_OF_YEAR))
        *days += slots[SLOT_DAY_OF_YEAR] - 1;
    else if (format_has(format, SLOT_ISO_YEAR) || format_has(format, SLOT_ISO_WEEK))
        *days = iso_year_start((int32_t)(format_has(format, SLOT_ISO_YEAR) ? slots[SLOT_ISO_YEAR] : year)) +
                (slots[SLOT_ISO_WEEK] - 1) * 7 + weekday;
    else if (format_has(format, SLOT_MONDAY_WEEK))
        *days += (8 - iso_weekday(date)) % 7 + (slots[SLOT_MONDAY_WEEK] - 1) * 7 + weekday;
    else if (format_has(format, SLOT_SUNDAY_WEEK))
        *days += 7 - iso_weekday(date) + (slots[SLOT_SUNDAY_WEEK] - 1) * 7 + (has_weekday ? (weekday + 1) % 7 : 0);
    return true;
}

bool format_read(const Format *format, Str text, const Type *type, const Zone *zone, int64_t *out) {
    int64_t slots[SLOT_COUNT] =
        {[SLOT_YEAR] = 1900, [SLOT_MONTH] = 1, [SLOT_DAY] = 1, [SLOT_ISO_WEEK] = 1, [SLOT_ISO_WEEKDAY] = 1},
            days;
    Scanner s = scanner_of(text);
    scanner_skip_spaces(&s);
    for (uint32_t i = 0; i < format->steps.count; i++) {
        const Step *step = &format->steps.items[i];
        if (!read_literal(&s, step->literal) ||
            (step->field && !read_field(&s, step, &slots[step->field->slot], &zone)))
            return false;
    }
    scanner_skip_spaces(&s);
    if (!scanner_done(&s) || !resolve_date(format, slots, &days)) return false;
    int64_t hour = slots[format_has(format, SLOT_HOUR_OF_12) ? SLOT_HOUR_OF_12 : SLOT_HOUR];
    if (format_has(format, SLOT_HALF_DAY)) {
        if (hour > 12) return false;
        hour = hour % 12 + 12 * slots[SLOT_HALF_DAY];
    }
    int64_t seconds = (hour * 60 + slots[SLOT_MINUTE]) * 60 + slots[SLOT_SECOND] - slots[SLOT_OFFSET];
    int64_t nanos = seconds * NANOS_PER_SECOND + slots[SLOT_FRACTION];
    if (!timestamp_make(days, type_has_nanos(type) ? nanos : floor_divide(nanos + 500, NANOS_PER_MICRO),
                        type_ticks_per_day(type), out))
        return false;
    if (zone && !format_has(format, SLOT_OFFSET)) *out = zone_to_instant(zone, *out, type_ticks_per_day(type));
    return true;
}

/* False if no format matches. Text that names no offset or zone is on the clock of `zone`. */
static bool read_any(const Format *formats, uint32_t count, Str text, const Type *type, const Zone *zone,
                     int64_t *out) {
    for (uint32_t i = 0; i < count; i++)
        if (format_read(&formats[i], text, type, zone, out)) return true;
    return false;
}

Status date_parse_row(const Row *row) {
    const Formatting *formatting = call_overload(row->call)->data;
    const Type *type = row->out->type;
    Format compiled;
    const Zone *zone = NULL;
    int64_t ticks;
    if (!formatting->formats) TRY(row_format(row, &compiled));
    if (formatting->unit_micros || type_is_zoned(type)) TRY(row_format_zone(row, &zone));
    if (read_any(formatting->formats ? formatting->formats : &compiled, MAX(formatting->format_count, 1),
                 row_text(row, 0), type, zone, &ticks)) {
        int64_t unit = type->id == TYPE_DATE ? MICROS_PER_DAY : formatting->unit_micros;
        return row_give_integer(row, unit ? floor_divide(ticks, unit) : ticks);
    }
    if (formatting->or_null) return row_give_null(row);
    error_hint(row->call->error, "try_strptime and try_to_timestamp give NULL for text that does not match.");
    return row_fail(row, "text that does not match the format");
}

Status date_parse_prepare(ScalarBinding *binding, Overload *chosen) {
    TRY(formatting_prepare(binding, chosen));
    const Formatting *formatting = chosen->data;
    if (formatting->formats && formatting->or_null) chosen->flags = SAFE;
    if (binding->result->id != TYPE_TIMESTAMP) return STATUS_OK;
    bool has_nanos = false, zoned = false;
    for (uint32_t i = 0; formatting->formats && i < formatting->format_count; i++) {
        const Format *format = &formatting->formats[i];
        has_nanos |= format->has_nanos;
        zoned |= format_has(format, SLOT_OFFSET) || format_has(format, SLOT_ZONE);
    }
    if (zoned)
        binding->result = type_of(has_nanos ? TYPE_TIMESTAMPTZ_NS : TYPE_TIMESTAMPTZ);
    else if (has_nanos)
        binding->result = type_of(TYPE_TIMESTAMP_NS);
    return STATUS_OK;
}

#define STRPTIME(tries)                                                                                                \
    OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_TIMESTAMP, READS(.or_null = (tries))},                               \
              {{TYPE_VARCHAR, TYPE_LIST}, TYPE_TIMESTAMP, READS(.or_null = (tries))})

static const ScalarFunction functions[] = {
    {"strptime", NULL, "strptime(text, format or formats)",
     "The timestamp that the text spells in that [format](types.md#date-formats), or in the first of a list that fits.",
     STRPTIME(false)},
    {"try_strptime", NULL, "try_strptime(text, format or formats)", "The same, but NULL if the text does not match.",
     STRPTIME(true)},
    {"try_to_timestamp", "str_to_date", "try_to_timestamp(text, pattern)",
     "The same by a pattern of Spark's or Doris's.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_TIMESTAMP, READS(.dialect = DIALECT_FOREIGN, .or_null = true)})},
    {"from_date_time", NULL, "fromDateTime(text, pattern[, zone])",
     "The milliseconds since 1970 that the text spells, in UTC or that zone.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR},
                TYPE_BIGINT,
                READS(.dialect = DIALECT_FOREIGN, .unit_micros = MICROS_PER_MILLI)},
               {{TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR},
                TYPE_BIGINT,
                READS(.dialect = DIALECT_FOREIGN, .unit_micros = MICROS_PER_MILLI)})},
};

const ScalarFamily date_parse_functions = {"Dates and times from text", functions, COUNT_OF(functions)};
