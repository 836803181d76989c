"""Transforms, fused chains and transfers on a GPU, beside the prototype dft_gpu.cu."""

import re

from timing import Bench, print_table, run

Shape = tuple[int, int, int]  # field, log2 of the rows, columns
Times = dict[Shape, tuple[float, float]]  # milliseconds, and the same in device copies

OURS = re.compile(r"\| (\d+) \| 2\^(\d+) x (\d+) \| forward \| (\S+) \| \S+ \| (\S+) \|")
THEIRS = re.compile(r"GF\(2\^(\d+) *\) 2\^(\d+) x (\d+) +exact +(\S+) ms .* (\S+) copies")


def times(pattern: re.Pattern[str], output: str) -> Times:
    return {
        (int(field), int(log_rows), int(cols)): (float(ms), float(copies))
        for field, log_rows, cols, ms, copies in pattern.findall(output)
    }


def nvcc_of(bench: Bench) -> str:
    """The build's own compiler, so that both sides multiply in the same way."""
    cache = (bench.build / "CMakeCache.txt").read_text(encoding="utf-8")
    return str(re.findall(r"^CMAKE_CUDA_COMPILER:\w+=(.+)$", cache, re.MULTILINE)[0])


def compare(ours: Times, theirs: Times) -> None:
    rows = []
    for shape, (their_ms, their_copies) in theirs.items():
        field, log_rows, cols = shape
        ms, copies = ours[shape]
        rows.append(
            [field, f"2^{log_rows} x {cols}", ms, copies, their_ms, their_copies, their_ms / ms]
        )
    print_table(
        "GPU: the forward transform beside the prototype",
        ["field", "shape", "ms", "copies", "prototype ms", "prototype copies", "ratio"],
        rows,
    )


def main(bench: Bench) -> None:
    if not bench.has_gpu():
        print("\nSkipping the transforms and chains on the GPU: there is none.")
        return
    output = run([bench.program("bench_gpu")]).stdout
    print(f"\n### GPU kernels\n\n{output}", end="")
    compiler = [nvcc_of(bench), "-O2", "-std=c++17", "-arch=native", "-ldl"]
    if prototype := bench.prototype("dft_gpu.cu", "dft_gpu", compiler):
        compare(times(OURS, output), times(THEIRS, run([prototype, "gpu"]).stdout))
