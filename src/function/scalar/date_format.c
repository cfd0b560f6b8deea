/* function/scalar/date_format.c: strftime and strptime.
 *
 * A format is compiled to steps, each some literal text and then a field. Most fields are numbers, which a table
 * describes for writing and reading alike. */
#include "function/scalar/dates.h"
#include "function/scalar/families.h"
#include "types/characters.h"
#include "types/time_text.h"

#define FIELD_MAX_BYTES 12

typedef enum Slot {
    SLOT_NONE,
    SLOT_YEAR,
    SLOT_SHORT_YEAR,
    SLOT_ISO_YEAR,
    SLOT_MONTH,
    SLOT_DAY,
    SLOT_DAY_OF_YEAR,
    SLOT_ISO_WEEK,
    SLOT_SUNDAY_WEEK,
    SLOT_MONDAY_WEEK,
    SLOT_WEEKDAY,
    SLOT_ISO_WEEKDAY,
    SLOT_HOUR,
    SLOT_HOUR_OF_12,
    SLOT_HALF_DAY,
    SLOT_MINUTE,
    SLOT_SECOND,
    SLOT_FRACTION,
    SLOT_OFFSET,
    SLOT_ZONE,
    SLOT_COUNT,
} Slot;

typedef struct Specifier {
    Slot slot;
    uint32_t digits; /* of a number; of a name, the letters that are shown, or 0 for all */
    int32_t min, max;
    const char *const *names; /* from `min` to `max`, if it is not shown as a number */
    const char *expansion;    /* if it stands for several */
} Specifier;

static const char *const half_day_names[] = {"AM", "PM"};

static const Specifier specifiers[128] = {
    ['Y'] = {.slot = SLOT_YEAR, 4, 0, 9999},
    ['y'] = {.slot = SLOT_SHORT_YEAR, 2, 0, 99},
    ['G'] = {.slot = SLOT_ISO_YEAR, 4, 0, 9999},
    ['m'] = {.slot = SLOT_MONTH, 2, 1, 12},
    ['b'] = {.slot = SLOT_MONTH, 3, 1, 12, month_names},
    ['h'] = {.expansion = "%b"},
    ['B'] = {.slot = SLOT_MONTH, 0, 1, 12, month_names},
    ['d'] = {.slot = SLOT_DAY, 2, 1, 31},
    ['j'] = {.slot = SLOT_DAY_OF_YEAR, 3, 1, 366},
    ['V'] = {.slot = SLOT_ISO_WEEK, 2, 1, 53},
    ['U'] = {.slot = SLOT_SUNDAY_WEEK, 2, 0, 53},
    ['W'] = {.slot = SLOT_MONDAY_WEEK, 2, 0, 53},
    ['w'] = {.slot = SLOT_WEEKDAY, 1, 0, 6},
    ['u'] = {.slot = SLOT_ISO_WEEKDAY, 1, 1, 7},
    ['a'] = {.slot = SLOT_ISO_WEEKDAY, 3, 1, 7, weekday_names},
    ['A'] = {.slot = SLOT_ISO_WEEKDAY, 0, 1, 7, weekday_names},
    ['H'] = {.slot = SLOT_HOUR, 2, 0, 23},
    ['I'] = {.slot = SLOT_HOUR_OF_12, 2, 1, 12},
    ['p'] = {.slot = SLOT_HALF_DAY, 0, 0, 1, half_day_names},
    ['M'] = {.slot = SLOT_MINUTE, 2, 0, 59},
    ['S'] = {.slot = SLOT_SECOND, 2, 0, 59},
    ['g'] = {.slot = SLOT_FRACTION, 3, 0, 999},
    ['f'] = {.slot = SLOT_FRACTION, 6, 0, 999999},
    ['n'] = {.slot = SLOT_FRACTION, 9, 0, 999999999},
    ['z'] = {.slot = SLOT_OFFSET},
    ['Z'] = {.slot = SLOT_ZONE},
    ['c'] = {.expansion = "%Y-%m-%d %H:%M:%S"},
    ['x'] = {.expansion = "%Y-%m-%d"},
    ['F'] = {.expansion = "%Y-%m-%d"},
    ['X'] = {.expansion = "%H:%M:%S"},
    ['T'] = {.expansion = "%H:%M:%S"},
};

typedef struct Step {
    Str literal;
    const Specifier *field; /* NULL for none */
    bool unpadded;
} Step;

