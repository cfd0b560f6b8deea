#include "types/value_text.h"

#include <math.h>

#include "types/bytes_text.h"
#include "types/coerce.h"
#include "types/time_text.h"

#define DESCRIPTION_MAX_BYTES 200

typedef void ValueWriter(const Zone *zone, const Value *value, Text *text);

static char *format_in_style(const Zone *zone, const Value *value, TimeStyle style, char *out) {
    const Type *type = value->type;
    switch (type->id) {
    case TYPE_BOOLEAN: return word_format(value->integer ? "true" : "false", out);
    case TYPE_FLOAT:
    case TYPE_DOUBLE: return real_format(value->real, type->physical, out);
    case TYPE_UUID: return uuid_format(value->integer, out);
    case TYPE_DATE: return date_format((int32_t)value->integer, out);
    case TYPE_TIME:
    case TYPE_TIME_NS: return time_format((int64_t)value->integer, type, style, out);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_NS:
    case TYPE_TIMESTAMPTZ:
    case TYPE_TIMESTAMPTZ_NS: return timestamp_format((int64_t)value->integer, type, zone, style, out);
    case TYPE_INTERVAL: return interval_format(value->interval, out);
    default: return decimal_format(value->integer, type->scale, out);
    }
}

char *value_format(const Zone *zone, const Value *value, char *out) {
    char *end = format_in_style(zone, value, TIME_STYLE_SQL, out);
    if (value->type->id != TYPE_DECIMAL || value->type->scale < value->type->precision) return end;
    char *zero = out + (*out == '-'); /* A type with no whole digits shows none. */
    memmove(zero, zero + 1, (size_t)(end - zero - 1));
    return end - 1;
}

static bool boolean_parse(Str text, Int128 *out) {
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *out = i % 2;
        if (str_equal_nocase(text, str_from_c(words[i]))) return true;
    }
    return false;
}

bool value_parse(const Zone *zone, Str text, const Type *type, Value *out) {
    *out = (Value){.type = type};
    int32_t days = 0;
    int64_t ticks = 0;
    bool valid;
    switch (type->id) {
    case TYPE_NULL: return false;
    case TYPE_BOOLEAN: return boolean_parse(text, &out->integer);
    case TYPE_FLOAT:
    case TYPE_DOUBLE: return real_parse(text, type->physical, &out->real);
    case TYPE_DECIMAL:
        return decimal_parse(text, type->scale, &out->integer) && range_holds(type_range(type), out->integer);
    case TYPE_UUID: return uuid_parse(text, &out->integer);
    case TYPE_INTERVAL: return interval_parse(text, &out->interval);
    case TYPE_DATE:
        valid = date_parse(text, &days);
        out->integer = days;
        return valid;
    default:
        if (type_is_integer(type))
            return integer_parse(text, &out->integer) && range_holds(type_range(type), out->integer);
        valid = type_is_time(type) ? time_parse(text, type, &ticks) : timestamp_parse(text, type, zone, &ticks);
        out->integer = ticks;
        return valid;
    }
}

/* With a backslash before each quote and backslash. */
static void write_escaped(Str string, Text *text) {
    text_add_char(text, '\'');
    for (size_t i = 0; i < string.len; i++) {
        if (string.ptr[i] == '\'' || string.ptr[i] == '\\') text_add_char(text, '\\');
        text_add_char(text, string.ptr[i]);
    }
    text_add_char(text, '\'');
}

/* Whether, inside a nested value, it would read back as something else. */
static bool needs_quotes(Str string) {
    static const bool is_special[256] = {
        ['"'] = true, ['\''] = true, ['('] = true, [')'] = true, [','] = true, [':'] = true,
        ['='] = true, ['['] = true,  [']'] = true, ['{'] = true, ['}'] = true, ['\\'] = true};
    if (!string.len || char_is_space(string.ptr[0]) || char_is_space(string.ptr[string.len - 1])) return true;
    for (size_t i = 0; i < string.len; i++)
        if (is_special[(uint8_t)string.ptr[i]]) return true;
    return str_equal_nocase(string, STR("null"));
}

/* False for a container or the Variant null, which only JSON can spell. */
static bool unwrap_scalar(Str variant, Text *text, Value *out) {
    if (variant_kind(variant) >= VARIANT_ARRAY) return false;
    text->failed |= variant_ref_scalar(text->arena, variant_root(variant), out) != STATUS_OK;
    return !text->failed;
}

static void write_variant(const Zone *zone, Str variant, ValueWriter *write_scalar, Text *text) {
    Value scalar;
    if (unwrap_scalar(variant, text, &scalar))
        write_scalar(zone, &scalar, text);
    else
        variant_write_json(zone, variant_root(variant), text);
}

