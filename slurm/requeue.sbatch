#!/bin/bash
# A census by affine classes that goes back into the queue until it is done.
#
#   sbatch slurm/requeue.sbatch                          a short example, into classes.h5
#   sbatch slurm/requeue.sbatch -m 7 -k 24 -o m7.h5      your own arguments; name an output
#
# It resumes after the time limit, after preemption and after a node's failure. scancel ends it
# for good, and leaves a checkpoint for the next submission.

#SBATCH --job-name=gf2flow-requeue
#SBATCH --ntasks=2
#SBATCH --cpus-per-task=2
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
# Without this, each restart would empty the log.
#SBATCH --open-mode=append

set -eu
PATH=$PATH:$SLURM_SUBMIT_DIR/build
[ $# -gt 0 ] || set -- -k 2..26 -o classes.h5
STOPPED=75

# This shell has work to do afterwards, so it cannot exec the launcher. It passes the signal on.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" gf2flow census --method orbits "$@" &
launcher=$!
trap 'signalled=1; kill -USR1 "$launcher" || true' USR1

# A signal ends the wait, and not the launcher.
signalled=1
while [ "$signalled" = 1 ]; do
    signalled=0 status=0
    wait "$launcher" || status=$?
done

# A cancelled job stops with the same code, and is no longer RUNNING.
if [ "$status" = "$STOPPED" ] && [ "$(squeue -h -j "$SLURM_JOB_ID" -o %T)" = RUNNING ]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
