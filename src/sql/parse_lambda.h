/* sql/parse_lambda.h: lambdas, and the other ways to write an expression over a list's elements. */
#pragma once

#include "sql/parser.h"

/* Whether a lambda comes next, as argument `position` of that function. An arrow makes one only where the function
 * can take one, and so is free to mean something else elsewhere. */
bool parser_at_lambda(const Parser *p, Str function, uint32_t position);
MUST_USE Status parse_lambda(Parser *p, Ast **out);

/* What follows `[value FOR`. */
MUST_USE Status parse_comprehension(Parser *p, Span first, Ast *value, Ast **out);

/* Parse a string's text as one expression. Every span in the tree, and an error's, is `place`. */
MUST_USE Status sql_parse_expression(Arena *arena, Error *error, Str text, Span place, Ast **out);
