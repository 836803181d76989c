"""The scripts of slurm/ under a real Slurm, and a job over two hosts."""

import re
import time
from pathlib import Path

import h5py
import pytest
from campaign import (
    CHECKPOINT,
    ENDLESS,
    OFTEN,
    OUTPUT,
    STOPPED,
    Gate,
    has_saved_work,
    percent_kept,
    running,
    wait_until,
)
from cluster import FAR, NEAR, PATH, SECOND_HOST, namespace, one_node_slurm
from harness import EMULATED, PROGRAM, datasets, gf2flow, write_job
from known_census import csv_rows, known_rows

slow = pytest.mark.slow
LAUNCHERS = ["srun", "mpirun"]


@pytest.fixture(scope="module")
def daemons(tmp_path_factory):
    with one_node_slurm(tmp_path_factory.mktemp("slurm")) as slurm:
        yield slurm


@pytest.fixture
def slurm(daemons):
    Path("build").mkdir()
    Path("build/gf2flow").symlink_to(PROGRAM)
    yield daemons
    daemons.node.run("scancel", "--me")
    wait_until(lambda: not daemons.node.run("squeue", "-h"), 30, 0.1)


def log(job):
    return Path(f"slurm-{job}.out").read_text()


def rows_in(path):
    return csv_rows(gf2flow("show", path, "--format", "csv").stdout)


def has_begun():
    return list(CHECKPOINT.glob("*.tmp"))


def resumes(*arguments):
    result = gf2flow(*arguments, "-o", OUTPUT, "--max-time", 0.02, status=STOPPED)
    return percent_kept(result.stderr) > 0


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_the_sweep_takes_a_gpu_for_each_rank(slurm, launcher):
    Path("emulated").mkdir()
    Path("emulated/gf2flow").symlink_to(EMULATED)
    name = "k 8; $(echo) *.h5"
    job = slurm.submit(
        "gpu-sweep.sbatch",
        *("-k", 8, "--device", "gpu", "-o", name),
        LAUNCHER=launcher,
        PATH=f"{Path.cwd()}/emulated:{PATH}",
        GF2FLOW_EMULATOR_GPUS=2,
    )
    assert slurm.exit_code(job) == 0, log(job)
    assert rows_in(name) == known_rows(6, [8])
    with h5py.File(name) as file:
        assert [device[:5] for device in file.attrs["rank_device"]] == ["GPU 0", "GPU 1"]
    assert "share" not in log(job)


@pytest.mark.parametrize(
    ("request_", "shared"), [("--gres=gpu:2", 0), ("--gpus-per-task=1", 0), ("--gres=gpu:1", 1)]
)
def test_ranks_take_the_gpus_that_slurm_gives(slurm, request_, shared):
    words = ["srun", "--mpi=pmix", "-n2", request_, EMULATED, "info"]
    output = slurm.node.run("sh", "-c", '"$@" 2>&1', "sh", *words, GF2FLOW_EMULATOR_GPUS=2)
    assert len(re.findall(r"GPU \d,", output)) == 2
    assert ("share one GPU" in output) == shared


def test_srun_without_pmix_is_refused(slurm):
    slurm.node.run("srun", "--mpi=none", "-n2", "-e", "log", PROGRAM, "census", "-k", 4, status=2)
    assert Path("log").read_text().count("use srun --mpi=pmix") == 1


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_the_warning_signal_reaches_the_ranks(slurm, launcher):
    job = slurm.submit("gpu-sweep.sbatch", "-k", 30, "-o", OUTPUT, LAUNCHER=launcher)
    wait_until(has_begun)
    slurm.node.run("scancel", "--batch", "--signal=USR1", job)
    assert slurm.exit_code(job) == STOPPED, log(job)
    assert "the same command resumes it" in log(job)


@slow
@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_job_stops_before_its_time_limit(slurm, launcher):
    options = ("--time=3",)  # the warning is due after a minute, and may be a minute early
    job = slurm.submit(
        "gpu-sweep.sbatch", "-k", 30, "-o", OUTPUT, options=options, LAUNCHER=launcher
    )
    assert slurm.exit_code(job) == STOPPED, log(job)
    assert resumes(*ENDLESS)


