/* format/json/traits.h: what a value says about the type of its field. The guess and the parser share these rules. */
#pragma once

#include "format/json/json.h"
#include "variant/json_lexer.h"

/* A set of these is a Traits. A null has none. */
enum {
    TRAIT_BOOLEAN = 1 << 0,
    TRAIT_BIGINT = 1 << 1,  /* written without a point or an exponent */
    TRAIT_HUGEINT = 1 << 2, /* the same, but larger */
    TRAIT_REAL = 1 << 3,    /* any other number */
    TRAIT_PRECISE = 1 << 4, /* beside one of those three: a DOUBLE would not give its digits back */
    TRAIT_DATE = 1 << 5,
    TRAIT_TIMESTAMP = 1 << 6,
    TRAIT_ZONED = 1 << 7, /* a timestamp with an offset */
    TRAIT_NANOS = 1 << 8, /* beside one of those three: too fine for microseconds */
    TRAIT_FAR = 1 << 9,   /* likewise: too far from 1970 for nanoseconds */
    TRAIT_TIME = 1 << 10,
    TRAIT_UUID = 1 << 11,
    TRAIT_TEXT = 1 << 12, /* any other string */
    TRAIT_ARRAY = 1 << 13,
    TRAIT_OBJECT = 1 << 14,

    TRAITS_OF_NUMBERS = TRAIT_DATE - TRAIT_BIGINT,
    TRAITS_OF_STRINGS = TRAIT_ARRAY - TRAIT_DATE,
};
typedef uint32_t Traits;

/* Those that the values of a guessed scalar type may have. */
Traits traits_of_type(TypeId id);

/* The first scalar type that allows them all, or else VARIANT. */
TypeId traits_choose_type(Traits traits);

typedef struct NumberFacts {
    Traits traits;
    uint32_t whole_digits, scale; /* that a DECIMAL needs for it; more than one can have, if it is not finite */
    double real;
} NumberFacts;

#define DOUBLE_SAFE_DIGITS 15 /* so many always read back */

NumberFacts number_facts(const JsonNumber *number);

/* A date, time or timestamp: `nanos` after the start of a day, in UTC if it has an offset. */
typedef struct Instant {
    int64_t days, nanos;
} Instant;

/* Sets `*out` if the string is one of those. */
Traits string_traits(const JsonFormat *format, Str string, Instant *out);
