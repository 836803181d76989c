"""The census by sweep, beside the prototype census_sweep.cu."""

import re
import shutil
from math import comb
from pathlib import Path

from timing import Bench, best_seconds, peak_megabytes, print_table, run

Range = tuple[int, int, int]  # k, begin, end

# The prototype needs about half a second for each of these; the cost varies along the index.
SHARED_LENGTH = 2 * 10**10
SHARED_PLACES = (0.15, 0.5, 0.85)

# Long enough to hold every kind of upper half, as a whole census does.
LONG_LENGTHS = {12: 10**12, 20: 3 * 10**13, 32: 2 * 10**14}
GPU_FACTOR = 100
CENSUS = ("census", "--method", "sweep")


def placed(k: int, place: float, length: int) -> Range:
    total = comb(63, k - 1)
    length = min(length, total)
    begin = int((total - length) * place)
    return k, begin, begin + length


def rate(subsets: Range, seconds: float) -> float:
    return (subsets[2] - subsets[1]) / seconds


def kernel(bench: Bench, device: str, subsets: Range) -> tuple[list[str], float]:
    """The cells and the seconds, on one thread."""
    output = run([bench.program("bench_sweep"), device, 1, *subsets]).stdout
    *cells, seconds = output.splitlines()
    return cells, float(seconds)


def prototype(program: Path, device: str, subsets: Range) -> tuple[list[str], float]:
    result = run([program, device, *subsets])
    (subsets_a_second,) = re.findall(r"(\S+) a second", result.stderr)
    return result.stdout.splitlines(), rate(subsets, 1) / float(subsets_a_second)


def census_seconds(
    bench: Bench, subsets: Range, *options: object, ranks: int | None = None
) -> float:
    k, begin, end = subsets
    arguments = (*CENSUS, "-k", k, "--range", f"{begin}:{end}", *options)
    return bench.node_seconds("census", *arguments, ranks=ranks, repeats=2)


def one_thread(bench: Bench, subsets: Range) -> float:
    return census_seconds(bench, subsets, "--device", "cpu", "--threads", 1)


def best_isa(bench: Bench) -> str:
    return "avx2" if re.search("avx2|avx512", bench.gf2flow("info")) else "portable"


def beside_prototype(bench: Bench, program: Path) -> None:
    rows, isa = [], best_isa(bench)
    for k in LONG_LENGTHS:
        theirs = ours = command = 0.0
        for place in SHARED_PLACES:
            subsets = placed(k, place, SHARED_LENGTH)
            their_cells, their_seconds = prototype(program, "cpu", subsets)
            cells, seconds = kernel(bench, isa, subsets)
            if cells != their_cells:
                raise RuntimeError(f"the prototype disagrees on {subsets}")
            theirs += their_seconds
            ours += seconds
            command += one_thread(bench, subsets)
        rates = [SHARED_LENGTH * len(SHARED_PLACES) / time for time in (theirs, ours, command)]
        rows.append([k, *rates, f"{theirs / ours:.0f}", f"{theirs / command:.0f}"])
    print_table(
        f"Sweep: subsets a second on the same ranges of {SHARED_LENGTH:.0e}, one thread",
        ["k", "prototype", "kernel", "command line", "kernel ratio", "command-line ratio"],
        rows,
    )


def long_ranges(bench: Bench) -> None:
    rows, isa = [], best_isa(bench)
    for even, length in LONG_LENGTHS.items():
        for k in (even - 1, even, even + 1):
            subsets = placed(k, 0.4, length)
            seconds = [kernel(bench, device, subsets)[1] for device in ("portable", isa)]
            seconds.append(one_thread(bench, subsets))
            rates = [rate(subsets, time) for time in seconds]
            rows.append([k, rate(subsets, 1), *rates, f"{rates[2] / rates[1]:.0%}"])
    print_table(
        "Sweep: subsets a second on long ranges, one thread",
        ["k", "subsets", "portable kernel", f"{isa} kernel", "command line", "share of kernel"],
        rows,
    )


def scaling(bench: Bench) -> None:
    rows = []
    for k in (14, 20, 32):
        subsets = placed(k, 0.4, 2 * LONG_LENGTHS.get(k, comb(63, k - 1)))
        one = one_thread(bench, subsets)
        threads = census_seconds(bench, subsets, "--device", "cpu", "--threads", 2)
        ranks = census_seconds(bench, subsets, "--device", "cpu", "--threads", 1, ranks=2)
        rows.append([k, one, one / threads, one / ranks])
    print_table("Sweep: speed-up", ["k", "one thread, s", "two threads", "two ranks"], rows)


def overheads(bench: Bench) -> None:
    census = (*CENSUS, "--device", "cpu", "-k")
    start = best_seconds(lambda: bench.gf2flow("info", "--device", "cpu", ranks=1))
    tiny = best_seconds(lambda: bench.gf2flow(*census, 4, ranks=1))
    peak = peak_megabytes(bench.command(*census, 32, "--range", f"0:{10**13}", ranks=2))
    print_table(
        "Sweep: start-up and memory under mpirun",
        ["`info`, s", "census of k = 4, s", "difference, s", "peak of a rank at k = 32, MB"],
        [[start, tiny, tiny - start, peak]],
    )


def on_gpu(bench: Bench, program: Path | None) -> None:
    rows = []
    for k, length in LONG_LENGTHS.items():
        subsets, short = placed(k, 0.4, GPU_FACTOR * length), placed(k, 0.4, 10**12)
        theirs = rate(short, prototype(program, "gpu", short)[1]) if program else "not built"
        ours = rate(subsets, kernel(bench, "gpu", subsets)[1])
        command = rate(subsets, census_seconds(bench, subsets, "--device", "gpu"))
        rows.append([k, theirs, ours, command, f"{command / ours:.0%}"])
    print_table(
        "Sweep: subsets a second on the GPU",
        ["k", "prototype", "kernel", "command line", "share of kernel"],
        rows,
    )


def main(bench: Bench) -> None:
    has_gpu, program = bench.has_gpu(), None
    if shutil.which("nvcc"):
        architecture = "native" if has_gpu else "sm_90"
        compiler = ["nvcc", "-O3", f"-arch={architecture}", "-Xcompiler", "-march=native"]
        program = bench.prototype("census_sweep.cu", "census_sweep", compiler)
    else:
        print("\nSkipping the baseline census_sweep.cu: it needs nvcc.")
    if program:
        beside_prototype(bench, program)
    long_ranges(bench)
    scaling(bench)
    overheads(bench)
    if has_gpu:
        on_gpu(bench, program)
    else:
        print("\nSkipping the sweep on the GPU: there is none.")
