/* io/temp_file.h: scratch space on disk, in files that have no name, so that they vanish however the process ends.
 *
 * Space is handed out as extents, and reused when they are freed. Calls give 0 or an errno value. */
#pragma once

#include "base/compiler.h"

#define TEMP_SIZE_CLASSES 160

typedef struct ExtentList {
    uint64_t *offsets;
    uint32_t count, capacity;
} ExtentList;

/* Zeroed, it is not open. */
typedef struct TempFile {
    bool is_open;
    int descriptor;
    uint64_t size;
    ExtentList *vacant; /* by size class */
} TempFile;

/* Creates the directory if only its last part is missing. Nobody else can open the file. */
int temp_file_open(TempFile *file, const char *directory);
void temp_file_close(TempFile *file);

/* One thread at a time calls these two. */
uint64_t temp_file_take_extent(TempFile *file, size_t bytes);
void temp_file_free_extent(TempFile *file, uint64_t offset, size_t bytes);

int temp_file_write(const TempFile *file, uint64_t offset, const void *data, size_t bytes);
int temp_file_read(const TempFile *file, uint64_t offset, void *data, size_t bytes);
