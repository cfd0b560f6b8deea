/* function/cast/spark.c: the casts of variant_get, which are Spark's in its ANSI mode.
 *
 * Fractions are cut off, not rounded; text must be spelt more strictly; numbers and instants convert as seconds; and
 * doubles are written as in Java. For a type that Spark lacks, the rules are those of its nearest kin. */
#include <math.h>

#include "function/cast/family.h"
#include "function/variant.h"
#include "types/characters.h"
#include "types/time_text.h"
#include "types/value_text.h"

#define MICROSECOND_DIGITS 6
#define HOURS_PER_DAY 24

static bool covers(const Type *from, const Type *to) {
    if (type_is_nested(to) || to->id == TYPE_INTERVAL) return false;
    if ((type_is_numeric(from) && type_is_zoned(to)) || (type_is_zoned(from) && type_is_numeric(to))) return true;
    if (from->id == TYPE_UUID || from->id == TYPE_BLOB) return to->id == from->id || to->id == TYPE_VARCHAR;
    return cast_exists(from, to) && !(type_is_timestamp(from) && type_is_time(to));
}

bool spark_cast_is_plain(const Type *from, const Type *to) {
    if (!covers(from, to) || !cast_exists(from, to)) return false;
    if (type_equal(from, to)) return true;
    if (from->id == TYPE_VARCHAR) return to->id == TYPE_UUID || type_is_time(to);
    if (to->id == TYPE_VARCHAR) return !type_is_float(from) && !type_is_zoned(from) && from->id != TYPE_BLOB;
    if (type_is_float(from)) return to->id == TYPE_DOUBLE || to->id == TYPE_BOOLEAN;
    return !from->scale || !type_is_integer(to);
}

static Str text_between(const char *start, const char *end) { return (Str){start, (size_t)(end - start)}; }

static bool has_any_of(Str text, const char *characters) {
    for (size_t i = 0; i < text.len; i++)
        if (strchr(characters, text.ptr[i])) return true;
    return false;
}

static bool is_digits(Str text) {
    for (size_t i = 0; i < text.len; i++)
        if (!char_is_digit(text.ptr[i])) return false;
    return text.len;
}

/* A date may stop after its year or month, and whatever follows a whole one after a space or a T is ignored. */
static bool parse_date(Scanner *s, int32_t *days) {
    bool negative = scanner_take_sign(s);
    int64_t year, month = 1, day = 1;
    if (scanner_take_digits(s, 7, &year) < 4) return false;
    if (!scanner_done(s) && !(scanner_take(s, '-') && scanner_take_digits(s, 2, &month))) return false;
    if (!scanner_done(s) && !(scanner_take(s, '-') && scanner_take_digits(s, 2, &day))) return false;
    if (!scanner_done(s) && *s->at != ' ' && *s->at != 'T') return false;
    return date_make(negative ? -year : year, month, day, days);
}

static bool parse_instant(const Zone *zone, Scanner s, Value *out) {
    const Type *to = out->type;
    Str text = scanner_rest(&s);
    int32_t days;
    if (!parse_date(&s, &days)) return false;
    out->integer = days;
    if (to->id == TYPE_DATE) return true;
    int64_t hour = 0, ticks;
    if (!scanner_done(&s)) { /* A time may stop after its hour. */
        s.at++;
        if (!scanner_take_digits(&s, 2, &hour) || hour >= HOURS_PER_DAY) return false;
        if (!scanner_done(&s)) return value_parse(zone, text, to, out);
    }
    if (!timestamp_make(days, (Int128)hour * (type_ticks_per_day(to) / HOURS_PER_DAY), type_ticks_per_day(to), &ticks))
        return false;
    out->integer = zone_to_instant(zone_for_type(zone, to), ticks, type_ticks_per_day(to));
    return true;
}

static bool convert_text(const Cast *cast, const Value *in, Value *out) {
    const Type *to = out->type;
    if (to->id == TYPE_BLOB) {
        out->bytes = in->bytes;
        return true;
    }
    Scanner s = scanner_trimmed(in->bytes);
    if (to->id == TYPE_DATE || type_is_timestamp(to)) return parse_instant(cast->zone, s, out);
    Str text = scanner_rest(&s);
    scanner_take_sign(&s);
    if (type_is_integer(to) ? !is_digits(scanner_rest(&s)) : has_any_of(text, "_")) return false;
    /* Java lets a numeral end in the letter of its type. */
    if (type_is_float(to) && text.len > 1 && has_any_of(str_slice(text, text.len - 1, text.len), "dDfF") &&
        has_any_of(str_slice(text, text.len - 2, text.len - 1), "0123456789."))
        text.len--;
    return value_parse(NULL, text, to, out);
}

/* From whole units of 10^-scale. */
static bool give_exact(Int128 unscaled, uint32_t scale, Value *out) {
    const Type *to = out->type;
    if (type_is_float(to)) {
        double real = decimal_to_double(unscaled, scale);
        out->real = to->id == TYPE_FLOAT ? (float)real : real;
        return true;
    }
    if (to->id == TYPE_DECIMAL)
        return decimal_rescale(unscaled, scale, to->scale, &out->integer) && range_holds(type_range(to), out->integer);
    uint32_t kept = !type_is_zoned(to) ? 0 : type_has_nanos(to) ? MICROSECOND_DIGITS + 3 : MICROSECOND_DIGITS;
    if (scale > kept)
        out->integer = unscaled / powers_of_ten[scale - kept];
    else if (!decimal_rescale(unscaled, scale, kept, &out->integer))
        return false;
    return range_holds(type_range(to), out->integer);
}

