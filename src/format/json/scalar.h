/* format/json/scalar.h: a string, number or boolean as a value of a column's type. Each is false if it does not fit. */
#pragma once

#include "format/json/traits.h"

/* For a guessed type, whose traits are `allowed`. They store element `slot` of `data`. */
bool scalar_from_guessed_number(const JsonNumber *number, const Type *type, Traits allowed, void *data, uint32_t slot);
bool scalar_from_guessed_string(const JsonFormat *format, Str string, const Type *type, Traits allowed, void *data,
                                uint32_t slot);

/* For a type that the user gave, other than VARCHAR, BLOB and VARIANT: as a cast of the text, or by the options'
 * formats. */
bool scalar_from_given_text(const JsonFormat *format, Str text, const Type *type, void *data, uint32_t slot);

/* 0x and hexadecimal digits, as a BLOB is written, or else what a cast takes. `bytes` has room for the text. */
bool scalar_blob(Str text, char *bytes, Str *out);
