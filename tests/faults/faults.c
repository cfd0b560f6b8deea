#include "faults.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"

static struct {
    _Atomic FaultKind kind;
    _Atomic uint64_t count;
    uint64_t number;
    bool lasts;
    tally_connection *connection;
} fault;

void fault_arm(FaultKind kind, uint64_t number, bool lasts, tally_connection *connection) {
    fault.count = 0;
    fault.number = number;
    fault.lasts = lasts;
    fault.connection = connection;
    fault.kind = kind;
}

bool fault_disarm(void) {
    fault.kind = FAULT_NONE;
    return fault.count >= fault.number;
}

static bool strikes(FaultKind kind) {
    if (fault.kind != kind) return false;
    uint64_t count = ++fault.count;
    return count == fault.number || (fault.lasts && count > fault.number);
}

static bool fails_with(FaultKind kind, int code) {
    if (!strikes(kind)) return false;
    errno = code;
    return true;
}

static bool cannot_write(void) { return fails_with(FAULT_WRITE, EIO) || fails_with(FAULT_DISK_FULL, ENOSPC); }

/* False if the call is to fail, with errno set. */
static bool shorten(size_t *bytes) {
    if (!strikes(FAULT_SHORT)) return true;
    errno = EINTR;
    *bytes -= *bytes / 2;
    return fault.count % 3 != 0;
}

static void maybe_cancel(void) {
    if (strikes(FAULT_CANCEL)) tally_interrupt(fault.connection);
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, bugprone-macro-parentheses): the linker's
 * names */

/* CMakeLists.txt finds the names to wrap by this macro. */
#define WRAP(Result, name, ...)                                                                                        \
    Result __real_##name(__VA_ARGS__);                                                                                 \
    Result __wrap_##name(__VA_ARGS__);                                                                                 \
    Result __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t bytes) { return fails_with(FAULT_MEMORY, ENOMEM) ? NULL : __real_malloc(bytes); }

WRAP(void *, calloc, size_t count, size_t size) {
    return fails_with(FAULT_MEMORY, ENOMEM) ? NULL : __real_calloc(count, size);
}

WRAP(void *, realloc, void *memory, size_t bytes) {
    return fails_with(FAULT_MEMORY, ENOMEM) ? NULL : __real_realloc(memory, bytes);
}

WRAP(bool, budget_charge, Budget *budget, size_t bytes) {
    maybe_cancel();
    return !strikes(FAULT_MEMORY) && __real_budget_charge(budget, bytes);
}

WRAP(Status, budget_check_time, const Budget *budget) {
    maybe_cancel();
    return __real_budget_check_time(budget);
}

WRAP(void *, arena_take, Arena *arena, size_t count, size_t size) {
    return strikes(FAULT_MEMORY) ? NULL : __real_arena_take(arena, count, size);
}

WRAP(void *, arena_take_zeroed, Arena *arena, size_t count, size_t size) {
    return strikes(FAULT_MEMORY) ? NULL : __real_arena_take_zeroed(arena, count, size);
}

WRAP(void *, arena_take_copy, Arena *arena, const void *items, size_t count, size_t size) {
    return strikes(FAULT_MEMORY) ? NULL : __real_arena_take_copy(arena, items, count, size);
}

WRAP(bool, arena_make_room, Arena *arena, void **items, uint32_t count, uint32_t *capacity, size_t size) {
    return (count < *capacity || !strikes(FAULT_MEMORY)) && __real_arena_make_room(arena, items, count, capacity, size);
}

WRAP(Status, arena_defer, Arena *arena, void (*cleanup)(void *), void *resource) {
    if (!strikes(FAULT_MEMORY)) return __real_arena_defer(arena, cleanup, resource);
    cleanup(resource);
    return STATUS_MEMORY;
}

WRAP(Status, arena_new_child, Arena *parent, Arena **out) {
    return strikes(FAULT_MEMORY) ? STATUS_MEMORY : __real_arena_new_child(parent, out);
}

WRAP(Status, arena_new_child_of, Arena *parent, Budget *budget, Arena **out) {
    return strikes(FAULT_MEMORY) ? STATUS_MEMORY : __real_arena_new_child_of(parent, budget, out);
}

WRAP(Status, arena_new_block, Arena *arena, Block **out) {
    return strikes(FAULT_MEMORY) ? STATUS_MEMORY : __real_arena_new_block(arena, out);
}

WRAP(int, open, const char *path, int flags, ...) {
    bool writes = (flags & O_ACCMODE) != O_RDONLY;
    va_list rest;
    va_start(rest, flags);
    int mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;
    va_end(rest);
    return (writes ? cannot_write() : fails_with(FAULT_READ, EIO)) ? -1 : __real_open(path, flags, mode);
}

WRAP(int, fstat, int descriptor, struct stat *facts) {
    return fails_with(FAULT_READ, EIO) ? -1 : __real_fstat(descriptor, facts);
}

WRAP(int, stat, const char *path, struct stat *facts) {
    return fails_with(FAULT_READ, EIO) ? -1 : __real_stat(path, facts);
}

WRAP(DIR *, opendir, const char *path) { return fails_with(FAULT_READ, EIO) ? NULL : __real_opendir(path); }

WRAP(struct dirent *, readdir, DIR *directory) {
    return fails_with(FAULT_READ, EIO) ? NULL : __real_readdir(directory);
}

WRAP(ssize_t, pread, int descriptor, void *data, size_t bytes, off_t offset) {
    if (strikes(FAULT_TRUNCATED)) return 0;
    return fails_with(FAULT_READ, EIO) || !shorten(&bytes) ? -1 : __real_pread(descriptor, data, bytes, offset);
}

WRAP(ssize_t, read, int descriptor, void *data, size_t bytes) {
    return fails_with(FAULT_READ, EIO) || !shorten(&bytes) ? -1 : __real_read(descriptor, data, bytes);
}

WRAP(ssize_t, pwrite, int descriptor, const void *data, size_t bytes, off_t offset) {
    return cannot_write() || !shorten(&bytes) ? -1 : __real_pwrite(descriptor, data, bytes, offset);
}

WRAP(ssize_t, write, int descriptor, const void *data, size_t bytes) {
    return cannot_write() || !shorten(&bytes) ? -1 : __real_write(descriptor, data, bytes);
}

WRAP(int, fsync, int descriptor) {
    (void)descriptor; /* A real one would take most of the test's time. */
    return cannot_write() ? -1 : 0;
}

WRAP(int, mkdir, const char *path, mode_t mode) { return cannot_write() ? -1 : __real_mkdir(path, mode); }

WRAP(int, rename, const char *from, const char *to) { return cannot_write() ? -1 : __real_rename(from, to); }

WRAP(int, renameat, int from_directory, const char *from, int to_directory, const char *to) {
    return cannot_write() ? -1 : __real_renameat(from_directory, from, to_directory, to);
}

WRAP(int, renameat2, int from_directory, const char *from, int to_directory, const char *to, unsigned flags) {
    return cannot_write() ? -1 : __real_renameat2(from_directory, from, to_directory, to, flags);
}

/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, bugprone-macro-parentheses) */
