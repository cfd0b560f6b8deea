/* catalog/settings.h: a connection's settings. A statement runs with the values that they had when it began. */
#pragma once

#include "types/value.h"

typedef struct Settings {
    uint32_t threads;
    uint32_t
        batch_size; /* 1 to BATCH_MAX_ROWS. Buffers and tables scale with it, so small values reach their limits. */
    size_t memory_limit_bytes;
    bool enable_optimizer; /* false leaves only the rules that execution needs */
} Settings;