def test_a_job_requeues_itself_until_done(slurm):
    gate = Gate()
    job = slurm.submit("requeue.sbatch", "-k", "27..28", *OFTEN, **gate.env)
    gate.hold_when(has_saved_work)
    slurm.node.run("scancel", "--batch", "--signal=USR1", job)
    time.sleep(1)  # for the signal to pass through the shell and srun
    gate.open()
    assert slurm.await_state(job, "PENDING", "FAILED", "COMPLETED")["Restarts"] == "1", log(job)
    time.sleep(1.5)  # slurmd refuses a job that it ended within the same second
    slurm.node.run("scontrol", "update", "job", job, "StartTime=now")
    assert slurm.exit_code(job) == 0, log(job)
    assert "stopped by a signal" in log(job) and percent_kept(log(job)) > 0
    gf2flow("verify", OUTPUT)


def test_scancel_leaves_a_checkpoint_and_does_not_requeue(slurm):
    arguments = ["-m", 7, "-k", 24]
    job = slurm.submit("requeue.sbatch", *arguments, *OFTEN)
    wait_until(has_saved_work)
    slurm.node.run("scancel", job)
    assert slurm.await_state(job, "CANCELLED", "PENDING")["Restarts"] == "0"
    assert not (CHECKPOINT / "lock").exists()
    assert resumes("census", *arguments)


def test_the_merge_waits_for_the_array_and_names_what_it_lacks(slurm):
    slurm.submit("array.sbatch", "-k", 10, options=("--array=0,2",), SHARDS=3)
    job = slurm.submit("merge.sbatch")
    assert slurm.exit_code(job) == 2 and "missing shard 1/3" in log(job)
    slurm.submit("array.sbatch", "-k", 10, options=("--array=1",), SHARDS=3)
    job = slurm.submit("merge.sbatch", "all of it.h5")
    assert slurm.exit_code(job) == 0, log(job)
    assert rows_in("all of it.h5") == known_rows(6, [10])


@slow
def test_the_scripts_run_without_arguments(slurm):
    scripts = ["gpu-sweep.sbatch", "requeue.sbatch", "array.sbatch", "merge.sbatch"]
    for job in [slurm.submit(script) for script in scripts]:
        assert slurm.exit_code(job) == 0
    assert datasets("merged.h5") == datasets("classes.h5")
    gf2flow("verify", "sweep.h5", "classes.h5")


@pytest.fixture
def hosts(tmp_path):
    with namespace(tmp_path, SECOND_HOST) as near:
        yield near


def on_two_hosts(*arguments):
    return [
        *("mpirun", "--oversubscribe", "--bind-to", "none", "-H", f"{NEAR}:2,{FAR}:2"),
        *("--mca", "plm_rsh_agent", Path("agent").resolve(), "--mca", "btl", "tcp,self"),
        *(PROGRAM, *arguments),
    ]


def test_two_hosts_over_tcp(hosts):
    write_job("""
nodes:
  classes: {op: census, k: 2..16, keep: all}
  message: {op: random, field: 64, rows: 16384, cols: 8}
  code: {op: encode, input: message, log_inv_rate: 3}
outputs: [classes, code]
""")
    hosts.run(*on_two_hosts("run", "job.yaml", "--distribute", "always", "-o", OUTPUT))
    gf2flow("run", "job.yaml", "-o", "whole.h5")
    assert datasets(OUTPUT) == datasets("whole.h5")
    with h5py.File(OUTPUT) as file:
        assert list(file.attrs["rank_host"][2:]) == ["far", "far"]
        assert all(file.attrs["rank_busy_seconds"] > 0)
    received = re.search(r"near: *(\d+)", hosts.run("cat", "/proc/net/dev"))
    assert int(received[1]) > 1 << 20


@slow
def test_a_cut_link_is_noticed(hosts):
    words = hosts.command("timeout", 60, *on_two_hosts(*ENDLESS, *OFTEN))
    with running(words, hosts.env) as process:
        wait_until(has_saved_work)
        hosts.run("ip", "link", "set", "near", "down")
        assert any("on far is overdue" in line for line in process.stderr)
    assert resumes(*ENDLESS)
