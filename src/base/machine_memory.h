/* base/machine_memory.h: how much memory the process may have. */
#pragma once

#include "base/compiler.h"

/* The machine's memory, or the lowest limit of the process's cgroup and those above it. `root` goes before the system's
 * paths, and is "" outside tests. */
size_t machine_memory_bytes(const char *root);
