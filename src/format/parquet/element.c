#include "format/parquet/element.h"

#define INT96_BYTES 12
#define INTERVAL_BYTES 12
#define UUID_BYTES 16
#define FLOAT16_BYTES 2

/* By ConvertedType. Timestamps that have only this annotation have no zone, as in DuckDB. */
static const Annotation converted_types[] = {
    {.logical = LOGICAL_STRING},
    {.logical = LOGICAL_MAP},
    {.logical = LOGICAL_MAP}, /* MAP_KEY_VALUE: old writers put it where MAP belongs */
    {.logical = LOGICAL_LIST},
    {.logical = LOGICAL_ENUM},
    {.logical = LOGICAL_DECIMAL},
    {.logical = LOGICAL_DATE},
    {.logical = LOGICAL_TIME, .unit = UNIT_MILLIS},
    {.logical = LOGICAL_TIME, .unit = UNIT_MICROS},
    {.logical = LOGICAL_TIMESTAMP, .unit = UNIT_MILLIS},
    {.logical = LOGICAL_TIMESTAMP, .unit = UNIT_MICROS},
    {.logical = LOGICAL_INTEGER, .bits = 8},
    {.logical = LOGICAL_INTEGER, .bits = 16},
    {.logical = LOGICAL_INTEGER, .bits = 32},
    {.logical = LOGICAL_INTEGER, .bits = 64},
    {.logical = LOGICAL_INTEGER, .bits = 8, .is_signed = true},
    {.logical = LOGICAL_INTEGER, .bits = 16, .is_signed = true},
    {.logical = LOGICAL_INTEGER, .bits = 32, .is_signed = true},
    {.logical = LOGICAL_INTEGER, .bits = 64, .is_signed = true},
    {.logical = LOGICAL_JSON},
    {.logical = LOGICAL_BSON},
    {.logical = LOGICAL_INTERVAL},
};

static void parse_parameter(Thrift *in, ThriftField field, Annotation *out) {
    bool has_unit = out->logical == LOGICAL_TIME || out->logical == LOGICAL_TIMESTAMP;
    if (out->logical == LOGICAL_DECIMAL && field.id == 1)
        out->scale = thrift_integer(in, field.type);
    else if (out->logical == LOGICAL_DECIMAL && field.id == 2)
        out->precision = thrift_integer(in, field.type);
    else if (out->logical == LOGICAL_INTEGER && field.id == 1)
        out->bits = thrift_integer(in, field.type);
    else if (out->logical == LOGICAL_INTEGER && field.id == 2)
        out->is_signed = thrift_boolean(in, field.type);
    else if (has_unit && field.id == 1)
        out->is_utc = thrift_boolean(in, field.type);
    else if (has_unit && field.id == 2)
        out->unit = thrift_union_member(in, field.type);
    else if (out->is_variant && field.id == 1)
        out->variant_version = thrift_integer(in, field.type);
    else
        thrift_skip(in, field.type);
}

static void parse_logical_type(Thrift *in, ThriftType type, Annotation *out) {
    if (!thrift_enter(in, type)) return;
    for (ThriftField member = {0}; thrift_next(in, &member);) {
        out->logical = (Logical)MIN(member.id, LOGICAL_OTHER);
        out->is_variant = member.id == VARIANT_MEMBER;
        out->variant_version = VARIANT_VERSION;
        if (!thrift_enter(in, member.type)) continue;
        for (ThriftField field = {0}; thrift_next(in, &field);) parse_parameter(in, field, out);
        if (out->unit > UNIT_NANOS) *out = (Annotation){.logical = LOGICAL_OTHER};
    }
}

void element_parse(Thrift *in, SchemaElement *out) {
    *out = (SchemaElement){.stored = -1, .fixed_bytes = -1, .repetition = -1, .child_count = -1, .field_id = -1};
    int64_t converted = -1, scale = 0, precision = 0;
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        switch (field.id) {
        case 1: out->stored = thrift_integer(in, field.type); break;
        case 2: out->fixed_bytes = thrift_integer(in, field.type); break;
        case 3: out->repetition = thrift_integer(in, field.type); break;
        case 4: out->name = thrift_binary(in, field.type); break;
        case 5: out->child_count = thrift_integer(in, field.type); break;
        case 6: converted = thrift_integer(in, field.type); break;
        case 7: scale = thrift_integer(in, field.type); break;
        case 8: precision = thrift_integer(in, field.type); break;
        case 9: out->field_id = thrift_integer(in, field.type); break;
        case 10: parse_logical_type(in, field.type, &out->annotation); break;
        default: thrift_skip(in, field.type); break;
        }
    }
    bool understood = out->annotation.logical != LOGICAL_NONE && out->annotation.logical != LOGICAL_OTHER;
    if (understood || converted < 0 || converted >= (int64_t)COUNT_OF(converted_types)) return;
    out->annotation = converted_types[converted];
    out->annotation.precision = precision;
    out->annotation.scale = scale;
}

static TypeId converted_by(Conversion conversion, TypeId id, LeafFormat *format) {
    format->conversion = conversion;
    return id;
}

static TypeId int32_type(const Annotation *annotation, LeafFormat *format) {
    bool is_signed = annotation->is_signed;
    if (annotation->logical == LOGICAL_DATE) return TYPE_DATE;
    if (annotation->logical == LOGICAL_TIME && annotation->unit == UNIT_MILLIS)
        return converted_by(CONVERT_MILLIS, TYPE_TIME, format);
    if (annotation->logical != LOGICAL_INTEGER) return TYPE_INTEGER;
    if (!is_signed) format->order = SORT_UNSIGNED;
    if (annotation->bits == 8) return converted_by(CONVERT_WIDTH, is_signed ? TYPE_TINYINT : TYPE_UTINYINT, format);
    if (annotation->bits == 16) return converted_by(CONVERT_WIDTH, is_signed ? TYPE_SMALLINT : TYPE_USMALLINT, format);
    return is_signed ? TYPE_INTEGER : TYPE_UINTEGER;
}

