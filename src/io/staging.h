/* io/staging.h: a hidden directory in which files are prepared, and the moves that take them out of it.
 *
 * Its maker holds a lock on it, so one that a killed process left behind is known, and removed by the next that is made
 * beside it. Paths are followed by a NUL. Calls that give a bool leave the cause of a failure in errno. */
#pragma once

#include "base/str.h"

/* Removed with the arena. `*out` is NULL if it cannot be made; errno then says why. */
MUST_USE Status staging_new(Arena *arena, const char *parent, const char **out);

bool is_staging_name(const char *name);

/* As mkdir -p, for the path's first `length` bytes. */
bool make_directories(const char *path, size_t length);

/* Put a directory in the place of another, which need not exist, and which ends up within `staging`. */
bool replace_directory(const char *staging, const char *from, const char *to);

/* The same for what is in them, one entry at a time: for a directory that cannot itself be moved. */
bool replace_entries(const char *staging, const char *from, const char *to);

/* fsync, of a file or a directory. */
bool sync_path(const char *path);