static bool convert_real(double real, Value *out) {
    const Type *to = out->type;
    if (to->id == TYPE_FLOAT) {
        out->real = (float)real;
        return true;
    }
    if (to->id == TYPE_DECIMAL) { /* It is the shortest digits that are rounded, so 1.005 gives 1.01. */
        char digits[FORMAT_MAX_BYTES];
        return value_parse(NULL, text_between(digits, real_format(real, PHYSICAL_F64, digits)), to, out);
    }
    if (type_is_zoned(to)) real *= type_has_nanos(to) ? NANOS_PER_SECOND : MICROS_PER_SECOND;
    return integer_from_double(trunc(real), &out->integer) && range_holds(type_range(to), out->integer);
}

static bool convert(const Cast *cast, const Value *in, Value *out) {
    const Type *from = in->type;
    if (from->id == TYPE_VARCHAR) return convert_text(cast, in, out);
    if (from->id == TYPE_BLOB) {
        out->bytes = in->bytes;
        return str_is_utf8(in->bytes);
    }
    if (type_is_float(from)) return convert_real(in->real, out);
    if (!type_is_zoned(from)) return give_exact(in->integer, from->scale, out);
    uint32_t scale = type_has_nanos(from) ? MICROSECOND_DIGITS + 3 : MICROSECOND_DIGITS;
    if (!timestamp_is_finite((int64_t)in->integer)) return false;
    if (!type_is_integer(out->type)) return give_exact(in->integer, scale, out);
    return give_exact(integer_divide(in->integer, powers_of_ten[scale], ROUND_DOWN), 0, out);
}

/* 1.0E7, 1.0E-4 and plain digits between them. */
static char *java_real_format(double real, Physical physical, char *out) {
    if (!isfinite(real)) return word_format(isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity", out);
    if (real == 0 || (fabs(real) >= 1e-3 && fabs(real) < 1e7)) return real_format(real, physical, out);
    char shortest[FORMAT_MAX_BYTES], digits[FORMAT_MAX_BYTES];
    Numeral numeral;
    numeral_parse(text_between(shortest, real_format(real, physical, shortest)), &numeral);
    size_t count = (size_t)(digits_format(numeral.leading, 1, digits) - digits);
    while (digits[count - 1] == '0') count--;
    if (numeral.negative) *out++ = '-';
    *out++ = digits[0];
    *out++ = '.';
    *out = '0';
    memcpy(out, digits + 1, count - 1);
    out += MAX(count - 1, 1);
    *out++ = 'E';
    return integer_format(numeral.exponent + numeral.digit_count - 1, out);
}

/* Of reals, and of instants, which show the zone's clock without its offset. */
static Status to_text(const Cast *cast) {
    const Type *from = cast->in->type;
    for (uint32_t row = 0; row < cast->in->count; row++) {
        Value value = value_load(from, cast->in->data, row);
        char room[FORMAT_MAX_BYTES], *end;
        if (type_is_float(from)) {
            end = java_real_format(value.real, from->physical, room);
        } else {
            value.integer = zone_to_clock(cast->zone, (int64_t)value.integer, type_ticks_per_day(from));
            value.type = type_of(type_has_nanos(from) ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP);
            end = value_format(NULL, &value, room);
        }
        TRY(str_copy(cast->arena, text_between(room, end), &((Str *)cast->out->data)[row]));
    }
    return STATUS_OK;
}

static Status run(const Cast *cast) {
    if (cast->out->type->id == TYPE_VARCHAR && cast->in->type->id != TYPE_BLOB) return to_text(cast);
    return cast_each_value(cast, convert);
}

const CastFamily spark_casts = {.covers = covers, .run = run};

static Status cast_as_spark(const ScalarCall *call, CastMode mode, Vector *out) {
    if (out->type->id == TYPE_VARIANT) {
        *out = call->args[0];
        return STATUS_OK;
    }
    Cast how = {.arena = call->arena, .error = call->error, .mode = mode, .zone = call->data, .is_sparks = true};
    return cast_run(&how, &from_variant_casts, call->args, out->type, out);
}

static Status spark_cast_kernel(const ScalarCall *call, Vector *out) { return cast_as_spark(call, CAST_OR_FAIL, out); }
Status try_spark_cast_kernel(const ScalarCall *call, Vector *out) { return cast_as_spark(call, CAST_OR_NULL, out); }

static Status bind(ScalarBinding *binding) {
    bool is_strict = binding->function == &function_spark_cast;
    binding->kernel = is_strict ? spark_cast_kernel : try_spark_cast_kernel;
    binding->flags = is_strict ? 0 : FUNCTION_CANNOT_FAIL;
    binding->data = binding->zone;
    return STATUS_OK;
}

const ScalarFunction function_spark_cast = {.name = "spark_cast", .usage = "spark_cast(variant)", .bind = bind};
const ScalarFunction function_try_spark_cast = {
    .name = "try_spark_cast", .usage = "try_spark_cast(variant)", .bind = bind};
