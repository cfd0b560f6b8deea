/* exec/join/shape.h: a join node, with every column resolved to a position. Shared by all workers. */
#pragma once

#include "exec/operator.h"

typedef enum Side { SIDE_LEFT, SIDE_RIGHT, SIDE_MARK } Side;

/* A position is among the left input's columns, or among the shape's right expressions. */
typedef struct Place {
    Side side;
    uint32_t position;
} Place;

/* An inequality between the sides, as positions among their expressions. */
typedef struct Inequality {
    uint32_t left, right;
    CompareOp op;
} Inequality;

typedef struct JoinShape {
    const Plan *node;
    const Join *join;
    uint32_t batch_rows;
    uint32_t key_count;
    ExprList left_exprs;  /* the keys first */
    ExprList right_exprs; /* what is stored of a right row: the keys first */
    bool *is_read;        /* for each of those, whether anything but the index needs it */
    Place *outputs;       /* of the node's columns; then, if the join keeps anything, of a divided left row's tag */
    ColumnList tested;    /* the columns that the condition and the test read */
    Place *tested_places;
    /* By the first, a key's rows may be put in order; the second bounds them from the other end. */
    Inequality inequalities[2];
    uint32_t inequality_count;
} JoinShape;

MUST_USE Status join_shape_new(const ExecContext *context, const Plan *node, const JoinShape **out);

/* Whether a left row needs no match after its first. */
static inline bool join_stops_at_match(const Join *join) { return join->nearest || !join_gives_right(join->kind); }
