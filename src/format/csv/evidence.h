/* format/csv/evidence.h: what the cells of a column say about its type. */
#pragma once

#include "format/csv/spelling.h"

typedef struct Evidence {
    bool has_cells; /* that are not NULL */
    /* What every cell so far can be: */
    bool may_be_truth, may_be_time;
    uint8_t styles, orders;
    /* What some cell was: */
    uint8_t truths; /* a bit for each Truth */
    bool has_long_truth;
    bool has_fraction, is_scientific, has_leading_zero, is_like_phone, is_accounting, has_minus, has_groups;
    bool outgrows_bigint, outgrows_hugeint, outgrows_double;
    uint8_t doubtful_fractions; /* the styles in which a cell with two meanings has a fraction */
    uint32_t whole_digits, scale;
    bool has_date, has_time, has_offset, has_nanos, outgrows_nanos, has_undotted_order;
} Evidence;

Evidence evidence_none(const CsvOptions *options);

static inline bool evidence_is_text(const Evidence *evidence) {
    return !evidence->may_be_truth && !evidence->may_be_time && !evidence->styles && !evidence->orders;
}

/* The first of csv_cells from `row` on that might add to the evidence, or else their number. */
uint32_t evidence_next_news(const Evidence *evidence, const CsvOptions *options, const Vector *cells, uint32_t row);

/* Whether the cell has two meanings, in the styles or orders that are left. */
bool evidence_add(Evidence *evidence, const CsvOptions *options, Str cell);

MUST_USE Status evidence_type(Arena *arena, const Evidence *evidence, const Type **out);

/* Whether a DECIMAL holds every cell. */
bool evidence_fits_decimal(const Evidence *evidence);
