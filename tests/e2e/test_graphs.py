"""Seeded random graphs give what NumPy gives, however they are run."""

import random
import resource

import numpy as np
import pytest
from harness import EMULATED, array, datasets, gf2flow, write_job

pytestmark = pytest.mark.sanitized

FUNCTIONS = {
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "andnot": lambda a, b: a & ~b,
    "lut": lambda a, b, table: table[a, b],
}
# The first is the shape of a table, so that tables can be computed too.
SHAPES = [(8, 256, 256), (1, 37, 1003), (128, 700, 3), (16, 1, 1), (32, 0, 5)]


def splitmix(seed, size):
    steps = np.arange(1, size // 8 + 2, dtype=np.uint64)
    z = np.uint64(seed) + steps * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return (z ^ z >> np.uint64(31)).view(np.uint8)[:size]


def without_padding(value, shape):
    field, _, cols = shape
    if field == 1 and cols % 8:
        value[:, -1] &= (1 << cols % 8) - 1
    return value


def random_bytes(shape, seed):
    field, rows, cols = shape
    width = (cols * field + 7) // 8
    return without_padding(splitmix(seed, rows * width).reshape(rows, width), shape)


def random_graph(seed, size):
    """A job's text, and the bytes of each of its outputs."""
    rng = random.Random(seed)
    lines, values, names_of = [], {}, {shape: [] for shape in SHAPES}
    reach = rng.choice([2, 8, size])
    for index in range(size):
        name = f"n{index}"
        shape = SHAPES[index] if index < len(SHAPES) else rng.choice(SHAPES[: 2 + seed % 4])
        extra = ", cache: true" * (rng.random() < 0.1)
        if not names_of[shape] or rng.random() < 0.25:
            values[name] = random_bytes(shape, index % 50)
            keys = "op: random, field: {}, rows: {}, cols: {}, seed: {}".format(*shape, index % 50)
        else:
            op = rng.choice([*FUNCTIONS, "xor", "xor"])
            inputs = rng.choices(names_of[shape][-reach:], k=2)
            inputs += rng.choices(names_of[SHAPES[0]][-reach:], k=op == "lut")
            values[name] = without_padding(FUNCTIONS[op](*(values[n] for n in inputs)), shape)
            keys = f"op: {op}, inputs: [{', '.join(inputs)}]"
            if rng.random() < 0.05:
                values[name], extra = values[inputs[0]], extra + ", when: false"
        names_of[shape].append(name)
        lines.append(f"  {name}: {{{keys}{extra}}}")
    outputs = rng.sample(list(values), k=1 + size // rng.choice([3, 30]))
    rng.shuffle(lines)
    text = "\n".join(["nodes:", *lines, f"outputs: [{', '.join(outputs)}]"])
    return text, {name: values[name].tobytes() for name in outputs}


def run(expected, *options, **how):
    gf2flow("run", "job.yaml", "-o", "out.h5", "--force", *options, **how)
    found = {name: content for name, (_, _, content) in datasets("out.h5").items()}
    assert found.keys() == expected.keys()
    assert [name for name in found if found[name] != expected[name]] == [], options


@pytest.mark.parametrize("seed", range(12))
def test_every_way_of_running_a_graph_gives_the_same_datasets(seed):
    text, expected = random_graph(seed, size=[12, 60, 400][seed % 3])
    write_job(text)
    run(expected)
    run(expected, "--isa", "portable")  # from the cache
    run(expected, "--no-fusion", "--cache", "unfused")
    run(expected, "--memory", "600K", "--threads", 3, "--cache", "tight")
    run(expected, "--memory", "100K", "--cache", "tight")
    if seed < 3:
        run(expected, "--distribute", "always", "--cache", "ranks", ranks=3)
    if seed % 3 < 2:
        run(expected, "--device", "gpu", "--cache", "gpu", program=EMULATED)


def test_a_chain_longer_than_one_program():
    lines = [f"  n{i}: {{op: xor, inputs: [n{i - 1}, s{i % 20}]}}" for i in range(1, 1001)]
    lines += [f"  s{i}: {{op: random, field: 8, rows: 3, cols: 5, seed: {i}}}" for i in range(20)]
    lines += ["  n0: {op: random, field: 8, rows: 3, cols: 5, seed: 99}"]
    write_job("\n".join(["nodes:", *lines, "outputs: n1000"]))
    run({"n1000": random_bytes((8, 3, 5), 99).tobytes()})


def test_more_values_wait_on_disk_than_the_usual_limit_on_open_files():
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 512))

    # The chain adds every source twice, so all of them are alive half way.
    source = "{{op: random, field: 8, rows: 4000, seed: {}}}".format
    lines = [f"  s{i}: {source(i)}" for i in range(50)] + [f"  n0: {source(99)}"]
    lines += [f"  n{i + 1}: {{op: xor, inputs: [n{i}, s{i % 50}]}}" for i in range(100)]
    write_job("\n".join(["nodes:", *lines, "outputs: n100"]))
    expected = {"n100": random_bytes((8, 4000, 1), 99).tobytes()}
    run(expected, "--memory", "15K", preexec_fn=lower_limit)


@pytest.mark.parametrize("isa", ["portable", "avx2", "avx512"])
def test_large_operands_on_each_instruction_set(isa):
    if gf2flow("info", "--isa", isa, status=None).returncode:
        pytest.skip(f"this processor has no {isa}")
    shape, table = (1, 1201, 7001), random_bytes(SHAPES[0], 2)
    write_job("""
nodes:
  a: {op: random, field: 1, rows: 1201, cols: 7001, seed: 0}
  b: {op: random, field: 1, rows: 1201, cols: 7001, seed: 1}
  table: {op: random, field: 8, rows: 256, cols: 256, seed: 2}
  c: {op: lut, inputs: [a, b, table]}
  d: {op: andnot, inputs: [c, a]}
  e: {op: or, inputs: [d, b]}
  f: {op: and, inputs: [e, c]}
  g: {op: xor, inputs: [f, a]}
outputs: [g]
""")
    a, b = random_bytes(shape, 0), random_bytes(shape, 1)
    c = without_padding(table[a, b], shape)
    run({"g": (((c & ~a | b) & c) ^ a).tobytes()}, "--isa", isa, "--threads", 3)


@pytest.mark.parametrize("options", [[], ["--memory", "1M"], ["--distribute", "always"]])
def test_random_is_the_splitmix_stream_however_it_is_cut(options):
    shape = ["--field", 8, "--rows", 12_000_001, "--cols", 3, "--seed", 2**64 - 1]
    how = {"ranks": 2, "env": {"GF2FLOW_MESSAGE_BYTES": 100_003}} if "always" in options else {}
    gf2flow("random", *shape, "-o", "out.h5", *options, **how)
    assert array("out.h5", "random").tobytes() == splitmix(2**64 - 1, 36_000_003).tobytes()
