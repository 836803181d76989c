// What the operating system says about this machine.
#pragma once

#include <stdint.h>

// Physical memory, or the limit of this process's control group if that is lower.
uint64_t machine_memory_bytes(void);
// That limit, or UINT64_MAX. `membership` lists the groups, and `mounts` is where they are mounted.
uint64_t machine_group_limit(const char *membership, const char *mounts);

// Lets the process have as many files open as the system allows.
void machine_allow_open_files(void);
