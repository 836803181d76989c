"""What checkpoints cost, how soon a run stops, and how many GPUs one rank 0 can feed."""

import shutil
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

from timing import Bench, best_seconds, print_table, run

CHUNK_SECONDS, EFFICIENCY, DEFAULT_INTERVAL = 0.2, 0.95, 60
SHORT_INTERVAL = 0.1
TRANSPORTS = {
    "shared memory": ["--mca", "btl", "vader,self"],
    "TCP": ["--mca", "btl", "tcp,self", "--mca", "btl_tcp_if_include", "lo"],
}

PRODUCTS = """
nodes:
  a: {op: random, field: 1, rows: 24000, cols: 24000}
  square: {op: matmul, inputs: [a, a]}
  cube: {op: matmul, inputs: [square, a]}
  rank: {op: rank, input: cube}
outputs: [rank]
"""
JOBS = {
    "sweep, k = 14": "census --method sweep -k 14",
    "orbits, k = 27, keeping every class": "census -k 27 --keep all",
    "two products and a rank, 24,000 x 24,000 bits": "run products.yaml",
}


def time_dispatcher(bench: Bench) -> None:
    rows = []
    for ranks, transport in [(32, "shared memory"), (32, "TCP"), (128, "shared memory")]:
        launcher = ["mpirun", "--oversubscribe", "-np", ranks, "--mca", "pml", "ob1"]
        output = run([*launcher, *TRANSPORTS[transport], bench.program("bench_dispatch")]).stdout
        chunks, seconds, save = map(float, output.split())
        fed = EFFICIENCY * CHUNK_SECONDS * chunks / seconds
        share = f"{save / DEFAULT_INTERVAL:.4%}"
        rows.append([ranks, transport, 1e6 * seconds / chunks, f"{fed:,.0f}", 1e3 * save, share])
    headings = ["ranks", "messages by", "µs of rank 0 for a chunk", "GPUs fed at 95%"]
    print_table("The dispatcher", [*headings, "ms for a checkpoint", "of its 60 s"], rows)


def seconds_to_stop(words: list[object], after: float) -> float:
    with subprocess.Popen([str(word) for word in words], stderr=subprocess.DEVNULL) as process:
        time.sleep(after)
        start = time.perf_counter()
        process.send_signal(signal.SIGTERM)
        process.wait()
    shutil.rmtree("out.h5.checkpoint")
    return time.perf_counter() - start


def time_checkpoints(bench: Bench) -> None:
    Path("products.yaml").write_text(PRODUCTS)
    rows = []
    for name, arguments in JOBS.items():
        words = bench.command(*arguments.split(), "-o", "out.h5", "--force", "--device", "cpu")
        never, often = (
            best_seconds(partial(run, [*words, "--checkpoint-every", interval]))
            for interval in (10**6, SHORT_INTERVAL)
        )
        rows.append([name, never, often, seconds_to_stop(words, never / 4)])
    headings = ["job", "s without", f"s with one every {SHORT_INTERVAL} s", "s from signal to exit"]
    print_table("Checkpoints, 600 times as often as by default", headings, rows)


def main(bench: Bench) -> None:
    time_dispatcher(bench)
    time_checkpoints(bench)
