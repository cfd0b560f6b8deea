/* format/parquet/element.h: one entry of the footer's flat list of groups and leaves, and the type that a leaf gets. */
#pragma once

#include "format/parquet/schema.h"
#include "format/parquet/thrift.h"

typedef enum Repetition { REPETITION_REQUIRED, REPETITION_OPTIONAL, REPETITION_REPEATED } Repetition;

/* The members of the LogicalType union, by their numbers. The older ConvertedType is translated to these. */
typedef enum Logical {
    LOGICAL_NONE,
    LOGICAL_STRING,
    LOGICAL_MAP,
    LOGICAL_LIST,
    LOGICAL_ENUM,
    LOGICAL_DECIMAL,
    LOGICAL_DATE,
    LOGICAL_TIME,
    LOGICAL_TIMESTAMP,
    LOGICAL_INTERVAL,
    LOGICAL_INTEGER,
    LOGICAL_NULL,
    LOGICAL_JSON,
    LOGICAL_BSON,
    LOGICAL_UUID,
    LOGICAL_FLOAT16,
    LOGICAL_OTHER, /* read as if it had no annotation, but with no known order */
} Logical;

#define VARIANT_MEMBER 16 /* of that union */
#define VARIANT_VERSION 1

typedef enum TimeUnit { UNIT_MILLIS = 1, UNIT_MICROS, UNIT_NANOS } TimeUnit;

typedef struct Annotation {
    Logical logical;
    uint32_t unit;            /* TIME and TIMESTAMP: a TimeUnit, or 0 if it is left out */
    int64_t precision, scale; /* DECIMAL */
    int64_t bits;             /* INTEGER */
    bool is_signed;           /* INTEGER */
    bool is_utc;              /* TIMESTAMP */
    bool is_variant;          /* OTHER: it is VARIANT, which means something only on a group */
    int64_t variant_version;  /* of the specification that it follows */
} Annotation;

/* Numbers are as the file gave them, unchecked, and -1 where absent. */
typedef struct SchemaElement {
    Str name;
    int64_t stored, fixed_bytes, repetition, child_count, field_id;
    Annotation annotation;
} SchemaElement;

void element_parse(Thrift *in, SchemaElement *out);

/* An annotation that does not suit the stored type is ignored. */
MUST_USE Status element_leaf_type(Arena *arena, Error *error, const SchemaElement *element, ParquetOptions options,
                                  LeafFormat *format, const Type **out);
