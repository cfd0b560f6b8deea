#include "format/csv/convert.h"

#include "format/csv/plain.h"
#include "format/csv/spelling.h"
#include "function/cast.h"
#include "types/time_text.h"
#include "types/value_text.h"
#include "variant/json.h"

static bool guess_holds_number(const CsvColumn *column, const SpeltNumber *number) {
    if (number->has_leading_zero) return false;
    if (column->type->id == TYPE_DOUBLE) return column->is_approximate || !csv_number_outgrows_double(number);
    if (number->is_scientific) return false;
    if (column->type->id == TYPE_DECIMAL) return number->scale <= column->type->scale;
    return !number->has_fraction && !number->is_accounting && (!number->is_like_phone || column->is_signed);
}

static bool read_number(CsvConversion *conversion, Str cell, Value *out) {
    const CsvColumn *column = conversion->column;
    SpeltNumber number;
    bool is_ambiguous;
    uint8_t styles = csv_read_number(conversion->options, cell, column->styles, &number, &is_ambiguous);
    if (is_ambiguous) conversion->doubtful_cell = cell.ptr;
    /* A cast takes more, such as 0x1F; but it would take a point for what it is not. */
    if (!styles) return column->is_given && column->styles & STYLE_POINT && value_parse(NULL, cell, column->type, out);
    if (is_ambiguous || (!column->is_given && (styles != column->styles || !guess_holds_number(column, &number))))
        return false;
    if (column->is_given && styles == STYLE_COMMA && number.has_fraction && type_is_integer(column->type)) return false;
    return value_parse(NULL, spelt_number_text(&number), column->type, out);
}

static bool read_moment(CsvConversion *conversion, Str cell, Value *out) {
    const CsvColumn *column = conversion->column;
    const Type *type = column->type;
    SpeltMoment moment;
    bool is_ambiguous;
    if (!csv_read_moment(conversion->options, cell, column->styles, &moment, &is_ambiguous)) {
        /* A cast would take the 31 of 31/01/26 for a year. */
        Scanner s = scanner_trimmed(cell);
        int64_t first;
        return column->is_given && scanner_take_digits(&s, 3, &first) - 1 >= 2 &&
               value_parse(conversion->zone, cell, type, out);
    }
    if (is_ambiguous) conversion->doubtful_cell = cell.ptr;
    bool loses_nanos = moment.nanos % NANOS_PER_MICRO && !type_has_nanos(type) && !column->is_approximate;
    bool loses_part = (moment.has_time && type->id == TYPE_DATE) || (moment.has_offset && !type_is_zoned(type));
    if (is_ambiguous || (!column->is_given && (loses_part || loses_nanos))) return false;
    *out = value_integer(type, moment.days);
    if (type->id == TYPE_DATE) return true;
    int64_t ticks, per_day = type_ticks_per_day(type);
    int64_t nanos = moment.nanos - (type_is_zoned(type) ? moment.offset_seconds * NANOS_PER_SECOND : 0);
    bool is_finite = date_is_finite(moment.days);
    if (is_finite ? !timestamp_make(moment.days, floor_divide(nanos, NANOS_PER_DAY / per_day), per_day, &ticks)
                  : !timestamp_from_date(moment.days, per_day, &ticks))
        return false;
    out->integer =
        type_is_zoned(type) && !moment.has_offset ? zone_to_instant(conversion->zone, ticks, per_day) : ticks;
    return true;
}

static bool read_value(CsvConversion *conversion, Str cell, Value *out) {
    const CsvColumn *column = conversion->column;
    const Type *type = column->type;
    int64_t nanos;
    bool is_short;
    if (type_is_numeric(type)) return read_number(conversion, cell, out);
    if (type->id == TYPE_DATE || type_is_timestamp(type)) return read_moment(conversion, cell, out);
    if (type_is_time(type) && csv_read_time(cell, &nanos)) {
        *out = value_integer(type, type_has_nanos(type) ? nanos : nanos / NANOS_PER_MICRO);
        return column->is_given || type_has_nanos(type) || nanos % NANOS_PER_MICRO == 0;
    }
    Truth truth = type->id == TYPE_BOOLEAN ? csv_read_truth(cell, &is_short) : TRUTH_NONE;
    *out = value_boolean(truth == TRUTH_TRUE);
    return truth || (column->is_given && value_parse(conversion->zone, cell, type, out));
}

static NO_INLINE void convert_spelt(CsvConversion *conversion, const Vector *cells, uint32_t row, void *data) {
    const Type *type = conversion->column->type;
    size_t bytes = physical_bytes(type->physical);
    Value value;
    memset((char *)data + row * bytes, 0, bytes);
    if (read_value(conversion, ((const Str *)cells->data)[row], &value))
        value_store(&value, data, row);
    else
        conversion->failures[conversion->failure_count++] = row;
}

typedef enum Shortcut {
    SHORTCUT_NONE,
    SHORTCUT_BOOLEAN,
    SHORTCUT_INTEGER,
    SHORTCUT_BIGINT,
    SHORTCUT_DOUBLE,
    SHORTCUT_DECIMAL, /* in 64 bits */
    SHORTCUT_DATE,
    SHORTCUT_TIMESTAMP,
    SHORTCUT_INSTANT,
} Shortcut;

