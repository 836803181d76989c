// What the operating system says about this machine.
#pragma once

#include <stdint.h>

// Physical memory, or the limit of this process's control group if that is lower.
uint64_t machine_memory_bytes(void);