static TypeId int64_type(const Annotation *annotation, LeafFormat *format) {
    if (annotation->logical == LOGICAL_INTEGER && !annotation->is_signed) {
        format->order = SORT_UNSIGNED;
        return TYPE_UBIGINT;
    }
    if (!annotation->unit) return TYPE_BIGINT;
    bool nanos = annotation->unit == UNIT_NANOS;
    if (annotation->unit == UNIT_MILLIS) format->conversion = CONVERT_MILLIS;
    if (annotation->logical == LOGICAL_TIME) return nanos ? TYPE_TIME_NS : TYPE_TIME;
    if (annotation->is_utc) return nanos ? TYPE_TIMESTAMPTZ_NS : TYPE_TIMESTAMPTZ;
    return nanos ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP;
}

static TypeId bytes_type(Logical logical, ParquetOptions options, LeafFormat *format) {
    format->order = SORT_UNSIGNED;
    if (logical == LOGICAL_STRING || logical == LOGICAL_ENUM || logical == LOGICAL_JSON) return TYPE_VARCHAR;
    if (logical == LOGICAL_NONE) return options.binary_as_string ? TYPE_VARCHAR : TYPE_BLOB;
    if (logical == LOGICAL_UUID && format->fixed_bytes == UUID_BYTES)
        return converted_by(CONVERT_UUID, TYPE_UUID, format);
    if (logical == LOGICAL_FLOAT16 && format->fixed_bytes == FLOAT16_BYTES) {
        format->order = SORT_SIGNED;
        return converted_by(CONVERT_FLOAT16, TYPE_FLOAT, format);
    }
    if (logical != LOGICAL_BSON) format->order = SORT_UNDEFINED;
    if (logical == LOGICAL_INTERVAL && format->fixed_bytes == INTERVAL_BYTES)
        return converted_by(CONVERT_INTERVAL, TYPE_INTERVAL, format);
    return TYPE_BLOB;
}

static TypeId simple_type(const Annotation *annotation, ParquetOptions options, LeafFormat *format) {
    if (annotation->logical == LOGICAL_NULL) return TYPE_NULL;
    switch (format->stored) {
    case STORED_BOOLEAN: return TYPE_BOOLEAN;
    case STORED_INT32: return int32_type(annotation, format);
    case STORED_INT64: return int64_type(annotation, format);
    case STORED_INT96:
        format->order = SORT_UNDEFINED;
        return converted_by(CONVERT_INT96, options.int96_has_nanos ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP, format);
    case STORED_FLOAT: return TYPE_FLOAT;
    case STORED_DOUBLE: return TYPE_DOUBLE;
    case STORED_BYTES:
    case STORED_FIXED_BYTES: return bytes_type(annotation->logical, options, format);
    }
    UNREACHABLE();
}

static Status decimal_type(Arena *arena, Error *error, const Annotation *annotation, LeafFormat *format,
                           const Type **out) {
    int64_t precision = annotation->precision, scale = annotation->scale;
    bool in_bytes = format->stored >= STORED_BYTES;
    if (precision < 1 || precision > (in_bytes ? INT32_MAX : DECIMAL_MAX_DIGITS) || scale < 0 || scale > precision)
        return error_set(error, STATUS_CORRUPT, "DECIMAL(%lld,%lld) is not a valid type", (long long)precision,
                         (long long)scale);
    if (precision > DECIMAL_MAX_DIGITS) {
        format->scale = (int32_t)scale;
        format->order = SORT_UNDEFINED;
        *out = type_of(converted_by(CONVERT_HUGE_DECIMAL, TYPE_DOUBLE, format));
        return STATUS_OK;
    }
    TRY(type_decimal(arena, (uint32_t)precision, (uint32_t)scale, out));
    if (in_bytes)
        format->conversion = CONVERT_DECIMAL;
    else if (physical_bytes((*out)->physical) != format->fixed_bytes)
        format->conversion = CONVERT_WIDTH;
    return STATUS_OK;
}

Status element_leaf_type(Arena *arena, Error *error, const SchemaElement *element, ParquetOptions options,
                         LeafFormat *format, const Type **out) {
    static const uint8_t fixed_bytes[STORED_FIXED_BYTES] = {
        [STORED_INT32] = 4, [STORED_INT64] = 8, [STORED_INT96] = INT96_BYTES, [STORED_FLOAT] = 4, [STORED_DOUBLE] = 8};
    if (element->stored > STORED_FIXED_BYTES)
        return error_set(error, STATUS_CORRUPT, "unknown physical type %lld", (long long)element->stored);
    Stored stored = (Stored)element->stored;
    if (stored == STORED_FIXED_BYTES && (element->fixed_bytes < 1 || element->fixed_bytes > INT32_MAX))
        return error_set(error, STATUS_CORRUPT, "a fixed-length type has no valid length");
    *format = (LeafFormat){
        .stored = stored,
        .fixed_bytes = stored == STORED_FIXED_BYTES ? (uint32_t)element->fixed_bytes : fixed_bytes[stored],
        .order = element->annotation.logical == LOGICAL_OTHER ? SORT_UNDEFINED : SORT_SIGNED,
        .zone = options.zone,
    };
    bool holds_digits = stored == STORED_INT32 || stored == STORED_INT64 || stored >= STORED_BYTES;
    if (element->annotation.logical == LOGICAL_DECIMAL && holds_digits)
        return decimal_type(arena, error, &element->annotation, format, out);
    *out = type_of(simple_type(&element->annotation, options, format));
    return STATUS_OK;
}
