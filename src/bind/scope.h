/* bind/scope.h: the tables and columns that a query's FROM clause makes visible. */
#pragma once

#include "base/index.h"
#include "sql/ast.h"

/* What USING has made of a column, for `*` and for names without a table. */
typedef struct Merge {
    bool is_hidden;    /* behind the other side's column */
    const Expr *value; /* that is seen in its place, or NULL */
} Merge;

typedef struct Relation {
    Str name;
    Column *columns; /* under the names by which the query knows them, which are distinct */
    uint32_t column_count;
    uint32_t visible_count; /* `*` expands to this many leading columns */
    NameIndex positions;
    Merge *merges;        /* one for each column, or NULL */
    bool partial;         /* it has more columns than these, so its name cannot stand for a whole row */
    const Expr *presence; /* for count(table.*) over joins: NULL on the rows that pad the table; or absent */
    bool is_narrowed;     /* pruned files may have further columns */
} Relation;

/* Zeroed, it is the scope of a query without FROM. */
typedef struct Scope {
    LIST_OF(Relation) relations;
} Scope;

extern const Scope scope_empty;

/* Copy `shape` and its columns. The leading columns take the aliases, and a repeated name gets a suffix: a, a_1. */
MUST_USE Status scope_add(Arena *arena, Scope *scope, const Relation *shape, const NameList *aliases);

typedef struct Found {
    Relation *relation; /* NULL if there is no such column */
    uint32_t position;
    const Relation *rival; /* another that has it too, or NULL */
} Found;

/* In the tables of that name, or in all if it is empty. */
Found scope_find_column(const Scope *scope, Str table, Str name);

static inline bool scope_has_column(const Scope *scope, Str name) {
    return scope_find_column(scope, (Str){0}, name).relation != NULL;
}

static inline Merge relation_merge(const Relation *relation, uint32_t position) {
    return relation->merges ? relation->merges[position] : (Merge){0};
}

MUST_USE Status relation_set_merge(Arena *arena, Relation *relation, uint32_t position, Merge merge);

/* Each gives NULL if there is none. */
const Relation *scope_find_relation(const Scope *scope, Str name);
const Column *relation_find_column(const Relation *relation, Str name);

bool scope_is_narrowed(const Scope *scope);

/* Hint at the column that may have been meant, or else list some. */
void scope_hint(const Scope *scope, Suggestion *suggestion, Arena *arena, Error *error);
