#include "base/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/portable.h"

static bool read_line(char line[PATH_MAX], const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = fgets(line, PATH_MAX, file) != NULL;
    fclose(file);
    line[found ? strcspn(line, "\n") : 0] = 0;
    return found;
}

uint64_t machine_memory_bytes(void) {
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    char group[PATH_MAX], path[2 * PATH_MAX], limit[PATH_MAX];
    if (!read_line(group, "/proc/self/cgroup") || strncmp(group, "0::", 3) != 0)
        return bytes;
    // Slurm and containers may set the limit at any level above the process's own group.
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = 0;
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group + 3);
        if (read_line(limit, path) && strcmp(limit, "max") != 0)
            bytes = min_u64(bytes, strtoull(limit, NULL, 10));
    }
    return bytes;
}
