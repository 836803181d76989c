// Asynchronous copies to shared memory. A copy spoils its target at once and arrives as late as it
// may, so reading a buffer too early or refilling it too early both show.
#pragma once

#include <deque>
#include <vector>

#include "cuda_runtime.h"

namespace emulator {

struct async_copy {
    void *to;
    const void *from;
    size_t bytes;
};

struct pipeline {
    std::vector<async_copy> open;
    std::deque<std::vector<async_copy>> committed;
};

inline pipeline &own_pipeline() {
    static pipeline pipelines[MAX_THREADS];
    return pipelines[(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x];
}

} // namespace emulator

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.

inline void __pipeline_memcpy_async(void *to, const void *from, size_t bytes) {
    if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % bytes)
        emulator::misuse("an asynchronous copy is misaligned");
    memset(to, emulator::POISON, bytes);
    emulator::own_pipeline().open.push_back({to, from, bytes});
}

inline void __pipeline_commit() {
    emulator::pipeline &own = emulator::own_pipeline();
    own.committed.emplace_back().swap(own.open);
}

inline void __pipeline_wait_prior(size_t batches) {
    for (auto &queue = emulator::own_pipeline().committed; queue.size() > batches;
         queue.pop_front())
        for (emulator::async_copy copy : queue.front())
            memcpy(copy.to, copy.from, copy.bytes);
}

// NOLINTEND(bugprone-reserved-identifier)
