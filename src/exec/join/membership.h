/* exec/join/membership.h: a test of whether a value may be among a join's keys: a bitmap where they are dense
 * integers, and otherwise a Bloom filter. */
#pragma once

#include "expr/expr.h"
#include "vector/ordinals.h"

typedef struct Membership Membership;

/* The words that stand for a flat vector's values: ordinals of narrow integers, else hashes. */
MUST_USE Status membership_words(Arena *arena, const Vector *flat, uint64_t **out);

typedef struct WordList {
    uint64_t *words;
    size_t count;
} WordList;

MUST_USE Status membership_new(Arena *arena, const Type *type, const WordList *lists, uint32_t list_count,
                               const Membership **out);

/* True for every member. While it finds that it drops few rows, it is true for all. */
MUST_USE Status membership_condition(Arena *arena, const Membership *members, const Expr *value, const Expr **out);
