#include "io/temp_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECTOR_BYTES ((size_t)4096)
#define CALL_MAX_BYTES ((size_t)1 << 30) /* some systems refuse more */

static int open_nameless(const char *directory) {
#ifdef O_TMPFILE
    int nameless = open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (nameless >= 0 || (errno != EOPNOTSUPP && errno != EISDIR && errno != EINVAL)) return nameless;
#endif
    /* Where the file system cannot do that, the file has a name for an instant, while it is empty. */
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof path, "%s/tally-XXXXXX", directory) >= (int)sizeof path) return -1;
    int named = mkostemp(path, O_CLOEXEC);
    if (named >= 0) unlink(path);
    return named;
}

int temp_file_open(TempFile *file, const char *directory) {
    int descriptor = open_nameless(directory);
    if (descriptor < 0 && errno == ENOENT && (mkdir(directory, 0700) == 0 || errno == EEXIST))
        descriptor = open_nameless(directory);
    if (descriptor < 0) return errno;
    *file = (TempFile){.is_open = true, .descriptor = descriptor};
    return 0;
}

void temp_file_close(TempFile *file) {
    if (file->is_open) close(file->descriptor);
    for (size_t i = 0; file->vacant && i < TEMP_SIZE_CLASSES; i++) free(file->vacant[i].offsets);
    free(file->vacant);
    *file = (TempFile){0};
}

/* Four sizes to each doubling. The end of an extent that is never written takes no room on disk. */
static size_t size_class(size_t bytes, uint64_t *extent_bytes) {
    uint64_t last_sector = (MAX(bytes, 1) - 1) / SECTOR_BYTES;
    size_t shift = last_sector < 8 ? 0 : (size_t)(61 - __builtin_clzll(last_sector));
    *extent_bytes = (((last_sector >> shift) + 1) << shift) * SECTOR_BYTES;
    assert(shift * 4 + 7 < TEMP_SIZE_CLASSES);
    return shift * 4 + (last_sector >> shift);
}

uint64_t temp_file_take_extent(TempFile *file, size_t bytes) {
    uint64_t extent_bytes;
    size_t class = size_class(bytes, &extent_bytes);
    if (file->vacant && file->vacant[class].count) return file->vacant[class].offsets[--file->vacant[class].count];
    file->size += extent_bytes;
    return file->size - extent_bytes;
}

/* The lists are outside the budget, since they grow when memory is being given back; an entry takes the place of a far
 * larger SpillPage. If one cannot grow, the extent is just not reused. */
void temp_file_free_extent(TempFile *file, uint64_t offset, size_t bytes) {
    if (!file->vacant) file->vacant = calloc(TEMP_SIZE_CLASSES, sizeof *file->vacant);
    if (!file->vacant) return;
    ExtentList *list = &file->vacant[size_class(bytes, &(uint64_t){0})];
    if (list->count == list->capacity) {
        uint32_t capacity = MAX(2 * list->capacity, 64);
        uint64_t *offsets = capacity > list->count ? realloc(list->offsets, capacity * sizeof *offsets) : NULL;
        if (!offsets) return;
        *list = (ExtentList){offsets, list->count, capacity};
    }
    list->offsets[list->count++] = offset;
}

int temp_file_write(const TempFile *file, uint64_t offset, const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t count = pwrite(file->descriptor, (const uint8_t *)data + done, MIN(bytes - done, CALL_MAX_BYTES),
                               (off_t)(offset + done));
        if (count == 0) return ENOSPC;
        if (count < 0 && errno != EINTR) return errno;
        if (count > 0) done += (size_t)count;
    }
    return 0;
}

int temp_file_read(const TempFile *file, uint64_t offset, void *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t count =
            pread(file->descriptor, (uint8_t *)data + done, MIN(bytes - done, CALL_MAX_BYTES), (off_t)(offset + done));
        if (count == 0) return EIO;
        if (count < 0 && errno != EINTR) return errno;
        if (count > 0) done += (size_t)count;
    }
    return 0;
}
