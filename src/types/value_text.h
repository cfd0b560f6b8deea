/* types/value_text.h: the text forms of values. */
#pragma once

#include "types/variant.h"
#include "types/zone.h"

/* What a cast to VARCHAR gives; NULL is written as NULL, and the Variant null as null. */
void value_write_text_in(const Zone *zone, const Value *value, Text *text);

/* The same in UTC. */
void value_write_text(const Value *value, Text *text);

/* The JSON form of the `json` and `jsonl` output formats. */
void value_write_json(const Zone *zone, const Value *value, Text *text);

/* The same of a value within a Variant. */
void variant_write_json(const Zone *zone, VariantRef ref, Text *text);

/* As a SQL literal, for EXPLAIN and messages. */
void value_write_sql(const Value *value, Text *text);

/* The same for a message: a long value is cut short. A C string; "?" if memory is refused. */
const char *value_describe(Arena *arena, const Value *value);

/* In quotes, with what JSON requires escaped. */
void json_write_string(Str string, Text *text);

/* For the types whose values have a fixed size: the text form, and the value that a cast from VARCHAR gives. They
 * follow number_text.h's conventions. */
char *value_format(const Zone *zone, const Value *value, char *out);
bool value_parse(const Zone *zone, Str text, const Type *type, Value *out);
