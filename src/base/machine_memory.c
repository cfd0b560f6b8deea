#include "base/machine_memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static size_t read_limit(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) return SIZE_MAX;
    char line[32];
    size_t limit = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    (void)fclose(file);
    return limit ? limit : SIZE_MAX; /* "max" reads as 0 */
}

/* In a container the mount may be the process's own group, under which the group's path does not exist; the walk then
 * finds the limit at its last step. */
static size_t lowest_limit(const char *root, const char *mount, char *group, const char *file_name) {
    size_t lowest = SIZE_MAX;
    if (strcmp(group, "/") == 0) *group = 0;
    for (;;) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%s%s/%s", root, mount, group, file_name) < (int)sizeof path) {
            size_t limit = read_limit(path);
            lowest = MIN(lowest, limit);
        }
        char *slash = strrchr(group, '/');
        if (!slash) return lowest;
        *slash = 0;
    }
}

/* A line is "0::GROUP" in cgroup v2, and "N:CONTROLLERS:GROUP" in v1. */
static size_t limit_of_line(const char *root, char *line) {
    line[strcspn(line, "\n")] = 0;
    char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group) return SIZE_MAX;
    *group++ = 0;
    if (!*controllers) return lowest_limit(root, "/sys/fs/cgroup", group, "memory.max");
    if (!strstr(controllers, "memory")) return SIZE_MAX;
    return lowest_limit(root, "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
}

size_t machine_memory_bytes(const char *root) {
    long pages = sysconf(_SC_PHYS_PAGES);
    size_t bytes = pages > 0 ? (size_t)pages * (size_t)sysconf(_SC_PAGESIZE) : SIZE_MAX / 2;
    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups) return bytes;
    while (fgets(line, sizeof line, groups)) {
        size_t limit = limit_of_line(root, line);
        bytes = MIN(bytes, limit);
    }
    (void)fclose(groups);
    return bytes;
}
