// A thread runs until it must wait for others, and the one woken last goes next. So one warp gets
// as far ahead of the rest as the barriers let it, which is what exposes a missing barrier.
#include "block.h"

#include <cstdio>
#include <cstdlib>
#include <sys/mman.h>
#include <vector>

#ifndef __x86_64__
#include <ucontext.h>
#endif

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {

void *shared_memory;
unsigned lane;

void misuse(const char *what) {
    fprintf(stderr, "GPU emulator: %s\n", what);
    abort();
}

namespace {

constexpr size_t STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10;

#ifdef __x86_64__
// swapcontext makes a system call, which would cost twenty times the rest of a shuffle.
using context = void *;
extern "C" void emulator_switch(context *from, const context *to);
asm(R"(
    .pushsection .text
    .globl emulator_switch
emulator_switch:
    .irp saved, rbp, rbx, r12, r13, r14, r15
    push %\saved
    .endr
    mov %rsp, (%rdi)
    mov (%rsi), %rsp
    .irp saved, r15, r14, r13, r12, rbx, rbp
    pop %\saved
    .endr
    ret
    .popsection
)");

void start_context(context *fresh, char *stack, size_t bytes, void (*entry)()) {
    constexpr int SAVED_REGISTERS = 6;
    // Above the entry point lies a null return address, as if it had been called.
    auto *top = reinterpret_cast<void (**)()>(stack + bytes) - 2;
    *top = entry;
    *fresh = top - SAVED_REGISTERS;
}
#else
using context = ucontext_t;
constexpr auto emulator_switch = swapcontext;

void start_context(context *fresh, char *stack, size_t bytes, void (*entry)()) {
    getcontext(fresh);
    fresh->uc_stack = {stack, 0, bytes};
    makecontext(fresh, entry, 0);
}
#endif

struct fiber {
    context saved;
    dim3 index;
    unsigned mask, source; // of the warp operation that it waits in
    combiner combine;      // null for a shuffle
    uint64_t value, result;
};

struct warp {
    unsigned alive, waiting;
};

fiber fibers[MAX_THREADS];
warp warps[MAX_THREADS / LANES];
context host;
const std::function<void()> *kernel;
unsigned started, running, alive;
unsigned ready[MAX_THREADS], ready_count;
unsigned at_barrier[MAX_THREADS], barrier_count, votes;

void resume_next(context *from) {
    if (!ready_count) {
        if (alive)
            misuse("the threads of a block wait for each other at different places");
        emulator_switch(from, &host);
        return;
    }
    running = ready[--ready_count];
    threadIdx = fibers[running].index;
    lane = running % LANES;
    if (from != &fibers[running].saved)
        emulator_switch(from, &fibers[running].saved);
}

uint64_t wait() {
    fiber &self = fibers[running];
    resume_next(&self.saved);
    return self.result;
}

// Threads leave in the reverse of the order that they came in, so both orders get their turn.
void release_barrier_if_full() {
    if (barrier_count < alive)
        return;
    for (unsigned i = 0; i < barrier_count; i++) {
        fibers[at_barrier[i]].result = votes;
        ready[ready_count++] = at_barrier[i];
    }
    barrier_count = votes = 0;
}

// Completes the warp operation that thread `member` waits in, if no lane is missing.
void release_lanes_if_full(unsigned member) {
    warp &group = warps[member / LANES];
    const fiber &model = fibers[member];
    unsigned first = member / LANES * LANES, present = model.mask & group.alive;
    if (present & ~group.waiting)
        return;
    uint64_t total = 0;
    for (unsigned rest = present; rest; rest &= rest - 1) {
        const fiber &other = fibers[first + __builtin_ctz(rest)];
        if (other.mask != model.mask || other.combine != model.combine)
            return;
        if (model.combine)
            total = rest == present ? other.value : model.combine(total, other.value);
    }
    for (unsigned rest = present; rest; rest &= rest - 1) {
        unsigned thread = first + __builtin_ctz(rest);
        fiber &other = fibers[thread];
        other.result = model.combine                 ? total
                       : present >> other.source & 1 ? fibers[first + other.source].value
                                                     : UINT64_MAX / 0xff * POISON;
        ready[ready_count++] = thread;
    }
    group.waiting &= ~present;
}

uint64_t meet_lanes(unsigned mask, uint64_t value, unsigned source, combiner combine) {
    if (!(mask >> lane & 1))
        misuse("a lane is missing from its own mask");
    fiber &self = fibers[running];
    self.mask = mask;
    self.value = value;
    self.source = source;
    self.combine = combine;
    warps[running / LANES].waiting |= 1u << lane;
    release_lanes_if_full(running);
    return wait();
}

// A fiber serves the same thread number in every block of every launch.
void serve() {
    for (;;) {
        (*kernel)();
        warp &group = warps[running / LANES];
        group.alive &= ~(1u << lane);
        alive--;
        release_barrier_if_full();
        for (unsigned rest = group.waiting; rest; rest &= (rest - 1) & group.waiting)
            release_lanes_if_full(running - lane + __builtin_ctz(rest));
        wait();
    }
}

void start_fibers(unsigned count) {
    for (; started < count; started++) {
        void *stack = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (stack == MAP_FAILED || mprotect(stack, GUARD_BYTES, PROT_NONE) != 0)
            misuse("no memory for a thread's stack");
        // Staggered tops keep a warp's stacks from competing for the same cache sets.
        size_t stagger = started % LANES * 384;
        start_context(&fibers[started].saved, static_cast<char *>(stack), STACK_BYTES - stagger,
                      serve);
    }
}

void run_block(unsigned threads, size_t shared_bytes, bool backwards) {
    std::vector<uint8_t> shared(shared_bytes, POISON);
    shared_memory = shared.data();
    for (unsigned thread = 0; thread < threads; thread++) {
        warps[thread / LANES].alive |= 1u << thread % LANES;
        ready[thread] = backwards ? thread : threads - 1 - thread;
    }
    alive = ready_count = threads;
    resume_next(&host);
    shared_memory = nullptr;
}

dim3 position(uint64_t number, dim3 shape) {
    return dim3(number % shape.x, number / shape.x % shape.y, number / shape.x / shape.y);
}

} // namespace

void run_grid(dim3 grid, dim3 block, size_t shared_bytes, const std::function<void()> &thread) {
    static bool backwards; // a GPU promises no order, so launches alternate
    backwards = !backwards;
    kernel = &thread;
    gridDim = grid;
    blockDim = block;
    unsigned threads = block.x * block.y * block.z;
    start_fibers(threads);
    for (unsigned i = 0; i < threads; i++)
        fibers[i].index = position(i, block);
    uint64_t blocks = (uint64_t)grid.x * grid.y * grid.z;
    for (uint64_t i = 0; i < blocks; i++) {
        blockIdx = position(backwards ? blocks - 1 - i : i, grid);
        run_block(threads, shared_bytes, backwards != i % 2);
    }
    kernel = nullptr;
}

unsigned block_barrier(bool vote) {
    at_barrier[barrier_count++] = running;
    votes += vote;
    release_barrier_if_full();
    return wait();
}

uint64_t warp_shuffle(unsigned mask, uint64_t value, unsigned source) {
    return meet_lanes(mask, value, source, nullptr);
}

uint64_t warp_reduce(unsigned mask, uint64_t value, combiner combine) {
    return meet_lanes(mask, value, 0, combine);
}

} // namespace emulator