ALWAYS_INLINE bool convert_plain(Shortcut shortcut, const Type *type, char point, Str cell, void *data, uint32_t row) {
    int64_t integer = 0;
    PlainNumber number;
    switch (shortcut) {
    case SHORTCUT_NONE: return false;
    case SHORTCUT_BOOLEAN: return plain_truth(cell, (uint8_t *)data + row);
    case SHORTCUT_INTEGER:
        if (!plain_integer(cell, &integer)) return false;
        return (((int32_t *)data)[row] = (int32_t)integer) == integer;
    case SHORTCUT_BIGINT: return plain_integer(cell, (int64_t *)data + row);
    case SHORTCUT_DOUBLE: return plain_double(cell, point, (double *)data + row);
    case SHORTCUT_DECIMAL:
        if (!plain_number(cell, point, &number) || number.scale > type->scale ||
            number.whole_digits + type->scale > type->precision)
            return false;
        integer = (int64_t)number.digits * (int64_t)powers_of_ten[type->scale - number.scale];
        ((int64_t *)data)[row] = number.negative ? -integer : integer;
        return true;
    case SHORTCUT_DATE: return plain_date(cell, (int32_t *)data + row);
    case SHORTCUT_TIMESTAMP: return plain_timestamp(cell, (int64_t *)data + row);
    case SHORTCUT_INSTANT: return plain_instant(cell, (int64_t *)data + row);
    }
    UNREACHABLE();
}

ALWAYS_INLINE void convert_loop(Shortcut shortcut, CsvConversion *conversion, const Vector *cells, void *data) {
    const Type *type = conversion->column->type;
    const Str *texts = cells->data;
    const uint8_t *valid = cells->valid;
    uint8_t styles = conversion->column->styles;
    char point = styles == STYLE_POINT ? '.' : styles == STYLE_COMMA ? ',' : '0'; /* a digit is never taken for one */
    if (valid) memset(data, 0, cells->count * physical_bytes(type->physical));
    for (uint32_t row = 0, count = cells->count; row < count; row++)
        if ((!valid || valid[row]) && UNLIKELY(!convert_plain(shortcut, type, point, texts[row], data, row)))
            convert_spelt(conversion, cells, row, data);
}

static void convert_fixed(CsvConversion *conversion, const Vector *cells, void *data) {
    const Type *type = conversion->column->type;
    bool has_format = conversion->options->date_format || conversion->options->timestamp_format;
    if (type->id == TYPE_BOOLEAN)
        convert_loop(SHORTCUT_BOOLEAN, conversion, cells, data);
    else if (type->id == TYPE_INTEGER)
        convert_loop(SHORTCUT_INTEGER, conversion, cells, data);
    else if (type->id == TYPE_BIGINT)
        convert_loop(SHORTCUT_BIGINT, conversion, cells, data);
    else if (type->id == TYPE_DOUBLE)
        convert_loop(SHORTCUT_DOUBLE, conversion, cells, data);
    else if (type->id == TYPE_DECIMAL && type->physical == PHYSICAL_I64)
        convert_loop(SHORTCUT_DECIMAL, conversion, cells, data);
    else if (type->id == TYPE_DATE && !has_format)
        convert_loop(SHORTCUT_DATE, conversion, cells, data);
    else if (type->id == TYPE_TIMESTAMP && !has_format)
        convert_loop(SHORTCUT_TIMESTAMP, conversion, cells, data);
    else if (type->id == TYPE_TIMESTAMPTZ && !has_format)
        convert_loop(SHORTCUT_INSTANT, conversion, cells, data);
    else
        convert_loop(SHORTCUT_NONE, conversion, cells, data);
}

/* A Variant's cell is JSON, as the writer makes it, or else a string. */
static Status convert_variants(const CsvConversion *conversion, const Vector *cells, Vector *out) {
    JsonParser parser = json_parser(conversion->arena);
    TRY(cast_vector(conversion->arena, conversion->error, cells, conversion->column->type, CAST_OR_FAIL, out));
    TRY(vector_flatten(conversion->arena, out, out));
    for (uint32_t row = 0; row < cells->count; row++) {
        Str document;
        if (vector_is_null(cells, row)) continue;
        Status status = json_parse(&parser, ((const Str *)cells->data)[row], &document);
        if (status == STATUS_MEMORY) return status;
        if (status == STATUS_OK) ((Str *)out->data)[row] = document;
    }
    return STATUS_OK;
}

static Status convert_by_cast(CsvConversion *conversion, const Vector *cells, Vector *out) {
    const Type *type = conversion->column->type;
    TRY(cast_vector_in(conversion->zone, conversion->arena, conversion->error, cells, type, CAST_OR_NULL, out));
    for (uint32_t row = 0; row < cells->count; row++) {
        if (vector_is_null(cells, row)) continue;
        Value cell = value_varchar(((const Str *)cells->data)[row]), value;
        /* TRY_CAST makes a NULL of a bad element within a list or struct, which has to be a bad row. */
        Status status = vector_is_null(out, row) ? STATUS_VALUE : STATUS_OK;
        if (status == STATUS_OK && type_is_nested(type))
            status = cast_value_in(conversion->zone, conversion->arena, conversion->error, &cell, type, CAST_OR_FAIL,
                                   &value);
        if (status != STATUS_VALUE) TRY(status);
        if (status != STATUS_VALUE) continue;
        error_clear(conversion->error);
        conversion->failures[conversion->failure_count++] = row;
    }
    return STATUS_OK;
}

Status csv_convert(CsvConversion *conversion, const Vector *cells, Vector *out) {
    const Type *type = conversion->column->type;
    *out = *cells;
    if (type->id == TYPE_VARCHAR) return STATUS_OK;
    if (type->id == TYPE_VARIANT) return convert_variants(conversion, cells, out);
    if (type->physical == PHYSICAL_STRING || type_is_nested(type) || type->id == TYPE_NULL)
        return convert_by_cast(conversion, cells, out);
    TRY(vector_new(conversion->arena, type, cells->count, out));
    out->valid = cells->valid;
    convert_fixed(conversion, cells, out->data);
    return STATUS_OK;
}