typedef struct Format {
    LIST_OF(Step) steps;
    size_t max_bytes;
    uint32_t slots; /* a bit for each that it has */
} Format;

static bool format_has(const Format *format, Slot slot) { return format->slots >> slot & 1; }

/* Appends to `format`, which borrows from the source. */
static Status compile(Arena *arena, Error *error, Str source, Format *format) {
    for (Scanner s = scanner_of(source); !scanner_done(&s);) {
        Step step = {.literal = {s.at, 0}};
        for (; !scanner_done(&s) && *s.at != '%'; s.at++) step.literal.len++;
        const Specifier *specifier = &specifiers[0];
        if (scanner_take_text(&s, STR("%%"))) {
            step.literal.len++;
        } else if (scanner_take(&s, '%')) {
            step.unpadded = scanner_take(&s, '-');
            uint8_t letter = (uint8_t)scanner_peek(&s);
            specifier = &specifiers[letter < COUNT_OF(specifiers) ? letter : 0];
            if (!specifier->slot && !specifier->expansion) {
                Str shown = scanner_done(&s) ? STR("") : character_at(scanner_rest(&s), 0);
                return error_set(error, STATUS_VALUE, "unknown specifier %%%.*s in a date format", STR_ARG(shown));
            }
            s.at++;
        }
        if (specifier->slot) step.field = specifier;
        format->slots |= 1u << specifier->slot;
        format->max_bytes += step.literal.len + FIELD_MAX_BYTES;
        TRY(LIST_PUSH(arena, &format->steps, step));
        if (specifier->expansion) TRY(compile(arena, error, str_from_c(specifier->expansion), format));
    }
    return STATUS_OK;
}

typedef struct Clock {
    int64_t days, nanos;
    Civil date;
    int32_t offset;
    Str zone_name;
} Clock;

