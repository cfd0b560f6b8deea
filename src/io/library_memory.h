/* io/library_memory.h: malloc and free for the codecs' libraries, charged to a budget.
 *
 * A file's header decides how large a window its decoder asks for, up to gigabytes. Not charged, and small: iconv,
 * libdeflate, and an LZ4 frame's two buffers of at most 4 MB. Nor is Brotli's encoder, which exits if it is refused. */
#pragma once

#define ZSTD_STATIC_LINKING_ONLY /* for its allocators */
#include <zstd.h>

#include "base/memory.h"

/* NULL when refused. */
void *library_alloc(void *budget, size_t bytes);
void library_free(void *budget, void *memory);

static inline ZSTD_customMem library_memory_for_zstd(Budget *budget) {
    return (ZSTD_customMem){library_alloc, library_free, budget};
}
