/* types/tzif.h: a zone from the bytes of its file, in the Time Zone Information Format of RFC 8536. */
#pragma once

#include "types/zone.h"

/* Sets all of `*out` but the name. STATUS_CORRUPT, without a message, if the bytes break the format. */
MUST_USE Status tzif_read(Arena *arena, Str bytes, Zone *out);
