/* sql/parse.h: from SQL text to a syntax tree. */
#pragma once

#include "sql/ast.h"

/* Parse the first statement at or after `*offset`, and move `*offset` past it. STATUS_DONE when only blanks, comments
 * and semicolons remain. Spans count from the start of `sql`. */
MUST_USE Status sql_parse(Arena *arena, Error *error, Str sql, size_t *offset, AstStatement **out);

/* Parse an AstObject's `query_text` again. It is no part of the current SQL, so every span in the tree is `place`. */
MUST_USE Status sql_parse_view(Arena *arena, Error *error, Str sql, Span place, const AstQuery **out);

/* A type's name that stands in a string at `place`. */
MUST_USE Status sql_parse_type(Arena *arena, Error *error, Str text, Span place, const Type **out);

/* The same as in Spark, where TIMESTAMP is an instant and DECIMAL has ten digits. */
MUST_USE Status sql_parse_spark_type(Arena *arena, Error *error, Str text, Span place, const Type **out);
