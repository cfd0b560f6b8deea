/* sql/keyword.c: the reserved words. Some belong to features that Tally lacks, so that a query that runs today keeps
 * its meaning when they come. */
#include "sql/keyword.h"

#include <stdlib.h>

/* Each is sorted. */
static const char *const always[] = {
    "all",    "and",     "as",       "asc",   "both",  "case",  "cast",   "collate", "desc",   "describe", "distinct",
    "else",   "end",     "except",   "false", "fetch", "for",   "from",   "group",   "having", "in",       "intersect",
    "into",   "lateral", "leading",  "limit", "not",   "null",  "offset", "on",      "or",     "order",    "qualify",
    "select", "then",    "trailing", "true",  "union", "using", "when",   "where",   "window", "with"};
static const char *const as_alias[] = {"anti",       "asof",  "at",      "between", "cross",       "escape",  "filter",
                                       "full",       "glob",  "ilike",   "inner",   "is",          "isnull",  "join",
                                       "left",       "like",  "natural", "notnull", "outer",       "over",    "pivot",
                                       "positional", "right", "semi",    "similar", "tablesample", "unpivot", "within"};

static int compare_word(const void *word, const void *entry) { return strcmp(word, *(const char *const *)entry); }

Reservation keyword_reservation(Str word) {
    char lower[16] = {0};
    if (word.len >= sizeof lower) return RESERVED_NOWHERE;
    for (size_t i = 0; i < word.len; i++) lower[i] = ascii_lower(word.ptr[i]);
    if (bsearch(lower, always, COUNT_OF(always), sizeof *always, compare_word)) return RESERVED_ALWAYS;
    if (bsearch(lower, as_alias, COUNT_OF(as_alias), sizeof *as_alias, compare_word)) return RESERVED_AS_ALIAS;
    return RESERVED_NOWHERE;
}
