#include "io/staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX ".tally-"
#define TEMPLATE PREFIX "XXXXXX"
/* Holds what is being replaced, between two renames. A staging directory that has it is never removed. */
#define DISPLACED "displaced"

typedef struct Staging {
    char path[PATH_MAX];
    int lock;
} Staging;

static bool join(char out[PATH_MAX], const char *directory, const char *name) {
    if (snprintf(out, PATH_MAX, "%s/%s", directory, name) < PATH_MAX) return true;
    errno = ENAMETOOLONG;
    return false;
}

static int open_directory(int parent, const char *name) {
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* NULL after the last. */
static const char *next_name(DIR *directory) {
    for (const struct dirent *entry;
         (entry = readdir(directory));) /* NOLINT(concurrency-mt-unsafe): it is not shared */
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) return entry->d_name;
    return NULL;
}

/* Follows no link. */
static void remove_tree(int parent, const char *name) {
    if (unlinkat(parent, name, 0) == 0) return;
    int descriptor = open_directory(parent, name);
    DIR *directory = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!directory && descriptor >= 0) close(descriptor);
    if (!directory) return;
    for (const char *entry; (entry = next_name(directory));) remove_tree(descriptor, entry);
    closedir(directory);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static bool holds_displaced(int staging) { return faccessat(staging, DISPLACED, F_OK, 0) == 0; }

bool is_staging_name(const char *name) {
    return strlen(name) == strlen(TEMPLATE) && !strncmp(name, PREFIX, strlen(PREFIX));
}

static void remove_abandoned(const char *parent) {
    DIR *directory = opendir(parent);
    if (!directory) return;
    for (const char *name; (name = next_name(directory));) {
        int staging = is_staging_name(name) ? open_directory(dirfd(directory), name) : -1;
        if (staging < 0) continue;
        if (flock(staging, LOCK_EX | LOCK_NB) == 0 && !holds_displaced(staging)) remove_tree(dirfd(directory), name);
        close(staging);
    }
    closedir(directory);
}

static void remove_staging(void *resource) {
    const Staging *staging = resource;
    if (!holds_displaced(staging->lock)) remove_tree(AT_FDCWD, staging->path);
    close(staging->lock);
}

/* Before it is locked, another process may take it for abandoned. */
static bool make_and_lock(const char *parent, Staging *staging) {
    for (;;) {
        if (!join(staging->path, parent, TEMPLATE) || !mkdtemp(staging->path)) return false;
        staging->lock = open_directory(AT_FDCWD, staging->path);
        if (staging->lock < 0 && errno != ENOENT) return false;
        if (staging->lock < 0) continue;
        (void)flock(staging->lock, LOCK_EX);
        if (access(staging->path, F_OK) == 0) return true;
        close(staging->lock);
    }
}

Status staging_new(Arena *arena, const char *parent, const char **out) {
    Staging *staging;
    TRY(ARENA_NEW(arena, &staging));
    remove_abandoned(parent);
    *out = make_and_lock(parent, staging) ? staging->path : NULL;
    return *out ? arena_defer(arena, remove_staging, staging) : STATUS_OK;
}

bool make_directories(const char *path, size_t length) {
    char prefix[PATH_MAX];
    errno = ENAMETOOLONG;
    if (length >= sizeof prefix) return false;
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/') continue;
        memcpy(prefix, path, end);
        prefix[end] = 0;
        if (access(prefix, F_OK) != 0 && mkdir(prefix, 0777) != 0 && errno != EEXIST) return false;
    }
    return true;
}

bool sync_path(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    bool is_synced = fsync(descriptor) == 0 || errno == EINVAL; /* some file systems cannot, for a directory */
    int cause = errno;
    close(descriptor);
    errno = cause;
    return is_synced;
}

static bool exchange(const char *a, const char *b) {
#if defined(RENAME_EXCHANGE)
    return renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE) == 0;
#elif defined(RENAME_SWAP)
    return renamex_np(a, b, RENAME_SWAP) == 0;
#else
    (void)a, (void)b;
    return false;
#endif
}

bool replace_directory(const char *staging, const char *from, const char *to) {
    char displaced[PATH_MAX];
    if (rename(from, to) == 0) return true;
    if (errno != ENOTEMPTY && errno != EEXIST) return false;
    if (exchange(from, to)) return true;
    if (!join(displaced, staging, DISPLACED) || rename(to, displaced) != 0) return false;
    if (rename(from, to) == 0) return rename(displaced, from) == 0;
    int cause = errno;
    (void)rename(displaced, to);
    errno = cause;
    return false;
}

static bool move_entries(const char *from, const char *to) {
    char target[PATH_MAX];
    DIR *directory = opendir(from);
    bool is_fine = directory != NULL;
    for (const char *name; is_fine && (name = next_name(directory));)
        is_fine = is_staging_name(name) ||
                  (join(target, to, name) && renameat(dirfd(directory), name, AT_FDCWD, target) == 0);
    int cause = errno;
    if (directory) closedir(directory);
    errno = cause;
    return is_fine;
}

bool replace_entries(const char *staging, const char *from, const char *to) {
    char displaced[PATH_MAX];
    if (!join(displaced, staging, DISPLACED) || mkdir(displaced, 0700) != 0) return false;
    bool is_empty = move_entries(to, displaced);
    if (is_empty && move_entries(from, to)) return rename(displaced, from) == 0;
    int cause = errno;
    if ((!is_empty || move_entries(to, from)) && move_entries(displaced, to)) (void)rmdir(displaced);
    errno = cause;
    return false;
}
