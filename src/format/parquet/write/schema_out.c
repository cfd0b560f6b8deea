/* format/parquet/write/schema_out.c: each annotation is written as a LogicalType, and for old readers as a
 * ConvertedType too, where there is one. Numbers are those of fields in parquet.thrift. */
#include "format/parquet/write/schema_out.h"

typedef enum Converted {
    CONVERTED_NONE = -1,
    CONVERTED_UTF8,
    CONVERTED_MAP,
    CONVERTED_LIST = 3,
    CONVERTED_DECIMAL = 5,
    CONVERTED_DATE,
    CONVERTED_TIME_MICROS = 8,
    CONVERTED_TIMESTAMP_MICROS = 10,
    CONVERTED_UINT_8,     /* and then the wider ones */
    CONVERTED_INT_8 = 15, /* likewise */
    CONVERTED_INTERVAL = 21,
} Converted;

static Annotation clock_annotation(Logical logical, TimeUnit unit, bool is_utc) {
    return (Annotation){.logical = logical, .unit = unit, .is_utc = is_utc};
}

static Annotation leaf_annotation(const Type *type) {
    int64_t bits = (int64_t)physical_bytes(type->physical) * 8;
    switch (type->id) {
    case TYPE_NULL: return (Annotation){.logical = LOGICAL_NULL};
    case TYPE_TINYINT:
    case TYPE_SMALLINT: return (Annotation){.logical = LOGICAL_INTEGER, .bits = bits, .is_signed = true};
    case TYPE_UTINYINT:
    case TYPE_USMALLINT:
    case TYPE_UINTEGER:
    case TYPE_UBIGINT: return (Annotation){.logical = LOGICAL_INTEGER, .bits = bits};
    case TYPE_HUGEINT: return (Annotation){.logical = LOGICAL_DECIMAL, .precision = DECIMAL_MAX_DIGITS};
    case TYPE_DECIMAL:
        return (Annotation){.logical = LOGICAL_DECIMAL, .precision = type->precision, .scale = type->scale};
    case TYPE_VARCHAR: return (Annotation){.logical = LOGICAL_STRING};
    case TYPE_UUID: return (Annotation){.logical = LOGICAL_UUID};
    case TYPE_DATE: return (Annotation){.logical = LOGICAL_DATE};
    case TYPE_TIME: return clock_annotation(LOGICAL_TIME, UNIT_MICROS, false);
    case TYPE_TIME_NS: return clock_annotation(LOGICAL_TIME, UNIT_NANOS, false);
    case TYPE_TIMESTAMP: return clock_annotation(LOGICAL_TIMESTAMP, UNIT_MICROS, false);
    case TYPE_TIMESTAMP_NS: return clock_annotation(LOGICAL_TIMESTAMP, UNIT_NANOS, false);
    case TYPE_TIMESTAMPTZ: return clock_annotation(LOGICAL_TIMESTAMP, UNIT_MICROS, true);
    case TYPE_TIMESTAMPTZ_NS: return clock_annotation(LOGICAL_TIMESTAMP, UNIT_NANOS, true);
    case TYPE_INTERVAL: return (Annotation){.logical = LOGICAL_INTERVAL};
    default: return (Annotation){0};
    }
}

static Annotation annotation_of(const WriteNode *node) {
    switch (node->shape) {
    case SHAPE_LEAF: return leaf_annotation(node->type);
    case SHAPE_GROUP: return (Annotation){0};
    case SHAPE_LIST: return (Annotation){.logical = LOGICAL_LIST};
    case SHAPE_MAP: return (Annotation){.logical = LOGICAL_MAP};
    case SHAPE_VARIANT: return (Annotation){.logical = LOGICAL_OTHER, .is_variant = true};
    }
    UNREACHABLE();
}

static Converted converted_of(const Annotation *annotation) {
    bool in_micros = annotation->unit == UNIT_MICROS;
    switch (annotation->logical) {
    case LOGICAL_STRING: return CONVERTED_UTF8;
    case LOGICAL_MAP: return CONVERTED_MAP;
    case LOGICAL_LIST: return CONVERTED_LIST;
    case LOGICAL_DECIMAL: return CONVERTED_DECIMAL;
    case LOGICAL_DATE: return CONVERTED_DATE;
    case LOGICAL_TIME: return in_micros ? CONVERTED_TIME_MICROS : CONVERTED_NONE;
    case LOGICAL_TIMESTAMP: return in_micros ? CONVERTED_TIMESTAMP_MICROS : CONVERTED_NONE;
    case LOGICAL_INTERVAL: return CONVERTED_INTERVAL;
    case LOGICAL_INTEGER:
        return (Converted)((annotation->is_signed ? CONVERTED_INT_8 : CONVERTED_UINT_8) +
                           __builtin_ctz((unsigned)annotation->bits / 8));
    default: return CONVERTED_NONE;
    }
}

static void put_byte(ThriftOut *out, uint32_t id, int64_t value) {
    thrift_put_field(out, id, THRIFT_BYTE);
    text_add_char(out->text, (char)value);
}

static void put_logical_type(ThriftOut *element, const Annotation *annotation) {
    ThriftOut choice = thrift_put_struct(element, 10);
    ThriftOut member = thrift_put_struct(&choice, annotation->is_variant ? VARIANT_MEMBER : annotation->logical);
    if (annotation->is_variant) {
        put_byte(&member, 1, VARIANT_VERSION);
    } else if (annotation->logical == LOGICAL_DECIMAL) {
        thrift_put_i32(&member, 1, annotation->scale);
        thrift_put_i32(&member, 2, annotation->precision);
    } else if (annotation->logical == LOGICAL_INTEGER) {
        put_byte(&member, 1, annotation->bits);
        thrift_put_boolean(&member, 2, annotation->is_signed);
    } else if (annotation->unit) {
        thrift_put_boolean(&member, 1, annotation->is_utc);
        ThriftOut unit = thrift_put_struct(&member, 2);
        thrift_put_empty(&unit, annotation->unit);
        thrift_end(&unit);
    }
    thrift_end(&member);
    thrift_end(&choice);
}

static void add_elements(Text *text, const WriteNode *node) {
    ThriftOut element = {.text = text};
    Annotation annotation = annotation_of(node);
    Converted converted = converted_of(&annotation);
    if (node->shape == SHAPE_LEAF) thrift_put_i32(&element, 1, node->stored);
    if (node->fixed_bytes) thrift_put_i32(&element, 2, node->fixed_bytes);
    if (node->parent) thrift_put_i32(&element, 3, node->repeats);
    thrift_put_binary(&element, 4, node->name);
    if (node->child_count) thrift_put_i32(&element, 5, node->child_count);
    if (converted != CONVERTED_NONE) thrift_put_i32(&element, 6, converted);
    if (converted == CONVERTED_DECIMAL) {
        thrift_put_i32(&element, 7, annotation.scale);
        thrift_put_i32(&element, 8, annotation.precision);
    }
    /* The union only reserves a number for intervals. */
    if (annotation.logical != LOGICAL_NONE && annotation.logical != LOGICAL_INTERVAL)
        put_logical_type(&element, &annotation);
    thrift_end(&element);
    for (uint32_t i = 0; i < node->child_count; i++) add_elements(text, &node->children[i]);
}

void schema_put(ThriftOut *out, uint32_t id, const Layout *layout) {
    thrift_put_list(out, id, THRIFT_STRUCT, layout->node_count);
    add_elements(out->text, &layout->root);
}
