/* types/bytes_text.h: BLOB and UUID values to and from text, by number_text.h's conventions. */
#pragma once

#include "types/characters.h"
#include "types/number_text.h"

#define UUID_BYTES 16

Int128 uuid_from_bytes(const void *bytes);
void uuid_to_bytes(Int128 uuid, void *bytes);

char *uuid_format(Int128 uuid, char *out);

/* 32 hexadecimal digits with hyphens anywhere, perhaps in braces. */
bool uuid_parse(Str text, Int128 *out);

/* `out` has room for two digits a byte. */
char *hex_format(Str bytes, LetterCase letters, char *out);

/* Printable ASCII as it is, and \xHH for quotes, backslashes and the rest. */
void blob_write(Str bytes, Text *text);

/* `bytes` has room for the text's length. */
bool blob_parse(Str text, char *bytes, Str *out);
