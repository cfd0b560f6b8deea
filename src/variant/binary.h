/* variant/binary.h: Parquet's Variant binary encoding, as VariantEncoding.md specifies it. The bytes come from files,
 * so all that is read is checked; a fault is STATUS_CORRUPT, with a message that says "Variant". */
#pragma once

#include "types/variant.h"
#include "vector/vector.h"

/* For each row, the VARIANT at `steps` within the encoded value, without decoding the rest of it. NULL where the value
 * is NULL or has no such part. Both vectors are BLOBs of any kind; `metadata` is looked at only where it is needed. */
MUST_USE Status binary_seek(Arena *arena, Error *error, const Vector *metadata, const Vector *values,
                            const VariantStep *steps, uint32_t step_count, Vector *out);
