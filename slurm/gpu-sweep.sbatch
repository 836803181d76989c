#!/bin/bash
# One census by the sweep, on every GPU of up to four nodes.
#
#   sbatch slurm/gpu-sweep.sbatch                      a short example, into sweep.h5
#   sbatch slurm/gpu-sweep.sbatch -k 32 -o k32.h5      your own arguments
#   LAUNCHER=mpirun sbatch slurm/gpu-sweep.sbatch      where srun has no PMIx
#
# A rank without a usable GPU works on its cores and says so; --device gpu makes that an error.
# If time runs out, the job ends with exit code 75, and submitting it again resumes it.

#SBATCH --job-name=gf2flow-sweep
#SBATCH --nodes=1-4
# One rank for each GPU: keep these two numbers equal.
#SBATCH --ntasks-per-node=2
#SBATCH --gres=gpu:2
#SBATCH --cpus-per-task=2
#SBATCH --time=04:00:00
# Asks for a checkpoint and a stop before the limit. With B: the signal goes to this shell, which
# exec has replaced by the launcher, which passes it to the ranks.
#SBATCH --signal=B:USR1@120
#SBATCH --open-mode=append

set -eu
PATH=$PATH:$SLURM_SUBMIT_DIR/build
[ $# -gt 0 ] || set -- -k 14 -o sweep.h5

if [ "${LAUNCHER:-srun}" = mpirun ]; then
    exec mpirun --bind-to none gf2flow census --method sweep "$@"
fi
exec srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" gf2flow census --method sweep "$@"
