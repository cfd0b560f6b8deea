/* exec/copy/files.h: the files that one COPY writes, a group of rows at a time. One thread calls these. */
#pragma once

#include "exec/copy/encoder.h"

typedef struct CopyFiles CopyFiles;

/* Groups of about `encoding_bytes` in all may be with the encoder at once. */
MUST_USE Status copy_files_new(Arena *arena, Error *error, const CopyTarget *target, uint32_t thread_count,
                               size_t encoding_bytes, CopyFiles **out);

/* Files are numbered from 0. `directory` is empty, or ends in a slash. */
MUST_USE Status copy_files_add(CopyFiles *files, Str directory);

/* Takes over the file's next group, even on failure. */
MUST_USE Status copy_files_write(CopyFiles *files, uint32_t index, Group *group);

/* The file has had its last group, so its state can go as soon as that is written. */
MUST_USE Status copy_files_complete(CopyFiles *files, uint32_t index);

/* Complete all the others, and put the files in place. */
MUST_USE Status copy_files_commit(CopyFiles *files);

bool copy_files_have_escaped(const CopyFiles *files);
