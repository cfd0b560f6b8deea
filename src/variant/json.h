/* variant/json.h: JSON text, as RFC 8259 has it, to a Variant. The other way is in types/value_text.h.
 *
 * A number without an exponent is exact if it has at most 38 digits; any other is a DOUBLE. An object may not have a
 * key twice. */
#pragma once

#include "types/variant.h"

/* Parses any number of texts, one after another. Start with json_parser. */
typedef struct JsonParser {
    VariantBuilder builder;
    LIST_OF(VariantField) fields; /* of the objects that are open */
    Text unescaped;               /* the string in hand, if it has escapes */
    const char *start, *at, *end;
    const char *problem; /* what is wrong at `at`, after a failure */
} JsonParser;

/* The results live in the arena. */
JsonParser json_parser(Arena *arena);

/* `text` is valid UTF-8, and holds one value. Fails with STATUS_VALUE, or STATUS_LIMIT for its nesting, and leaves the
 * message to json_explain: callers that want only NULL then pay nothing for it. */
MUST_USE Status json_parse(JsonParser *parser, Str text, Str *out);

/* Write the message for that failure, with its offset, and give the status back. */
MUST_USE Status json_explain(const JsonParser *parser, Status status, Error *error);
