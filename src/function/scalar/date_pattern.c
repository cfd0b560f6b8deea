#include "function/scalar/date_pattern.h"

#include "types/characters.h"
#include "types/scanner.h"
#include "types/zone_names.h"

#define FIELD_MAX_BYTES 12
#define ZONE_NAME_MAX_BYTES 768 /* three file names */

static const char *const half_day_names[] = {"AM", "PM"};

/* Places in the table that no letter reaches. The digits are the width of +0530 and +05:30, without the sign. */
enum { COMPACT_OFFSET = 128, FULL_OFFSET, SPECIFIER_COUNT };

static const Specifier specifiers[SPECIFIER_COUNT] = {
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
    [COMPACT_OFFSET] = {.slot = SLOT_OFFSET, 4},
    [FULL_OFFSET] = {.slot = SLOT_OFFSET, 5},
    ['D'] = {.expansion = "%m/%d/%y"},
    ['R'] = {.expansion = "%H:%M"},
    ['c'] = {.expansion = "%Y-%m-%d %H:%M:%S"},
    ['x'] = {.expansion = "%Y-%m-%d"},
    ['F'] = {.expansion = "%Y-%m-%d"},
    ['X'] = {.expansion = "%H:%M:%S"},
    ['T'] = {.expansion = "%H:%M:%S"},
};

/* MySQL's specifiers in terms of the ones above. */
static const char *const mysql_expansions[128] = {
    ['a'] = "%a", ['b'] = "%b", ['c'] = "%-m",         ['d'] = "%d", ['e'] = "%-d", ['f'] = "%f",  ['H'] = "%H",
    ['h'] = "%I", ['I'] = "%I", ['i'] = "%M",          ['j'] = "%j", ['k'] = "%-H", ['l'] = "%-I", ['M'] = "%B",
    ['m'] = "%m", ['p'] = "%p", ['r'] = "%I:%M:%S %p", ['S'] = "%S", ['s'] = "%S",  ['T'] = "%T",  ['U'] = "%U",
    ['v'] = "%V", ['W'] = "%A", ['w'] = "%w",          ['x'] = "%G", ['Y'] = "%Y",  ['y'] = "%y",  ['%'] = "%%",
};

/* Java's letters likewise, by the length of their run: one, two, three, and more. */
static const char *const java_expansions[128][4] = {
    ['y'] = {"%Y", "%y", "%Y", "%Y"},
    ['u'] = {"%Y", "%y", "%Y", "%Y"},
    ['M'] = {"%-m", "%m", "%b", "%B"},
    ['L'] = {"%-m", "%m", "%b", "%B"},
    ['d'] = {"%-d", "%d"},
    ['D'] = {"%-j", NULL, "%j"},
    ['E'] = {"%a", "%a", "%a", "%A"},
    ['H'] = {"%-H", "%H"},
    ['h'] = {"%-I", "%I"},
    ['m'] = {"%-M", "%M"},
    ['s'] = {"%-S", "%S"},
    ['a'] = {"%p"},
    ['V'] = {NULL, "%Z"},
    ['x'] = {"%z"},
};

static Status add_step(Arena *arena, Step step, Format *format) {
    if (step.field) {
        if (!step.digits) step.digits = step.field->digits;
        format->slots |= 1u << step.field->slot;
        format->has_nanos |= step.field->slot == SLOT_FRACTION && step.digits > 6;
        format->max_bytes += step.field->slot == SLOT_ZONE ? ZONE_NAME_MAX_BYTES : FIELD_MAX_BYTES;
    }
    format->max_bytes += step.literal.len;
    Step *last = format->steps.count ? &format->steps.items[format->steps.count - 1] : NULL;
    if (!last || last->field || step.literal.len) return LIST_PUSH(arena, &format->steps, step);
    step.literal = last->literal;
    *last = step;
    return STATUS_OK;
}

static Str take_until(Scanner *s, char stop) {
    Str text = {s->at, 0};
    for (; !scanner_done(s) && *s->at != stop; s->at++) text.len++;
    return text;
}

static uint8_t peek_letter(const Scanner *s) { return (uint8_t)scanner_peek(s) < 128 ? (uint8_t)scanner_peek(s) : 0; }

static Status fail_specifier(Error *error, const Scanner *s) {
    Str shown = scanner_done(s) ? STR("") : character_at(scanner_rest(s), 0);
    return error_set(error, STATUS_VALUE, "unknown specifier %%%.*s in a date format", STR_ARG(shown));
}

static Status compile_strftime(Arena *arena, Error *error, Str source, Format *format) {
    for (Scanner s = scanner_of(source); !scanner_done(&s);) {
        Step step = {.literal = take_until(&s, '%')};
        const Specifier *specifier = &specifiers[0];
        if (scanner_take_text(&s, STR("%%"))) {
            step.literal.len++;
        } else if (scanner_take(&s, '%')) {
            step.unpadded = scanner_take(&s, '-');
            specifier = &specifiers[peek_letter(&s)];
            if (!specifier->slot && !specifier->expansion) return fail_specifier(error, &s);
            s.at++;
        }
        if (specifier->slot) step.field = specifier;
        TRY(add_step(arena, step, format));
        if (specifier->expansion) TRY(compile_strftime(arena, error, str_from_c(specifier->expansion), format));
    }
    return STATUS_OK;
}

