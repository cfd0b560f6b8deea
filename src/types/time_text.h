/* types/time_text.h: dates, times, timestamps and intervals to and from text, by number_text.h's conventions. */
#pragma once

#include "types/number_text.h"
#include "types/zone.h"

typedef enum TimeStyle {
    TIME_STYLE_SQL,  /* a fraction has no trailing zeros, and an offset is +00 */
    TIME_STYLE_JSON, /* a fraction has 6 digits or 9, and an offset is +00:00 */
} TimeStyle;

char *date_format(int32_t days, char *out);
char *time_format(int64_t ticks, const Type *type, TimeStyle style, char *out);
char *timestamp_format(int64_t ticks, const Type *type, const Zone *zone, TimeStyle style, char *out);
char *interval_format(Interval interval, char *out);

/* +HH, then :MM and :SS where they are needed. */
char *offset_format(int32_t seconds, TimeStyle style, char *out);

/* HH:MM:SS and any fraction. The hours may be many. */
char *clock_format(uint64_t seconds, uint64_t nanos, TimeStyle style, char *out);

/* Dates and times may be given as timestamps. An offset or a zone's name counts for zoned types only, which
 * without either are read in `zone`. */
bool date_parse(Str text, int32_t *out);
bool time_parse(Str text, const Type *type, int64_t *out);
bool timestamp_parse(Str text, const Type *type, const Zone *zone, int64_t *out);
bool interval_parse(Str text, Interval *out);

/* What follows the hours: :MM[:SS[.fraction]]. */
bool scanner_take_minutes(Scanner *s, int64_t *nanos);

/* The digits after a point, as billionths; those past the ninth are dropped. Returns false if there are none. */
bool scanner_take_fraction(Scanner *s, int64_t *nanos);

/* Z, or a sign and HH[[:]MM[:SS]]. */
bool scanner_take_offset(Scanner *s, int64_t *seconds);

/* A zone's name. */
bool scanner_take_zone(Scanner *s, const Zone **out);
