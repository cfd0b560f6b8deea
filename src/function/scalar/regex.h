/* function/scalar/regex.h: compiling and running regular expressions, with PCRE2. All memory but the machine code of a
 * constant pattern comes from an arena. */
#pragma once

#include "base/str.h"

typedef enum RegexOption {
    REGEX_IGNORES_CASE = 1 << 0,
    REGEX_LITERAL = 1 << 1,
    REGEX_DOT_TAKES_NEWLINE = 1 << 2,
    REGEX_WHOLE_TEXT = 1 << 3,
    REGEX_TESTS_ONLY = 1 << 4, /* nobody asks where the match is */
    REGEX_LASTING = 1 << 5,    /* worth compiling to machine code; the arena must not be rewound */
} RegexOption;

/* Immutable: threads may share one. */
typedef struct Regex Regex;

MUST_USE Status regex_compile(Arena *arena, Error *error, Str pattern, uint32_t options, const Regex **out);
uint32_t regex_group_count(const Regex *regex);

/* One thread's searches. */
typedef struct Matcher Matcher;

MUST_USE Status matcher_new(Arena *arena, Error *error, const Regex *regex, Matcher **out);

/* Call before the searches of each value, which share one limit on their time. */
void matcher_begin(Matcher *matcher);

/* The first match that starts at byte `from` or later. A search that takes too long is a STATUS_LIMIT error. */
MUST_USE Status matcher_find(Matcher *matcher, Str text, size_t from, bool *found);

/* Of the last match; group 0 is all of it. `ptr` is NULL if the group took no part. */
Str matcher_group(const Matcher *matcher, uint64_t group);
