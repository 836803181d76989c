"""Every operation as a user meets it: whole commands, with their files, in awkward shapes.

This looks for gaps between the time of the mathematics and the time that a user waits.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from timing import Bench, best_seconds, peak_megabytes, print_table

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "io" / "python"))
import gf2flow  # noqa: E402
from gf2flow import draw  # noqa: E402

Shape = tuple[int, int, int]  # field, rows, columns
STRIP_ELEMENTS = 1 << 24


@dataclass
class Case:
    op: str
    inputs: list[Shape | str]  # random matrices, or files
    parameters: dict[str, object] = field(default_factory=dict)

    def __str__(self) -> str:
        inputs = [describe(source) for source in dict.fromkeys(self.inputs)]
        parameters = [f"{key} {value}" for key, value in self.parameters.items()]
        return f"`{self.op}` {', '.join(inputs + parameters)}"


def describe(source: Shape | str) -> str:
    if isinstance(source, str):
        return source
    bits, rows, cols = source
    return f"{rows} x {cols} " + ("bits" if bits == 1 else f"of field {bits}")


def cases(scale: int, side: int, k: int) -> list[Case]:
    """`scale` is a power of 2, about the inputs' megabytes; `side` is that of square matrices."""
    rows = max(8, scale << 14)
    bits, words = (1, rows + 1, 509), (64, 7, rows + 3)
    table, vertices = (8, 256, 256), 2 * side
    edges = np.random.default_rng(1).integers(0, vertices, (2 * vertices, 2))
    np.savetxt(graph := f"{vertices}-vertices.txt", edges, "%d")
    return [
        Case("census", [], {"m": 8, "k": f"2..{k}", "keep": "all"}),
        Case("census", [], {"k": k + 28, "method": "sweep", "shard": f"1/{2 ** (44 - 2 * k)}"}),
        Case("random", [], {"field": 1, "rows": 64 * rows, "cols": 3, "seed": 1}),
        Case("load", [graph]),
        Case("dft", [(128, rows, 3)]),
        Case("idft", [(8, 256, rows // 4 + 1)]),
        Case("encode", [(32, 8 * rows, 1)], {"log_inv_rate": 1}),
        Case("lde", [(16, 2, rows + 1)], {"added_bits": 4, "shift": 64}),
        Case("mul", [words, words]),
        *(Case(op, [bits, bits]) for op in ("and", "or", "xor", "andnot")),
        Case("lut", [(8, 32 * rows, 1), (8, 32 * rows, 1), table]),
        Case("matmul", [bits, (1, 509, 65)]),
        Case("matmul", [(1, 509, 7), (1, 7, rows + 1)], {"semiring": "boolean"}),
        Case("transpose", [bits]),
        Case("rank", [bits]),
        Case("echelon", [(1, 509, rows + 1)]),
        Case("kernel", [(1, side // 50, side)]),
        Case("reach", [graph], {"from": "0..2"}),
        Case("closure", [graph]),
    ]


def input_file(bench: Bench, source: Shape | str) -> str:
    if isinstance(source, str):
        return source
    path = "{}-{}-{}.h5".format(*source)
    options = "--field {} --rows {} --cols {} --seed 1".format(*source).split()
    bench.gf2flow("random", *options, "-o", path)
    return path


def write_job(case: Case, files: list[str]) -> str:
    loads = {f"in{i}": {"op": "load", "file": file} for i, file in enumerate(files)}
    node: dict[str, object] = {"op": case.op, **case.parameters}
    if case.op == "load":
        node = dict(loads.pop("in0"))
    elif files:
        node["inputs"] = list(loads)
    Path("job.yaml").write_text(json.dumps({"nodes": loads | {"out": node}, "outputs": ["out"]}))
    return "job.yaml"


def read_everything(path: str) -> None:
    with gf2flow.open(path) as result:
        for output in result.values():
            if isinstance(output, gf2flow.Matrix):
                height = max(1, STRIP_ELEMENTS // output.shape[1])
                for row in range(0, len(output), height):
                    output[row : row + height]
            elif isinstance(output, gf2flow.Census) and "keep" in output.attrs:
                output.classes.table()


def time_case(bench: Bench, case: Case, repeats: int) -> list[object]:
    def seconds(action: Callable[[], object]) -> float:
        return best_seconds(action, repeats)

    files = [input_file(bench, source) for source in case.inputs]
    options = [f"--{key}={value}" for key, value in case.parameters.items()]
    output = ["-o", "out.h5", "--force"]
    command = bench.command(case.op, *files, *options, *output)
    job = ["run", write_job(case, files), *output]
    peaks: list[float] = []
    direct = seconds(lambda: peaks.append(peak_megabytes(command)))
    with h5py.File("out.h5") as result:
        node = float(result[case.op].attrs["seconds"])
    return [
        case,
        sum(Path(file).stat().st_size for file in [*files, "out.h5"]) / 1e6,
        node,
        direct,
        seconds(lambda: bench.gf2flow(*job)),
        best_seconds(lambda: bench.gf2flow(*job, ranks=2), 1),
        seconds(lambda: read_everything("out.h5")),
        round(max(peaks)),
    ]


def time_readers(bench: Bench) -> Iterator[list[object]]:
    def show(*arguments: str) -> None:
        words = map(str, bench.command("show", *arguments))
        subprocess.run(list(words), stdout=subprocess.DEVNULL, check=True)

    bench.gf2flow("census", "-k", 22, "--keep", "all", "-o", "classes.h5")
    bits_file, wide_file = input_file(bench, (1, 20001, 9999)), input_file(bench, (128, 1 << 20, 3))
    classes = gf2flow.open("classes.h5").census().classes
    bits, wide = gf2flow.open(bits_file).matrix(), gf2flow.open(wide_file).matrix()
    integers, unpacked = wide.integers(), bits[:]
    actions: dict[str, dict[str, Callable[[], object]]] = {
        f"{len(classes):,} classes": {
            "`show --format csv`": partial(show, "classes.h5", "census/classes", "--format=csv"),
            "`verify`": partial(bench.gf2flow, "verify", "classes.h5"),
            "`table()`": classes.table,
            "`points()`": classes.points,
            "`point_array(22)`": partial(classes.point_array, 22),
        },
        "20001 x 9999 bits": {
            "`show --format csv`": partial(show, bits_file, "--format=csv"),
            "`matrix[:, 5000]`": lambda: bits[:, 5000],
            "`write`": partial(gf2flow.write, "in.h5", "bits", unpacked, field=1),
            "`gf2flow-draw`": partial(draw.main, [bits_file]),
        },
        "2^20 x 3 of field 128": {
            "`show --format csv`": partial(show, wide_file, "--format=csv"),
            "`integers()`": wide.integers,
            "`write` of integers": partial(gf2flow.write, "in.h5", "wide", integers, field=128),
        },
    }
    for subject, steps in actions.items():
        for step, action in steps.items():
            yield [subject, step, best_seconds(action, 1)]


def main(bench: Bench) -> None:
    headings = ["Case", "Files, MB", "Node", "Command", "Job file", "2 ranks", "Python", "Peak MB"]
    for title, inputs, repeats in [
        ("Tiny", cases(0, 100, 3), 3),
        ("Large", cases(128, 25001, 17), 1),
    ]:
        rows = (time_case(bench, case, repeats) for case in inputs)
        print_table(f"{title} inputs, in seconds", headings, rows)
    print_table("Reading results", ["Result", "Step", "Seconds"], time_readers(bench))
