/* variant/json.h: JSON text, as RFC 8259 has it, to a Variant. The other way is in types/value_text.h.
 *
 * A number without an exponent is exact if it has at most 38 digits; any other is a DOUBLE. */
#pragma once

#include "types/access_path.h"
#include "variant/json_lexer.h"

/* Parses any number of texts, one after another. Start with json_parser. */
typedef struct JsonParser {
    JsonLexer lexer;
    VariantBuilder builder;
    LIST_OF(VariantField) fields; /* of the objects that are open */
    bool takes_repeated_keys;     /* and keeps the last value of each; otherwise they are a fault */
    Text padded;                  /* json_parse's copy of its text */
} JsonParser;

/* The results live in the arena. */
JsonParser json_parser(Arena *arena);

/* `text` is valid UTF-8, and holds one value. Fails with STATUS_VALUE, or STATUS_LIMIT, and leaves the
 * message to json_explain: callers that want only NULL then pay nothing for it. */
MUST_USE Status json_parse(JsonParser *parser, Str text, Str *out);

/* Write the message for that failure, with its offset, and give the status back. */
MUST_USE Status json_explain(const JsonParser *parser, Status status, Error *error);

/* One value within the lexer's text, by its conventions. Objects lose the keys that `path` does not read. */
const char *json_read_variant(JsonParser *parser, const char *at, uint32_t depth, const AccessPath *path, Str *out);