static void write_item(const Zone *zone, const Value *item, Text *text) {
    if (!item->is_null && item->type->id == TYPE_VARIANT) {
        write_variant(zone, item->bytes, write_item, text);
        return;
    }
    size_t start = text->len;
    value_write_text_in(zone, item, text);
    if (item->is_null || type_is_nested(item->type) || type_is_numeric(item->type) || text->failed) return;
    Str plain = {text->ptr + start, text->len - start};
    if (!needs_quotes(plain)) return;
    write_escaped(plain, text); /* A buffer that is outgrown stays in the arena, so `plain` stays readable. */
    if (text->failed) return;
    text->len -= plain.len;
    memmove(text->ptr + start, text->ptr + start + plain.len, text->len - start);
}

/* The punctuation that the text and SQL forms share. */
static void write_nested(const Zone *zone, const Value *value, ValueWriter *write, const char *key_separator,
                         Text *text) {
    const Type *type = value->type;
    bool is_tuple = type_is_unnamed_struct(type);
    const char *brackets = type->id == TYPE_LIST ? "[]" : is_tuple ? "()" : "{}";
    text_add_char(text, brackets[0]);
    for (uint32_t i = 0; i < value->item_count; i++) {
        const Value *item = &value->items[i];
        if (i) text_add_c(text, ", ");
        if (type->id == TYPE_MAP && !item->is_null) {
            write(zone, &item->items[0], text);
            text_add_c(text, key_separator);
            item = &item->items[1];
        } else if (type->id == TYPE_STRUCT && !is_tuple) {
            write_escaped(type->fields[i].name, text);
            text_add_c(text, ": ");
        }
        write(zone, item, text);
    }
    if (is_tuple && value->item_count == 1) text_add_char(text, ',');
    text_add_char(text, brackets[1]);
}

void value_write_text_in(const Zone *zone, const Value *value, Text *text) {
    if (value->is_null) {
        text_add_c(text, "NULL");
    } else if (value->type->id == TYPE_VARCHAR) {
        text_add(text, value->bytes);
    } else if (value->type->id == TYPE_BLOB) {
        blob_write(value->bytes, text);
    } else if (value->type->id == TYPE_VARIANT) {
        write_variant(zone, value->bytes, value_write_text_in, text);
    } else if (type_is_nested(value->type)) {
        write_nested(zone, value, write_item, "=", text);
    } else {
        char *room = text_room(text, FORMAT_MAX_BYTES);
        if (room) text->len += (size_t)(value_format(zone, value, room) - room);
    }
}

void value_write_text(const Value *value, Text *text) { value_write_text_in(NULL, value, text); }

static void write_sql_string(Str string, Text *text) {
    text_add_char(text, '\'');
    for (size_t i = 0; i < string.len; i++) {
        if (string.ptr[i] == '\'') text_add_char(text, '\'');
        text_add_char(text, string.ptr[i]);
    }
    text_add_char(text, '\'');
}

static void write_sql(const Zone *zone, const Value *value, Text *text);

static void write_variant_sql(const Zone *zone, Str variant, Text *text) {
    Value scalar;
    if (unwrap_scalar(variant, text, &scalar)) {
        write_sql(zone, &scalar, text);
        text_add_c(text, "::VARIANT");
        return;
    }
    Text json = {.arena = text->arena};
    variant_write_json(zone, variant_root(variant), &json);
    text->failed |= json.failed;
    text_add_c(text, "parse_json(");
    write_sql_string((Str){json.ptr, json.len}, text);
    text_add_char(text, ')');
}

static void write_sql(const Zone *zone, const Value *value, Text *text) {
    const Type *type = value->type;
    if (value->is_null || type->id == TYPE_BOOLEAN ||
        (type_is_numeric(type) && (!type_is_float(type) || isfinite(value->real)))) {
        value_write_text(value, text);
    } else if (type->id == TYPE_VARCHAR) {
        write_sql_string(value->bytes, text);
    } else if (type->id == TYPE_VARIANT) {
        write_variant_sql(zone, value->bytes, text);
    } else if (type_is_nested(type)) {
        if (type->id == TYPE_MAP) text_add_c(text, "MAP ");
        write_nested(zone, value, write_sql, ": ", text);
    } else {
        text_add_char(text, '\'');
        value_write_text_in(zone, value, text);
        text_add_c(text, "'::");
        type_write(type, text);
    }
}

void value_write_sql(const Value *value, Text *text) { write_sql(NULL, value, text); }

const char *value_describe(Arena *arena, const Value *value) {
    Value shown = *value;
    if (!shown.is_null && (shown.type->id == TYPE_VARCHAR || shown.type->id == TYPE_BLOB))
        shown.bytes.len = MIN(shown.bytes.len, DESCRIPTION_MAX_BYTES);
    Text text = {.arena = arena};
    value_write_sql(&shown, &text);
    if (text.len > DESCRIPTION_MAX_BYTES) {
        text.len = DESCRIPTION_MAX_BYTES - 4;
        while (((uint8_t)text.ptr[text.len] & 0xC0) == 0x80) text.len--;
        text_add_c(&text, "...");
    }
    for (size_t i = 0; i < text.len; i++) /* A message is one line, and is shown on a terminal. */
        if ((uint8_t)text.ptr[i] < ' ') text.ptr[i] = ' ';
    Str description;
    return text_finish(&text, &description) == STATUS_OK ? description.ptr : "?";
}

