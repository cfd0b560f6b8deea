/* function/scalar/substring_search.h: finding bytes in bytes. No byte outside either run is read. */
#pragma once

#include "base/str.h"

#define NOT_FOUND SIZE_MAX

/* The offset of the first occurrence. An empty needle is found at 0. */
size_t substring_find(Str text, Str needle);

/* out[i] is whether texts[i] holds the needle. */
void substring_find_in_each(const Str *texts, size_t count, Str needle, uint8_t *out);
