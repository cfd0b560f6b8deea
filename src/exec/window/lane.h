/* exec/window/lane.h: one expression's values as a window keeps them: a flat vector of a type that is not nested. */
#pragma once

#include "exec/aggregate/interner.h"
#include "plan/call.h"

typedef enum LaneForm {
    LANE_PLAIN,
    LANE_CODES,    /* text that repeats, as its numbers in an interner; NULL has a number too */
    LANE_ENCODED,  /* nested values, as BLOBs that decode to them */
    LANE_SORT_KEY, /* nested values and Variants, as BLOBs that compare as they do */
} LaneForm;

typedef struct Lane {
    const Expr *expr;
    LaneForm form;
    bool keeps_text;    /* it is sorted on, which codes cannot be */
    bool outlasts_sort; /* it is read once the rows are in order */
    Interner *interner;
    const Dictionary *dictionary; /* of the codes, once all rows are in */
} Lane;

/* This many bytes after any string that a window has stored can be read. */
#define TEXT_PADDING_BYTES 8

const Type *lane_stored_type(const Lane *lane);

/* Choose between text and codes, judging by a batch. The arena becomes the interner's. */
MUST_USE Status lane_settle(Lane *lane, Arena *arena, const Vector *sample);

/* From the expression's values to the stored ones, and back. Results borrow from the input. */
MUST_USE Status lane_encode(const Lane *lane, InternCache *cache, Arena *scratch, const Vector *values, Vector *out);
MUST_USE Status lane_decode(const Lane *lane, Arena *arena, const Vector *stored, Vector *out);

/* Room for `count` stored values, and if `has_nulls` for their validity. */
MUST_USE Status lane_allocate(const Lane *lane, Arena *arena, uint32_t count, bool has_nulls, Vector *out);

/* Copy the listed rows of `from` to those of `to` from `first` on. Both have validity, or neither. */
void lane_gather(const Vector *from, const uint32_t *rows, uint32_t count, Vector *to, uint32_t first);