/* Whether any of the eight bytes is a control character, a quote or a backslash. */
static bool word_needs_json_escape(uint64_t word) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t borrows = (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
    return borrows & ~word & ones * 0x80;
}

static void write_json_escape(char c, Text *text) {
    static const char short_forms[] = {
        ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['"'] = '"', ['\\'] = '\\'};
    char escape[6] = {'\\', short_forms[(uint8_t)c], '0', '0'};
    bool is_short = escape[1];
    if (!is_short) escape[1] = 'u';
    hex_format((Str){&c, 1}, LOWER_CASE, escape + 4);
    text_add(text, (Str){escape, is_short ? 2 : sizeof escape});
}

void json_write_string(Str string, Text *text) {
    text_add_char(text, '"');
    size_t written = 0, at = 0;
    while (at + 8 <= string.len && !word_needs_json_escape(load_u64(string.ptr + at))) at += 8;
    for (; at < string.len; at++) {
        char c = string.ptr[at];
        if (LIKELY((uint8_t)c >= ' ' && c != '"' && c != '\\')) continue;
        text_add(text, (Str){string.ptr + written, at - written});
        write_json_escape(c, text);
        written = at + 1;
    }
    if (written < at) text_add(text, (Str){string.ptr + written, at - written});
    text_add_char(text, '"');
}

static void write_json_items(const Zone *zone, const Value *value, bool as_object, Text *text) {
    text_add_char(text, as_object ? '{' : '[');
    for (uint32_t i = 0; i < value->item_count; i++) {
        if (i) text_add_char(text, ',');
        if (as_object) {
            json_write_string(value->type->fields[i].name, text);
            text_add_char(text, ':');
        }
        if (value->type->id == TYPE_MAP && !value->items[i].is_null)
            write_json_items(zone, &value->items[i], false, text);
        else
            value_write_json(zone, &value->items[i], text);
    }
    text_add_char(text, as_object ? '}' : ']');
}

static char *json_format(const Zone *zone, const Value *value, char *out) {
    const Type *type = value->type;
    if (type_is_float(type) && !isfinite(value->real))
        return word_format(isnan(value->real) ? "\"NaN\"" : value->real > 0 ? "\"Infinity\"" : "\"-Infinity\"", out);
    if (type->id == TYPE_BLOB) return word_format("\"", hex_format(value->bytes, LOWER_CASE, word_format("\"0x", out)));
    if (type->id == TYPE_BOOLEAN || type_is_numeric(type)) return format_in_style(zone, value, TIME_STYLE_JSON, out);
    return word_format("\"", format_in_style(zone, value, TIME_STYLE_JSON, word_format("\"", out)));
}

void value_write_json(const Zone *zone, const Value *value, Text *text) {
    const Type *type = value->type;
    if (value->is_null) {
        text_add(text, STR("null"));
    } else if (type->id == TYPE_VARCHAR) {
        json_write_string(value->bytes, text);
    } else if (type->id == TYPE_VARIANT) {
        variant_write_json(zone, variant_root(value->bytes), text);
    } else if (type_is_nested(type)) {
        write_json_items(zone, value, type->id == TYPE_STRUCT && !type_is_unnamed_struct(type), text);
    } else {
        char *room = text_room(text, FORMAT_MAX_BYTES + (type->id == TYPE_BLOB ? 2 * value->bytes.len : 0));
        if (room) text->len += (size_t)(json_format(zone, value, room) - room);
    }
}

/* Returns what follows the value. */
static VariantRef write_variant_json(const Zone *zone, VariantRef ref, Text *text) {
    VariantKind kind = variant_ref_kind(ref);
    VariantRef next = variant_ref_advance(ref);
    if (kind != VARIANT_ARRAY && kind != VARIANT_OBJECT) {
        Value scalar;
        text->failed |= variant_ref_scalar(text->arena, ref, &scalar) != STATUS_OK;
        if (!text->failed) value_write_json(zone, &scalar, text);
        return next;
    }
    text_add_char(text, kind == VARIANT_OBJECT ? '{' : '[');
    for (size_t i = 0; !variant_ref_is_end(next); i++) {
        if (i) text_add_char(text, kind == VARIANT_OBJECT && i % 2 ? ':' : ',');
        next = write_variant_json(zone, next, text);
    }
    text_add_char(text, kind == VARIANT_OBJECT ? '}' : ']');
    return variant_ref_advance(next);
}

void variant_write_json(const Zone *zone, VariantRef ref, Text *text) { write_variant_json(zone, ref, text); }