static int64_t slot_value(Slot slot, const Clock *clock) {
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

static Str name_of(const Specifier *field, int64_t value) {
    const char *name = field->names[value - field->min];
    return (Str){name, field->digits ? field->digits : strlen(name)};
}

static char *write_field(const Step *step, const Clock *clock, char *out) {
    const Specifier *field = step->field;
    if (field->slot == SLOT_OFFSET) return offset_format(clock->offset, TIME_STYLE_SQL, out);
    if (field->slot == SLOT_ZONE) return str_put(clock->zone_name, out);
    int64_t value = slot_value(field->slot, clock);
    if (field->names) return str_put(name_of(field, value), out);
    if (field->slot == SLOT_FRACTION) value /= (int64_t)powers_of_ten[9 - field->digits];
    return value < 0 ? integer_format(value, out)
                     : digits_format((uint64_t)value, step->unpadded ? 1 : field->digits, out);
}

/* The overload's data is the format, if it was constant. */
static Status row_format(const Row *row, uint32_t arg, Format *out) {
    const Format *constant = call_overload(row->call)->data;
    *out = constant ? *constant : (Format){0};
    return constant ? STATUS_OK : compile(row->call->arena, row->call->error, row_text(row, arg), out);
}

/* The option says which argument is the format. */
static Status strftime_row(const Row *row) {
    uint32_t arg = !row_option(row);
    const Type *type = row_type(row, arg);
    Format format;
    TRY(row_format(row, !arg, &format));
    DayTime moment;
    if (!row_day_time(row, arg, &moment))
        return row_give_text(row, moment.days < 0 ? STR("-infinity") : STR("infinity"));
    Clock clock = {.days = moment.days, .nanos = moment.micros * NANOS_PER_MICRO};
    if (type_has_nanos(type))
        clock = (Clock){.days = floor_divide(row_bigint(row, arg), NANOS_PER_DAY),
                        .nanos = floor_modulo(row_bigint(row, arg), NANOS_PER_DAY)};
    clock.date = civil_from_days(clock.days);
    char *out;
    TRY(row_reserve(row, format.max_bytes, &out));
    for (uint32_t i = 0; i < format.steps.count; i++) {
        const Step *step = &format.steps.items[i];
        out = str_put(step->literal, out);
        if (step->field) out = write_field(step, &clock, out);
    }
    return row_give_written(row, out);
}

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

static bool read_field(Scanner *s, const Specifier *field, int64_t *out) {
    if (field->slot == SLOT_OFFSET) return scanner_take_offset(s, out);
    if (field->slot == SLOT_ZONE) return scanner_take_zone(s, &(const Zone *){0});
    if (field->names) {
        for (*out = field->min; *out <= field->max; ++*out)
            if (scanner_take_text(s, name_of(field, *out))) return true;
        return false;
    }
    uint32_t digits = scanner_take_digits(s, field->digits, out);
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

static bool read_timestamp(const Format *format, Str text, const Type *type, int64_t *out) {
    int64_t slots[SLOT_COUNT] =
        {[SLOT_YEAR] = 1900, [SLOT_MONTH] = 1, [SLOT_DAY] = 1, [SLOT_ISO_WEEK] = 1, [SLOT_ISO_WEEKDAY] = 1},
            days;
    Scanner s = scanner_of(text);
    scanner_skip_spaces(&s);
    for (uint32_t i = 0; i < format->steps.count; i++) {
        const Step *step = &format->steps.items[i];
        if (!read_literal(&s, step->literal) ||
            (step->field && !read_field(&s, step->field, &slots[step->field->slot])))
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
    return timestamp_make(days, type_has_nanos(type) ? nanos : floor_divide(nanos + 500, NANOS_PER_MICRO),
                          type_ticks_per_day(type), out);
}

/* The option asks for NULL instead of an error. */
static Status strptime_row(const Row *row) {
    Format format;
    int64_t ticks;
    TRY(row_format(row, 1, &format));
    if (read_timestamp(&format, row_text(row, 0), row->out->type, &ticks)) return row_give_integer(row, ticks);
    if (row_option(row)) return row_give_null(row);
    error_hint(row->call->error, "try_strptime gives NULL for text that does not match.");
    return row_fail(row, "text that does not match the format");
}

static Status prepare_format(ScalarBinding *binding, uint32_t arg, Overload *chosen) {
    Value source;
    Format *format;
    TRY(binding_constant(binding, arg, &source));
    if (source.is_null) return STATUS_OK;
    TRY(str_copy(binding->arena, source.bytes, &source.bytes));
    TRY(ARENA_NEW(binding->arena, &format));
    chosen->data = format;
    return compile(binding->arena, binding->error, source.bytes, format);
}

static Status prepare_strftime(ScalarBinding *binding, Overload *chosen) {
    TRY(prepare_format(binding, (uint32_t)chosen->option, chosen));
    if (chosen->data) chosen->flags = SAFE;
    return STATUS_OK;
}

static Status prepare_strptime(ScalarBinding *binding, Overload *chosen) {
    TRY(prepare_format(binding, 1, chosen));
    const Format *format = chosen->data;
    if (!format) return STATUS_OK;
    if (chosen->option) chosen->flags = SAFE;
    bool has_nanos = false, zoned = format_has(format, SLOT_OFFSET) || format_has(format, SLOT_ZONE);
    for (uint32_t i = 0; i < format->steps.count; i++) has_nanos |= format->steps.items[i].field == &specifiers['n'];
    if (zoned)
        binding->result = type_of(has_nanos ? TYPE_TIMESTAMPTZ_NS : TYPE_TIMESTAMPTZ);
    else if (has_nanos)
        binding->result = type_of(TYPE_TIMESTAMP_NS);
    return STATUS_OK;
}

#define STRPTIME(or_null)                                                                                              \
    OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR},                                                                           \
               TYPE_TIMESTAMP,                                                                                         \
               .row = strptime_row,                                                                                    \
               .option = (or_null),                                                                                    \
               .prepare = prepare_strptime})

static const ScalarFunction functions[] = {
    {"strftime", NULL, "strftime(moment, format)",
     "The moment as text, by the [format's specifiers](types.md#date-formats).",
     OVERLOADS({{EACH, TYPE_VARCHAR},
                TYPE_VARCHAR,
                .each = DATED_TYPES,
                .row = strftime_row,
                .option = 1,
                .prepare = prepare_strftime},
               {{TYPE_VARCHAR, EACH},
                TYPE_VARCHAR,
                .each = DATED_TYPES,
                .row = strftime_row,
                .option = 0,
                .prepare = prepare_strftime})},
    {"strptime", NULL, "strptime(text, format)", "The timestamp that the text spells in that format.", STRPTIME(false)},
    {"try_strptime", NULL, "try_strptime(text, format)", "The same, but NULL if the text does not match.",
     STRPTIME(true)},
};

const ScalarFamily date_format_functions = {"Dates and times as text", functions, COUNT_OF(functions)};
