/* optimize/estimate.h: guesses at how many rows and values there are, from footers. Only speed depends on them. */
#pragma once

#include "plan/plan.h"

/* At least 1. Kept in the node, so ask only once filters are in their places. */
MUST_USE Status estimate_rows(Arena *arena, Plan *node, double *out);

/* Of an expression's values in the table that they come from, before any filter. */
typedef struct Spread {
    double distinct;
    double table_rows;
} Spread;

MUST_USE Status estimate_spread(Arena *arena, const Plan *node, const Expr *expr, Spread *out);

/* The number of groups that the keys make of the node's rows. */
MUST_USE Status estimate_groups(Arena *arena, Plan *node, const Expr *const *keys, uint32_t key_count, double *out);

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
