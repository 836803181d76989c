"""Fusion, and the planner on large graphs."""

from functools import partial
from pathlib import Path

import h5py
from timing import Bench, best_seconds, peak_megabytes, print_table, run

OPERAND_BYTES = 1 << 30
CHAIN = ["xor", "and", "or", "andnot", "xor", "or", "xor", "andnot"]


def write_job(lines: list[str], outputs: list[str]) -> None:
    Path("job.yaml").write_text("\n".join(["nodes:", *lines, f"outputs: [{', '.join(outputs)}]"]))


def source(name: str, seed: int, rows: int) -> str:
    return f"  {name}: {{op: random, field: 64, rows: {rows}, cols: 16, seed: {seed}}}"


def chain_seconds(bench: Bench, *options: object) -> float:
    """The time in the chain's own steps: all of the rank's, less that of making the operands."""
    bench.gf2flow("run", "job.yaml", "-o", "out.h5", "--force", "--device", "cpu", *options)
    with h5py.File("out.h5") as file:
        operands = sum(file[name].attrs["seconds"] for name in file if name.startswith("s"))
        return float(file.attrs["rank_busy_seconds"][0] - operands)


def time_fusion(bench: Bench, operands: int, threads: int) -> list[object]:
    sources = [f"s{i}" for i in range(operands)]
    lines = [source(name, seed, OPERAND_BYTES // 128) for seed, name in enumerate(sources)]
    for i, op in enumerate(CHAIN, 1):
        before = f"n{i - 1}" if i > 1 else "s0"
        lines.append(f"  n{i}: {{op: {op}, inputs: [{before}, s{i % operands}]}}")
    write_job(lines, [*sources, f"n{len(CHAIN)}"])
    fused = chain_seconds(bench, "--threads", threads)
    unfused = chain_seconds(bench, "--threads", threads, "--no-fusion")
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
