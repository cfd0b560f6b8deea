/* variant/census.h: counting the paths that Variants have, and the types found at each. */
#pragma once

#include "base/index.h"
#include "types/variant.h"

/* The values of one type at one path. All the elements of an array share a path. */
typedef struct CensusEntry {
    uint32_t parent; /* an earlier entry, of an array or an object; INDEX_NONE at the root */
    TypeId type;     /* as variant_ref_type gives it */
    Str key;         /* in an object */
    uint64_t value_count, variant_count;
    uint64_t last_variant; /* the number, from 1, of the last one that was counted */
    bool is_shredded;
} CensusEntry;

/* Start with `{.arena = arena}`. */
typedef struct Census {
    Arena *arena;
    LIST_OF(CensusEntry) entries;
    HashIndex index;
    uint64_t variant_count;
} Census;

MUST_USE Status census_add(Census *census, Arena *scratch, Str variant);

/* Mark the entries for which this wrapper, as in shredded.h, has a `typed_value`. */
MUST_USE Status census_mark_shredded(Census *census, const Type *wrapper);

/* An entry stays shredded if it is so in each that has it. */
MUST_USE Status census_merge(const Census *from, Census *into);

/* For each entry, its path as variant_get spells it, with [*] for an array's elements. */
MUST_USE Status census_paths(const Census *census, Str **out);
