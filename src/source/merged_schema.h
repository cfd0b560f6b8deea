/* source/merged_schema.h: one schema for many files. Columns and struct fields match by name, in the order in which
 * they first appear; numbers and times widen to a type that holds them all. */
#pragma once

#include "format/format.h"

typedef struct MergedSchema MergedSchema;

/* The table has its own values for the columns named in `replaced`, so they take the type given there and cannot
 * conflict. */
MUST_USE Status merged_schema_new(Arena *arena, Error *error, const DataFile *const *files, uint32_t file_count,
                                  const Field *replaced, uint32_t replaced_count, MergedSchema **out);

/* A STRUCT. */
const Type *merged_schema_type(const MergedSchema *schema);

/* The column of that name, or INDEX_NONE. */
uint32_t merged_schema_find(const MergedSchema *schema, Str name);

/* The origin of column `column`, which is field `field` of a file's row. */
MUST_USE Status merged_schema_origin(Arena *arena, const MergedSchema *schema, uint32_t column, const DataFile *file,
                                     uint32_t field, Origin *out);
