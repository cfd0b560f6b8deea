/* Making the engine's Nth allocation, read, write or look at the time go wrong.
 *
 * The linker's --wrap puts these between the engine and what it calls, so the engine has no hooks for tests. */
#pragma once

#include <stdint.h>

#include "tally.h"

typedef enum FaultKind {
    FAULT_NONE,
    FAULT_MEMORY,    /* every allocation from an arena counts, not only those that reach the system */
    FAULT_READ,      /* EIO from opening, listing or reading */
    FAULT_TRUNCATED, /* a read finds the end of the file too soon */
    FAULT_SHORT,     /* a read or a write does part of its work, or is interrupted by a signal: no failure */
    FAULT_WRITE,     /* EIO from creating, writing, syncing or renaming */
    FAULT_DISK_FULL,
    FAULT_CANCEL,
    FAULT_KIND_COUNT,
} FaultKind;

/* Counting from 1. If it lasts, all the later ones go wrong too. */
void fault_arm(FaultKind kind, uint64_t number, bool lasts, tally_connection *connection);

/* Whether the fault was reached. */
bool fault_disarm(void);
