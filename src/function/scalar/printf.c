/* function/scalar/printf.c: values as text for people: printf, format and their kin.
 *
 * The two syntaxes are read into one Conversion, which one writer carries out. */
#include <math.h>
#include <stdio.h>

#include "base/limits.h"
#include "function/scalar/families.h"
#include "types/characters.h"
#include "types/number_text.h"

#define MAX_WIDTH 1000000
#define MAX_PRECISION 400
#define NUMBER_MAX_BYTES (MAX_PRECISION + 320)
#define NO_PRECISION (-1)

typedef struct Conversion {
    int64_t arg; /* among the call's, so from 1 */
    int64_t width, precision;
    Str fill;
    char align; /* <, >, ^, or = to pad after the sign; 0 for the type's own */
    char sign;  /* for numbers that are not negative, or 0 */
    char separator;
    bool shows_base;
    char kind; /* 0 for the type's own */
} Conversion;

static bool is_among(char c, const char *set) { return c && strchr(set, c); }

static char *magnitude_format(UInt128 magnitude, uint32_t base, int64_t min_digits, char *end) {
    char *at = end;
    for (; magnitude > UINT64_MAX; magnitude /= base) *--at = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[magnitude % base];
    for (uint64_t rest = (uint64_t)magnitude; rest || end - at < MAX(min_digits, 1); rest /= base)
        *--at = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[rest % base];
    return at;
}

static void add_fill(Text *text, Str fill, size_t count) {
    for (size_t i = 0; i < count; i++) text_add(text, fill);
}

/* `body` of a number starts with its whole digits. */
static void add_padded(Text *text, const Conversion *c, Str prefix, Str body, bool is_number) {
    size_t digits = 0;
    while (is_number && c->separator && digits < body.len && char_is_digit(body.ptr[digits])) digits++;
    size_t used = c->width ? prefix.len + characters_count(body) + (digits ? (digits - 1) / 3 : 0) : 0;
    size_t padding = (size_t)c->width > used ? (size_t)c->width - used : 0;
    int align = c->align ? c->align : is_number ? '>' : '<';
    size_t before = align == '<' ? 0 : align == '^' ? padding / 2 : padding;
    if (align == '=') text_add(text, prefix);
    add_fill(text, c->fill, before);
    if (align != '=') text_add(text, prefix);
    for (size_t i = 0; i < digits; i++) {
        if (i && (digits - i) % 3 == 0) text_add_char(text, c->separator);
        text_add_char(text, body.ptr[i]);
    }
    text_add(text, str_slice(body, digits, body.len));
    add_fill(text, c->fill, padding - before);
}

static char *sign_format(const Conversion *c, bool negative, char *out) {
    if (negative || c->sign) *out++ = (char)(negative ? '-' : c->sign);
    return out;
}

static void add_integer(Text *text, const Conversion *c, Int128 value) {
    char prefix[3], *prefix_end = sign_format(c, value < 0, prefix), digits[NUMBER_MAX_BYTES],
                    *end = digits + sizeof digits;
    uint32_t base = ascii_lower(c->kind) == 'x' ? 16 : c->kind == 'o' ? 8 : ascii_lower(c->kind) == 'b' ? 2 : 10;
    if (c->shows_base && base != 10) prefix_end = str_put((Str){(char[]){'0', c->kind}, base == 8 ? 1 : 2}, prefix_end);
    char *start = magnitude_format(integer_magnitude(value), base, c->precision, end);
    for (char *at = start; c->kind == 'x' && at < end; at++) *at = ascii_lower(*at);
    add_padded(text, c, (Str){prefix, (size_t)(prefix_end - prefix)}, (Str){start, (size_t)(end - start)}, true);
}

/* The C library writes the locale's decimal point, which may take several bytes. */
static size_t use_plain_point(char *digits, size_t len) {
    size_t point = strspn(digits, "0123456789"), after = point + strcspn(digits + point, "0123456789eE");
    if (!point || after == point) return len;
    digits[point] = '.';
    memmove(digits + point + 1, digits + after, len - after);
    return len - (after - point - 1);
}

