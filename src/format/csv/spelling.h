/* format/csv/spelling.h: numbers, dates and truth values as people and spreadsheets spell them. */
#pragma once

#include "format/csv/csv.h"

/* Each is a bit, so that they make sets. */
typedef enum NumberStyle { STYLE_POINT = 1, STYLE_COMMA = 2 } NumberStyle; /* what comes before the fraction */
typedef enum DateOrder { ORDER_DAY_FIRST = 1, ORDER_MONTH_FIRST = 2 } DateOrder;
#define EITHER_STYLE 3

#define NUMBER_MAX_BYTES 400

typedef struct SpeltNumber {
    char plain[NUMBER_MAX_BYTES]; /* as a cast reads it */
    uint32_t len;
    uint32_t whole_digits, scale;
    bool has_fraction;
    bool is_scientific; /* with an exponent; or infinite, or NaN */
    bool has_leading_zero;
    bool is_like_phone; /* with a plus sign, or plain spaces between its digits */
    bool is_accounting; /* (1.50) or 1.50- */
    bool has_groups;
} SpeltNumber;

static inline Str spelt_number_text(const SpeltNumber *number) { return (Str){number->plain, number->len}; }

/* The styles that the options leave open. */
uint8_t csv_number_styles(const CsvOptions *options);

/* Those of `styles` in which the text is a number, which `*out` has in the first of them. */
uint8_t csv_read_number(const CsvOptions *options, Str text, uint8_t styles, SpeltNumber *out, bool *is_ambiguous);

/* Whether a DOUBLE would drop digits that are more than a DOUBLE's own noise. */
bool csv_number_outgrows_double(const SpeltNumber *number);

typedef struct SpeltMoment {
    int32_t days; /* may be infinite */
    int64_t nanos, offset_seconds;
    bool has_time, has_offset;
    bool is_dotted; /* 31.01.2026 */
} SpeltMoment;

/* Likewise for a date, with or without a time. */
uint8_t csv_read_moment(const CsvOptions *options, Str text, uint8_t orders, SpeltMoment *out, bool *is_ambiguous);

/* A time of day. */
bool csv_read_time(Str text, int64_t *nanos);

typedef enum Truth { TRUTH_NONE, TRUTH_FALSE, TRUTH_TRUE } Truth;

/* `*is_short` is for t, f, yes and no, which may well be plain text. */
Truth csv_read_truth(Str text, bool *is_short);
