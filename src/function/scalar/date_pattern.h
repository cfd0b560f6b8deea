/* function/scalar/date_pattern.h: date formats, compiled to steps: each some literal text and then a field. Most fields
 * are numbers, which a Specifier describes for writing and reading alike. */
#pragma once

#include "function/scalar/dates.h"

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

typedef struct Step {
    Str literal;
    const Specifier *field; /* NULL for none */
    bool unpadded;
    bool writes_z;   /* for an offset of zero */
    uint32_t digits; /* of a number */
} Step;

typedef struct Format {
    LIST_OF(Step) steps;
    size_t max_bytes;
    uint32_t slots; /* a bit for each that it has */
    bool has_nanos;
} Format;

static inline bool format_has(const Format *format, Slot slot) { return format->slots >> slot & 1; }

static inline Str specifier_name(const Specifier *field, int64_t value) {
    const char *name = field->names[value - field->min];
    return (Str){name, field->digits ? field->digits : strlen(name)};
}

typedef enum Dialect {
    DIALECT_STRFTIME,
    DIALECT_FOREIGN, /* with a % in it, that of MySQL and Doris; else the letters of Java, Spark and Pinot */
} Dialect;

/* `*out` borrows from the source. */
MUST_USE Status format_compile(Arena *arena, Error *error, Dialect dialect, Str source, Format *out);

/* As a timestamp of `type`; false if the text does not match. Without an offset or zone it is on the clock of `zone`.
 */
bool format_read(const Format *format, Str text, const Type *type, const Zone *zone, int64_t *out);

/* Write a finite DATE or timestamp at `out`, which has room for the format's `max_bytes`, and return the end. */
char *format_write(const Format *format, const Value *moment, const Zone *zone, char *out);

/* The overload's data, for a function that takes a format. */
typedef struct Formatting {
    Dialect dialect;
    uint32_t format_arg; /* if that argument is not given, the format is a plain date and time */
    int64_t unit_micros; /* if the moment is a number that counts from 1970 */
    bool or_null;        /* for text that does not match */
    /* Set by formatting_prepare, if the argument is a constant: */
    const Format *formats;
    uint32_t format_count;
} Formatting;

MUST_USE Status formatting_prepare(ScalarBinding *binding, Overload *chosen);

/* The row's format, if it is not constant. */
MUST_USE Status row_format(const Row *row, Format *out);

/* The zone named by the argument after the format, or else the connection's. A count of milliseconds is Pinot's,
 * and is in UTC instead. */
MUST_USE Status row_format_zone(const Row *row, const Zone **out);
