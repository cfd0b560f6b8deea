/* optimize/estimate.h: guesses at how many rows and values there are, from footers. Only speed depends on them. */
#pragma once

#include "plan/plan.h"

/* At least 1. Kept in the node, so ask only once filters are in their places. */
MUST_USE Status estimate_rows(Arena *arena, Plan *node, double *out);

/* Of an expression's values in the table that they come from, before any filter. */
typedef struct Spread {
    double distinct;
    double table_rows;
    bool is_ceiling; /* the values are computed, and may be far fewer */
} Spread;

MUST_USE Status estimate_spread(Arena *arena, const Plan *node, const Expr *expr, Spread *out);

/* The node's rows, each counted once for every group that it joins. */
MUST_USE Status estimate_pairs(Arena *arena, Plan *node, const Expr *const *keys, uint32_t key_count, double *out);

/* The number of groups that the keys make of the node's rows. */
MUST_USE Status estimate_groups(Arena *arena, Plan *node, const Expr *const *keys, uint32_t key_count, double *out);

/* What the groups of an aggregate's sets are guessed from. */
typedef struct SetsGuess {
    double rows;
    double common;                 /* the groups of the keys that cannot be absent */
    double distinct[SET_KEYS_MAX]; /* of each other key */
    uint32_t key_count;            /* of those */
} SetsGuess;

MUST_USE Status estimate_sets(Arena *arena, const Plan *aggregate, SetsGuess *out);
double sets_guess_groups(const SetsGuess *guess, const GroupingSet *set);

/* The share of all pairs that a join's keys keep. Start from KEYS_GUESS_NONE, and add each key. */
typedef struct KeysGuess {
    double product, largest;
    double left_table_rows, right_table_rows;
} KeysGuess;

#define KEYS_GUESS_NONE ((KeysGuess){1, 1, 1, 1})

void keys_guess_add(KeysGuess *guess, Spread left, Spread right);
double keys_guess_share(const KeysGuess *guess);

/* The share that any other condition on pairs is taken to keep. */
#define PAIR_CONDITION_SHARE 0.3
