/* io/glob.h: from what a user writes to the files that it names. */
#pragma once

#include "base/str.h"

/* Each path is followed by a NUL. */
typedef LIST_OF(Str) PathList;

/* Append the files that `pattern` names, sorted by bytes; naming none is an error. The pattern is, in this order:
 *   - a file, even if its name holds glob characters;
 *   - a directory: the files at any depth, except writers' own (names that start with `.` or `_`, and checksums).
 *     If the names of some have one of the `extensions`, only those;
 *   - a glob: `*`, `?` and `[a-z]` or `[!a-z]` within a name, and `**` for any number of directories.
 * A leading `~` is the home directory. Descending to any depth does not follow links to directories. */
MUST_USE Status glob_expand(Arena *arena, Error *error, Str pattern, const char *extensions, PathList *paths);

/* A copy, followed by a NUL, in which a leading `~` is the home directory. */
MUST_USE Status path_expand_home(Arena *arena, Str pattern, Str *out);

bool path_is_directory(Str path);
bool path_has_suffix(Str path, const char *suffix);

/* Whether it ends in one of these, which are separated by spaces, in any case, and perhaps then in `.gz` or `.zst`. */
bool path_has_extension(Str path, const char *extensions);

/* Whether one name matches one component of a glob. */
bool glob_matches(Str pattern, Str name);
