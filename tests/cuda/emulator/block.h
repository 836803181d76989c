// Runs the threads of a block as fibers on one processor thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1)
        : x(along_x), y(along_y), z(along_z) {}
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {

constexpr unsigned LANES = 32, MAX_THREADS = 1024;
constexpr uint8_t POISON = 0xa5; // fills memory that nothing has written

extern void *shared_memory;
extern unsigned lane; // of the running thread

// Ends the program over something that a real GPU might get wrong in silence.
[[noreturn]] void misuse(const char *what);

void run_grid(dim3 grid, dim3 block, size_t shared_bytes, const std::function<void()> &thread);

// Waits for the block's threads, and returns how many of them voted.
unsigned block_barrier(bool vote);

// Each of these waits for the lanes in `mask`.
uint64_t warp_shuffle(unsigned mask, uint64_t value, unsigned source);
using combiner = uint64_t (*)(uint64_t, uint64_t);
uint64_t warp_reduce(unsigned mask, uint64_t value, combiner combine);

} // namespace emulator