static Status compile_mysql(Arena *arena, Error *error, Str source, Format *format) {
    for (Scanner s = scanner_of(source); !scanner_done(&s); s.at++) {
        TRY(add_step(arena, (Step){.literal = take_until(&s, '%')}, format));
        if (!scanner_take(&s, '%')) break;
        const char *expansion = mysql_expansions[peek_letter(&s)];
        if (!expansion) return fail_specifier(error, &s);
        TRY(compile_strftime(arena, error, str_from_c(expansion), format));
    }
    return STATUS_OK;
}

static Status add_java_field(Arena *arena, Error *error, Str run, Format *format) {
    char letter = run.ptr[0];
    const char *expansion = java_expansions[(uint8_t)letter][MIN(run.len, 4) - 1];
    if (expansion) return compile_strftime(arena, error, str_from_c(expansion), format);
    Step step = {0};
    if (letter == 'S' && run.len <= 9) step = (Step){.field = &specifiers['n'], .digits = (uint32_t)run.len};
    if ((letter == 'Z' || letter == 'x' || letter == 'X') && run.len <= 3) {
        step.field = &specifiers[letter != 'Z' && run.len == 3   ? FULL_OFFSET
                                 : letter == 'X' && run.len == 1 ? 'z'
                                                                 : COMPACT_OFFSET];
        step.writes_z = letter == 'X';
    }
    if (step.field) return add_step(arena, step, format);
    error_hint(error, "A format looks like 'yyyy-MM-dd HH:mm:ss' or '%%Y-%%m-%%d %%H:%%i:%%s'.");
    return error_set(error, STATUS_VALUE, "unknown pattern %.*s in a date format", (int)MIN(run.len, 20), run.ptr);
}

/* Quotes hold literal text, and two in a row are a quote. */
static Status compile_java(Arena *arena, Error *error, Str source, Format *format) {
    bool quoted = false;
    for (Scanner s = scanner_of(source); !scanner_done(&s);) {
        Str run = {s.at, 0};
        if (scanner_take_text(&s, STR("''"))) {
            TRY(add_step(arena, (Step){.literal = STR("'")}, format));
        } else if (scanner_take(&s, '\'')) {
            quoted = !quoted;
        } else if (!quoted && char_is_letter(*s.at)) {
            while (scanner_take(&s, *run.ptr)) run.len++;
            TRY(add_java_field(arena, error, run, format));
        } else {
            for (; !scanner_done(&s) && *s.at != '\'' && (quoted || !char_is_letter(*s.at)); s.at++) run.len++;
            TRY(add_step(arena, (Step){.literal = run}, format));
        }
    }
    return quoted ? error_set(error, STATUS_VALUE, "a quote in a date format is not closed") : STATUS_OK;
}

Status format_compile(Arena *arena, Error *error, Dialect dialect, Str source, Format *out) {
    *out = (Format){0};
    if (dialect == DIALECT_STRFTIME) return compile_strftime(arena, error, source, out);
    return (source.len && memchr(source.ptr, '%', source.len) ? compile_mysql : compile_java)(arena, error, source,
                                                                                              out);
}

Status formatting_prepare(ScalarBinding *binding, Overload *chosen) {
    Formatting *formatting;
    TRY(ARENA_COPY(binding->arena, chosen->data, 1, &formatting));
    chosen->data = formatting;
    Value given = value_varchar(STR("%Y-%m-%d %T"));
    uint32_t arg = formatting->format_arg;
    bool is_list = arg < binding->arg_count && binding->args[arg].type->id == TYPE_LIST;
    if (is_list) TRY(type_list(binding->arena, given.type, &binding->args[arg].type));
    if (arg < binding->arg_count) TRY(binding_constant(binding, arg, &given));
    if (is_list && (given.is_null || !given.item_count))
        return error_set(binding->error, STATUS_BIND, "a list of date formats must be constant, and not empty");
    if (given.is_null) return STATUS_OK;
    TRY(value_copy(binding->arena, &given, &given));
    Format *formats;
    formatting->format_count = is_list ? given.item_count : 1;
    TRY(ARENA_ARRAY(binding->arena, formatting->format_count, &formats));
    formatting->formats = formats;
    for (uint32_t i = 0; i < formatting->format_count; i++) {
        const Value *source = is_list ? &given.items[i] : &given;
        if (source->is_null) return error_set(binding->error, STATUS_BIND, "a list of date formats cannot hold NULL");
        TRY(format_compile(binding->arena, binding->error, formatting->dialect, source->bytes, &formats[i]));
    }
    return STATUS_OK;
}

Status row_format(const Row *row, Format *out) {
    const Formatting *formatting = call_overload(row->call)->data;
    return format_compile(row->call->arena, row->call->error, formatting->dialect,
                          row_text(row, formatting->format_arg), out);
}

Status row_format_zone(const Row *row, const Zone **out) {
    const Formatting *formatting = call_overload(row->call)->data;
    if (row_has(row, 2)) return zone_find(row_text(row, 2), row->call->error, out);
    *out = formatting->unit_micros == MICROS_PER_MILLI ? NULL : call_overload(row->call)->zone;
    return STATUS_OK;
}
