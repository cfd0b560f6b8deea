/* types/value_text.h: the text forms of values. */
#pragma once

#include "types/value.h"

/* What a cast to VARCHAR gives; NULL is written as NULL. */
void value_write_text(const Value *value, Text *text);

/* The JSON form of the `json` and `jsonl` output formats. */
void value_write_json(const Value *value, Text *text);

/* As a SQL literal, for EXPLAIN and messages. */
void value_write_sql(const Value *value, Text *text);