/* Exactly, by integers, for the usual magnitudes; NULL for others. */
static char *fixed_format(double magnitude, int precision, char *out) {
    if (precision > 9 || !(magnitude >= 0x1p-40 && magnitude < 0x1p52)) return NULL;
    uint64_t bits = load_u64(&magnitude), shift = 1075 - (bits >> 52);
    UInt128 scaled =
        (UInt128)((bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52) * (uint64_t)powers_of_ten[precision];
    UInt128 rounded = (scaled + ((UInt128)1 << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift;
    return decimal_format((Int128)rounded, (uint32_t)precision, out);
}

static void add_real(Text *text, const Conversion *c, double value) {
    char prefix[1], *prefix_end = sign_format(c, signbit(value) && !isnan(value), prefix), digits[NUMBER_MAX_BYTES],
                    *end = NULL;
    double magnitude = fabs(value) * (c->kind == '%' ? 100 : 1);
    int precision = c->precision == NO_PRECISION ? 6 : (int)c->precision,
        kind = c->kind == '%' ? 'f' : ascii_lower(c->kind);
    if (!kind && c->precision == NO_PRECISION) end = real_format(magnitude, PHYSICAL_F64, digits);
    if (kind == 'f') end = fixed_format(magnitude, precision, digits);
    if (!end) {
        int len = kind == 'f'   ? snprintf(digits, sizeof digits, "%.*f", precision, magnitude)
                  : kind == 'e' ? snprintf(digits, sizeof digits, "%.*e", precision, magnitude)
                                : snprintf(digits, sizeof digits, "%.*g", precision, magnitude);
        end = digits + use_plain_point(digits, (size_t)MAX(len, 0));
    }
    for (char *at = digits; is_among(c->kind, "EFG") && at < end; at++)
        *at = (char)(char_is_letter(*at) ? *at - 'a' + 'A' : *at);
    if (c->kind == '%') *end++ = '%';
    add_padded(text, c, (Str){prefix, (size_t)(prefix_end - prefix)}, (Str){digits, (size_t)(end - digits)}, true);
}

static Status add_converted(const Row *row, Conversion c, Text *text) {
    if (c.arg < 1 || c.arg >= row->call->arg_count) return row_fail(row, "too few values for the format");
    if (c.width > MAX_WIDTH || c.precision > MAX_PRECISION) return row_fail(row, "width or precision too large");
    uint32_t arg = (uint32_t)c.arg;
    const Type *type = row_type(row, arg);
    bool is_whole = physical_is_integer(type->physical);
    if (c.kind == 's') c.kind = 0;
    if (!c.kind && (type->id == TYPE_VARCHAR || type->id == TYPE_BOOLEAN)) {
        Str body = !is_whole ? row_text(row, arg) : row_integer(row, arg) ? STR("true") : STR("false");
        if (c.precision != NO_PRECISION) body.len = characters_offset(body, (uint64_t)c.precision);
        add_padded(text, &c, STR(""), body, false);
    } else if (is_whole && c.kind == 'c') {
        Int128 code = row_integer(row, arg);
        char bytes[CHARACTER_MAX_BYTES];
        if (code < 0 || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000))
            return row_fail(row, "invalid code point");
        add_padded(text, &c, STR(""), (Str){bytes, (size_t)(character_format((int32_t)code, bytes) - bytes)}, false);
    } else if (is_whole && (!c.kind || is_among(c.kind, "diuxXobB"))) {
        add_integer(text, &c, row_integer(row, arg));
    } else if (type->id != TYPE_VARCHAR && (!c.kind || is_among(c.kind, "fFeEgG%"))) {
        add_real(text, &c, is_whole ? (double)row_integer(row, arg) : row_double(row, arg));
    } else {
        return row_fail(row, "conversion that does not suit its value");
    }
    return STATUS_OK;
}

/* Digits, or a star that takes the next value. */
static bool take_amount(const Row *row, Scanner *s, int64_t *next_arg, int64_t *out) {
    if (!scanner_take(s, '*')) {
        scanner_take_digits(s, 9, out);
        return true;
    }
    uint32_t arg = (uint32_t)(*next_arg)++;
    if (!row_has(row, arg) || !type_is_integer(row_type(row, arg)) || row_integer(row, arg) < 0) return false;
    *out = (int64_t)MIN(row_integer(row, arg), INT32_MAX);
    return true;
}

/* After the %: [position$][flags][width][.precision][length]kind */
static bool take_percent(const Row *row, Scanner *s, int64_t *next_arg, Conversion *c) {
    Scanner start = *s;
    bool has_position = scanner_take_digits(s, 9, &c->arg) && scanner_take(s, '$');
    if (!has_position) *s = start;
    c->align = '>';
    for (char flag; is_among(flag = scanner_peek(s), "-+ #0,_'"); s->at++) {
        if (flag == '-' || (flag == '0' && c->align != '<')) c->align = flag == '-' ? '<' : '=';
        if (flag == '+' || (flag == ' ' && !c->sign)) c->sign = flag;
        if (is_among(flag, ",_'")) c->separator = flag;
        c->shows_base |= flag == '#';
    }
    if (c->align == '=') c->fill = STR("0");
    if (!take_amount(row, s, next_arg, &c->width) ||
        (scanner_take(s, '.') && !take_amount(row, s, next_arg, &c->precision)))
        return false;
    while (is_among(scanner_peek(s), "hlLjzt")) s->at++;
    if (!has_position) c->arg = (*next_arg)++;
    c->kind = scanner_peek(s);
    return char_is_letter(c->kind) && scanner_take(s, c->kind);
}

/* After the {: [position][:[[fill]align][sign][#][0][width][separator][.precision][kind]]} */
static bool take_braces(Scanner *s, int64_t *next_arg, Conversion *c) {
    c->arg = scanner_take_digits(s, 9, &c->arg) ? c->arg + 1 : (*next_arg)++;
    if (!scanner_take(s, ':') || scanner_done(s)) return scanner_take(s, '}');
    Str first = character_at(scanner_rest(s), 0);
    if (*s->at != '}' && scanner_rest(s).len > first.len && is_among(s->at[first.len], "<>^=")) {
        c->fill = first;
        s->at += first.len;
    }
    if (is_among(scanner_peek(s), "<>^=")) c->align = *s->at++;
    if (!scanner_take(s, '-') && is_among(scanner_peek(s), "+ ")) c->sign = *s->at++;
    c->shows_base = scanner_take(s, '#');
    if (scanner_take(s, '0') && !c->align) {
        c->align = '=';
        c->fill = STR("0");
    }
    scanner_take_digits(s, 9, &c->width);
    if (is_among(scanner_peek(s), ",_'")) c->separator = *s->at++;
    if (scanner_take(s, '.') && !scanner_take_digits(s, 9, &c->precision)) return false;
    if (char_is_letter(scanner_peek(s)) || scanner_peek(s) == '%') c->kind = *s->at++;
    return scanner_take(s, '}');
}

/* The option is the character that starts a conversion. */
static Status add_formatted(const Row *row, Text *text) {
    char opener = (char)row_option(row);
    int64_t next_arg = 1;
    for (Scanner s = scanner_of(row_text(row, 0)); !scanner_done(&s) && text->len <= LIMIT_VALUE_BYTES;) {
        char c = *s.at++;
        bool is_special = c == opener || (c == '}' && opener == '{');
        if (!is_special || scanner_take(&s, c)) {
            text_add_char(text, c);
            continue;
        }
        Conversion conversion = {.precision = NO_PRECISION, .fill = STR(" ")};
        if (c == '}' ||
            !(c == '%' ? take_percent(row, &s, &next_arg, &conversion) : take_braces(&s, &next_arg, &conversion)))
            return row_fail(row, "invalid format");
        TRY(add_converted(row, conversion, text));
    }
    return STATUS_OK;
}

static Status add_grouped_number(const Row *row, Text *text) {
    if (row_bigint(row, 1) < 0 || row_bigint(row, 1) > MAX_PRECISION)
        return row_fail(row, "number of places out of range");
    add_real(text, &(Conversion){.precision = row_bigint(row, 1), .separator = ',', .kind = 'f'}, row_double(row, 0));
    return STATUS_OK;
}

static Status add_in_base(const Row *row, Text *text) {
    int64_t base = row_bigint(row, 1), min_digits = row_has(row, 2) ? row_bigint(row, 2) : 0;
    if (row_bigint(row, 0) < 0) return row_fail(row, "negative number");
    if (base < 2 || base > 36 || min_digits < 0 || min_digits > 64) return row_fail(row, "base or length out of range");
    char digits[64], *end = digits + sizeof digits,
                     *start = magnitude_format((UInt128)row_bigint(row, 0), (uint32_t)base, min_digits, end);
    text_add(text, (Str){start, (size_t)(end - start)});
    return STATUS_OK;
}

/* The option is the ratio of the units. The tenths are rounded down. */
static Status add_size(const Row *row, Text *text) {
    uint64_t whole = (uint64_t)integer_magnitude(row_bigint(row, 0)), ratio = (uint64_t)row_option(row), rest = 0;
    size_t unit = 0;
    for (; whole >= ratio && unit < 5; unit++, whole /= ratio) rest = whole % ratio;
    text_printf(text, "%s%ju", row_bigint(row, 0) < 0 ? "-" : "", (uintmax_t)whole);
    if (unit)
        text_printf(text, ".%d %c%s", (int)(rest * 10 / ratio), (ratio == 1000 ? " kMGTP" : " KMGTP")[unit],
                    ratio == 1000 ? "B" : "iB");
    else
        text_add_c(text, whole == 1 ? " byte" : " bytes");
    return STATUS_OK;
}

/* The overload's data. */
typedef struct Writer {
    Status (*add)(const Row *row, Text *text);
} Writer;

static Status writer_kernel(const ScalarCall *call, Vector *out) {
    const Writer *writer = call_overload(call)->data;
    Text text = {.arena = call->arena};
    StringHeap heap = {0};
    for (Row row = {call, out, &heap, 0}; row.index < call->row_count; row.index++) {
        text.len = 0;
        TRY(writer->add(&row, &text));
        Str written;
        TRY(text_finish(&text, &written));
        char *room;
        TRY(row_reserve(&row, written.len, &room));
        TRY(row_give_written(&row, str_put(written, room)));
    }
    return STATUS_OK;
}

static Status prepare_values(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    for (Argument *arg = binding->args + 1; arg < binding->args + binding->arg_count; arg++)
        if (!type_is_integer(arg->type) && arg->type->id != TYPE_BOOLEAN)
            arg->type = type_of(type_is_numeric(arg->type) ? TYPE_DOUBLE : TYPE_VARCHAR);
    return STATUS_OK;
}

#define WRITES(function, choice)                                                                                       \
    TYPE_VARCHAR, .kernel = writer_kernel, .data = &(const Writer){(function)}, .option = (choice)
#define FORMATS(opener)                                                                                                \
    OVERLOADS({{TYPE_VARCHAR}, WRITES(add_formatted, opener)},                                                         \
              {{TYPE_VARCHAR, ANY}, WRITES(add_formatted, opener), .variadic = true, .prepare = prepare_values})

static const ScalarFunction functions[] = {
    {"printf", "format_string", "printf(format, value, ...)", "As in C: `%s`, `%5d`, `%.2f`; and `%,d` for thousands.",
     FORMATS('%')},
    {"format", NULL, "format(format, value, ...)", "As in Python: `{}`, `{1}`, `{:>8}`, `{:,.2f}`.", FORMATS('{')},
    {"format_number", NULL, "format_number(number, places)", "With commas between the thousands.",
     OVERLOADS({{TYPE_DOUBLE, TYPE_BIGINT}, WRITES(add_grouped_number, 0)})},
    {"format_bytes", "format_readable_size", "format_bytes(bytes)", "A size such as `1.5 MiB`.",
     OVERLOADS({{TYPE_BIGINT}, WRITES(add_size, 1024), .flags = SAFE})},
    {"format_readable_decimal_size", NULL, "formatReadableDecimalSize(bytes)", "A size such as `1.5 MB`.",
     OVERLOADS({{TYPE_BIGINT}, WRITES(add_size, 1000), .flags = SAFE})},
    {"to_base", NULL, "to_base(integer, base[, length])",
     "In a base from 2 to 36, with leading zeros up to that length.",
     OVERLOADS({{TYPE_BIGINT, TYPE_BIGINT}, WRITES(add_in_base, 0)},
               {{TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT}, WRITES(add_in_base, 0)})},
};

const ScalarFamily printf_functions = {"Formatting", functions, COUNT_OF(functions)};
