/* plan/join.h: what a join node says. Its left input probes, and its right input is built. */
#pragma once

#include "expr/expr.h"

typedef enum JoinKind {
    /* These give pairs of rows. */
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SINGLE, /* a left join in which a second match is an error: a correlated scalar subquery */
    /* These give left rows, each at most once. */
    JOIN_SEMI,
    JOIN_ANTI,
    JOIN_MARK,            /* all of them, with a mark: the OR of `test` over the row's matches */
    JOIN_NULL_AWARE_ANTI, /* those whose mark would be false: NOT IN */
    /* And these right rows. */
    JOIN_RIGHT_SEMI,
    JOIN_RIGHT_ANTI,
} JoinKind;

typedef enum JoinHint {
    JOIN_HINT_NONE,
    JOIN_HINT_HASH,              /* partitioned */
    JOIN_HINT_LOOKUP,            /* the right side, as written, is broadcast */
    JOIN_HINT_DYNAMIC_BROADCAST, /* the same, and a semi-join's keys always become the scan's filter */
} JoinHint;

typedef enum JoinMethod {
    JOIN_NESTED_LOOP, /* for a join without keys */
    JOIN_BROADCAST,   /* one hash table, which all workers probe in place */
    JOIN_PARTITIONED, /* both sides are exchanged on the keys, and each partition has its own table */
} JoinMethod;

/* What a join that is meant to probe in place must keep of its left input, even if it runs out of memory. */
typedef enum JoinKeeps { JOIN_KEEPS_NOTHING, JOIN_KEEPS_MORSELS, JOIN_KEEPS_ORDER } JoinKeeps;

/* Two expressions of one type, each over its own side. */
typedef struct JoinKey {
    const Expr *left, *right;
    bool nulls_match; /* IS NOT DISTINCT FROM */
} JoinKey;

/* A run-time filter: a left row has a match only if some expression of it is `op` one of these values. */
typedef struct JoinFilter {
    const Expr *right;
    CompareOp op;
    bool tests_members; /* a bitmap or a Bloom filter is worth making */
} JoinFilter;

/* Two rows match if their keys are equal and the condition is true. */
typedef struct Join {
    JoinKind kind;
    JoinHint hint;
    bool is_lateral;       /* the right input reads the left's columns, until it has been decorrelated */
    const Expr *condition; /* or NULL */
    const Expr *test;      /* over both sides, and may be NULL on a pair; no expression stands for true: EXISTS */
    Column mark;           /* of a JOIN_MARK */
    /* ASOF: <, <=, > or >= with args[0] over the left and args[1] over the right. Of the
     * matches on which it holds, only the one whose args[1] is nearest counts. */
    const Expr *nearest;
    Span span;

    /* The optimizer's: */
    JoinMethod method;
    JoinKeeps keeps;
    LIST_OF(JoinKey) keys;
    bool key_is_test; /* the one key was the test, so a NULL on either side makes the mark NULL */
    LIST_OF(const JoinFilter *) filters;
} Join;

static inline bool join_gives_left(JoinKind kind) { return kind < JOIN_RIGHT_SEMI; }
static inline bool join_gives_right(JoinKind kind) { return kind < JOIN_SEMI || kind >= JOIN_RIGHT_SEMI; }

/* Whether a row of that side comes out without a match. */
static inline bool join_keeps_left(JoinKind kind) {
    return join_gives_left(kind) && kind != JOIN_INNER && kind != JOIN_RIGHT && kind != JOIN_SEMI;
}
static inline bool join_keeps_right(JoinKind kind) {
    return kind == JOIN_RIGHT || kind == JOIN_FULL || kind == JOIN_RIGHT_ANTI;
}

/* Whether some output depends on which right rows found a match, and so comes after the last probe. */
static inline bool join_tracks_right(JoinKind kind) { return join_keeps_right(kind) || kind == JOIN_RIGHT_SEMI; }

/* Whether that side's columns may be made NULL. */
static inline bool join_pads_left(JoinKind kind) { return kind == JOIN_RIGHT || kind == JOIN_FULL; }
static inline bool join_pads_right(JoinKind kind) {
    return kind == JOIN_LEFT || kind == JOIN_FULL || kind == JOIN_SINGLE;
}
