#include "base/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/portable.h"

// A group has no limit if the file is absent or says "max".
static uint64_t limit_in(const char *path) {
    char text[32] = "", *end;
    FILE *file = fopen(path, "re");
    if (!file)
        return UINT64_MAX;
    bool found = fgets(text, sizeof text, file) != NULL;
    fclose(file);
    uint64_t limit = strtoull(text, &end, 10);
    return found && end != text ? limit : UINT64_MAX;
}

// Slurm and containers may set the limit at any level above the process's own group.
static uint64_t least_limit(const char *mounts, const char *mount, char *group, const char *name) {
    uint64_t limit = UINT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char path[2 * PATH_MAX];
        *end = 0;
        snprintf(path, sizeof path, "%s%s%s/%s", mounts, mount, group, name);
        limit = min_u64(limit, limit_in(path));
    }
    return limit;
}

uint64_t machine_group_limit(const char *membership, const char *mounts) {
    static const struct {
        const char *marker, *mount, *name;
    } versions[] = {{":memory:", "/memory", "memory.limit_in_bytes"}, {"::", "", "memory.max"}};
    uint64_t limit = UINT64_MAX;
    FILE *file = fopen(membership, "re");
    if (!file)
        return limit;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);)
        for (size_t i = 0; i < LENGTH_OF(versions); i++) {
            char *rest = line + strcspn(line, ":");
            size_t length = strlen(versions[i].marker);
            if (strncmp(rest, versions[i].marker, length) == 0)
                limit = min_u64(
                    limit, least_limit(mounts, versions[i].mount, rest + length, versions[i].name));
        }
    fclose(file);
    return limit;
}

uint64_t machine_memory_bytes(void) {
    return min_u64((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
                   machine_group_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}

void machine_allow_open_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}
