#include "mpi/resources.h"

#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/machine.h"

// What is left over serves the system, the page cache, and what the planner does not count.
static const double MEMORY_SHARE = 0.8;

static cpu_set_t own_cores(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof cores, &cores);
    // With OMP_PROC_BIND, OpenMP has already narrowed this thread to the first of its places.
    for (int place = 0; place < omp_get_num_places(); place++) {
        int numbers[CPU_SETSIZE];
        omp_get_place_proc_ids(place, numbers);
        for (int i = 0; i < omp_get_place_num_procs(place); i++)
            CPU_SET(numbers[i], &cores);
    }
    return cores;
}

// A core that several ranks may use counts in part for each.
static void count_cores(struct member *member, const cpu_set_t *masks, struct world world) {
    cpu_set_t launcher;
    CPU_ZERO(&launcher);
    if (getenv("OMPI_COMM_WORLD_RANK")) // mpirun binds ranks, and not itself
        sched_getaffinity(getppid(), sizeof launcher, &launcher);
    double share = 0;
    for (int core = 0; core < CPU_SETSIZE; core++) {
        int users = 0;
        for (int rank = 0; rank < world.local_size; rank++)
            users += CPU_ISSET(core, &masks[rank]) != 0;
        share += CPU_ISSET(core, &masks[world.local_rank]) ? 1.0 / users : 0;
        member->idle_cores += !users && CPU_ISSET(core, &launcher);
    }
    member->cores = (unsigned)fmax(1, share + 1e-6);
}

// Rank 0 holds the job's values, and the other ranks only blocks of them.
static uint64_t memory_share(struct world world, bool hosts_rank_0) {
    double share = !hosts_rank_0 || world.local_size == 1 ? 1.0 / world.local_size
                   : world.rank == 0                      ? 0.5
                                                          : 0.5 / (world.local_size - 1);
    return (uint64_t)(share * MEMORY_SHARE * (double)machine_memory_bytes());
}

bool resources_share_cpu(struct member *member, struct cpu *cpu, struct world world,
                         struct wishes wishes, struct error *error) {
    cpu_set_t own = own_cores(), masks[world.local_size];
    int ranks[world.local_size];
    link_share_locally(masks, &own, sizeof own);
    link_share_locally(ranks, &world.rank, sizeof world.rank);
    count_cores(member, masks, world);
    gethostname(member->host, sizeof member->host - 1);
    member->threads = wishes.threads ? wishes.threads : member->cores;
    member->memory_bytes =
        wishes.memory_bytes ? wishes.memory_bytes : memory_share(world, ranks[0] == 0);
    *cpu = (struct cpu){wishes.isa == ISA_COUNT ? isa_best() : wishes.isa, (int)member->threads};
    snprintf(member->device, sizeof member->device, "CPU, %u thread%s, %s", member->threads,
             member->threads == 1 ? "" : "s", isa_names[cpu->isa]);
    return cpu->isa <= isa_best() ||
           refuse(error, "this processor cannot run %s; use --isa %s, or leave --isa out",
                  isa_names[cpu->isa], isa_names[isa_best()]);
}

bool resources_take_gpu(struct member *member, struct engine *engine, struct world world,
                        struct wishes wishes, struct error *error) {
    if (wishes.device == DEVICE_CPU)
        return true;
    struct error why;
    int count = gpu_count(&why), index = count ? world.local_rank % count : 0;
    if (!count || !gpu_open(&engine->gpu, index, &why) ||
        !gpu_available_bytes(engine->gpu, &member->gpu_bytes, &why)) {
        gpu_close(engine->gpu);
        engine->gpu = NULL;
        snprintf(member->why_no_gpu, sizeof member->why_no_gpu, "%.255s", why.message);
        return wishes.device == DEVICE_AUTO ||
               fail(error, "--device gpu, but there is no GPU to use: %s", member->why_no_gpu);
    }
    const struct gpu_description *gpu = gpu_describe(engine->gpu);
    int sharers = (int)divide_up(world.local_size - index, count);
    member->gpu_bytes = (uint64_t)(GPU_MEMORY_SHARE * (double)member->gpu_bytes) / sharers;
    snprintf(member->gpu_uuid, sizeof member->gpu_uuid, "%s", gpu->uuid);
    snprintf(member->device, sizeof member->device, "GPU %d, %s, sm_%d, %.12s", index, gpu->name,
             gpu->capability, human_bytes((double)gpu->memory_bytes).text);
    return true;
}
