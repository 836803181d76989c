// The device interface of a build without CUDA: there is never a GPU to open.
#include "cuda/gpu.h"

#define ABSENT "this gf2flow was built without CUDA"

const char *gpu_toolkit(void) {
    return "none";
}

int gpu_count(struct error *why) {
    error_set(why, STATUS_FAILED, ABSENT);
    return 0;
}
