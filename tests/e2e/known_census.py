"""Known censuses, as the rows (k, order, form_rank, rank, solvable, count) that CSV output has."""

from collections import Counter, defaultdict

from harness import DATA, gf2flow


def _read(name, key_fields):
    known = defaultdict(list)
    for line in (DATA / name).read_text().splitlines():
        if line[0].isdigit():
            fields = tuple(map(int, line.split("\t")))
            known[fields[:key_fields]].append((fields[1], *fields[key_fields:]))
    return dict(known)


TABLES = _read("census-tables.tsv", 2)  # by (m, k)
RANGES = _read("census-ranges.tsv", 4)  # by (m, k, begin, end)


def known_rows(m, sizes):
    return [row for k in sizes for row in TABLES[m, k]]


def csv_rows(text):
    return [tuple(map(int, line.split(","))) for line in text.splitlines()[1:]]


def census_rows(*arguments, **options):
    return csv_rows(gf2flow("census", *arguments, "--format", "csv", **options).stdout)


def summed(rows):
    """Adds up the counts of rows that are otherwise equal."""
    totals = Counter()
    for *cell, count in rows:
        totals[tuple(cell)] += count
    return [(*cell, count) for cell, count in sorted(totals.items())]
