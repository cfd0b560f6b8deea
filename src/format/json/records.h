/* format/json/records.h: the documents of a piece, one after another, and what stands between them. */
#pragma once

#include "format/json/json.h"
#include "variant/json_lexer.h"

/* Past white space, and the marks that joining files leaves: byte-order marks and RFC 7464's separators. */
const char *json_skip_separators(const JsonLexer *lexer, const char *at);

/* Each document that `records_next` finds is ended by `records_accept` or, failing that, by `records_pass`. */
typedef struct Records {
    JsonLexer *lexer;
    const JsonFile *file;
    const TextPiece *piece;
    const char *start;   /* of the document in hand */
    const char *at;      /* where to look for the next */
    const char *checked; /* the end of a line that is known to hold only whole documents */
    bool is_closed;      /* the file's array is */
} Records;

/* Sets the lexer up for the piece too, as `records_prepare` does for one that has been made afresh. */
void records_begin(Records *records, JsonLexer *lexer, const JsonFile *file, const TextPiece *piece);
void records_prepare(const Records *records);

/* The start of the next document, or NULL after the last. */
const char *records_next(Records *records);

/* The document ended at `end`. False, with the fault in the lexer, if it is not UTF-8 or what follows is wrong. */
bool records_accept(Records *records, const char *end);

/* Check the document, and accept it if it is sound. */
bool records_check(Records *records);

/* Move past a document that is not sound. False if there is no telling where the next one starts. */
bool records_pass(Records *records);

/* The text to show for a fault at that place in the document: from the start of its line, or of the document. */
Str records_excerpt(const Records *records, const char *fault);

/* Report the lexer's fault as text_reject does, and move past the document. */
MUST_USE Status records_reject(Records *records, const ParseContext *context);
