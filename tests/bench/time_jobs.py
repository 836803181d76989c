"""Fusion, and the planner on large graphs."""

from functools import partial
from pathlib import Path

import h5py
from timing import REPEATS, Bench, best_seconds, peak_megabytes, print_table, run

OPERAND_BYTES = 1 << 30
CHAIN = ["xor", "and", "or", "andnot", "xor", "or", "xor", "andnot"]


def write_job(lines: list[str], outputs: list[str]) -> None:
    Path("job.yaml").write_text("\n".join(["nodes:", *lines, f"outputs: [{', '.join(outputs)}]"]))


def source(name: str, seed: int, rows: int) -> str:
    return f"  {name}: {{op: random, field: 64, rows: {rows}, cols: 16, seed: {seed}}}"


def time_fusion(bench: Bench, operands: int, threads: int) -> list[object]:
    steps = [f"n{i}" for i in range(len(CHAIN))]
    lines = [source(f"s{i}", i, OPERAND_BYTES // 128) for i in range(operands)]
    for i, (op, before) in enumerate(zip(CHAIN, ["s0", *steps], strict=False)):
        lines.append(f"  n{i}: {{op: {op}, inputs: [{before}, s{(i + 1) % operands}]}}")
    job = ["run", "job.yaml", "--device", "cpu", "--threads", threads]
    write_job(lines, steps[-1:])
    fused = bench.node_seconds(steps[-1], *job)
    write_job(lines, steps)  # only outputs record their time
    tries = []
    for _ in range(REPEATS):
        bench.gf2flow(*job, "--no-fusion", "-o", "timed.h5", "--force")
        with h5py.File("timed.h5") as file:
            tries.append([float(file[step].attrs["seconds"]) for step in steps])
    unfused = sum(map(min, zip(*tries, strict=True)))
    plain = float(run([bench.program("bench_pass"), OPERAND_BYTES, operands, threads]).stdout)
    return [operands, threads, fused, unfused, unfused / fused, plain, fused / plain]


def time_planning(bench: Bench, shape: str, count: int) -> list[object]:
    if shape == "chain":
        lines = [source("n0", 0, 8), source("other", 1, 8)]
        lines += [f"  n{i}: {{op: xor, inputs: [n{i - 1}, other]}}" for i in range(1, count)]
    else:
        half = count // 2
        lines = [source(f"n{i}", i, 8) for i in range(half)]
        lines += [
            f"  n{half + i}: {{op: xor, inputs: [n{2 * i}, n{2 * i + 1}]}}" for i in range(half - 1)
        ]
    write_job(lines, [lines[-1].split(":")[0].strip()])
    plan = best_seconds(partial(bench.gf2flow, "plan", "job.yaml"))
    whole = best_seconds(partial(bench.gf2flow, "run", "job.yaml", "--device", "cpu"), 1)
    return [
        shape,
        f"{count:,}",
        plan,
        whole,
        round(peak_megabytes(bench.command("plan", "job.yaml"))),
    ]


def main(bench: Bench) -> None:
    print_table(
        "A chain of 8 operations on 1 GiB operands, in seconds",
        ["operands", "threads", "fused", "--no-fusion", "gain", "plain pass", "fused / plain"],
        (time_fusion(bench, operands, threads) for operands, threads in [(3, 1), (3, 2), (9, 1)]),
    )
    print_table(
        "Large graphs, in seconds",
        ["graph", "nodes", "plan", "run", "plan's memory, MB"],
        (
            time_planning(bench, shape, count)
            for shape in ["chain", "tree"]
            for count in [100_000, 1_000_000]
        ),
    )
