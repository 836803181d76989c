"""Result files. docs/result-files.md gives their layout."""

import mmap
import os
from collections.abc import Iterator, Mapping
from typing import TypeVar

import h5py
import pandas as pd

from .census import Census, Classes
from .matrix import Matrix
from .storage import Array, attributes, view

FORMAT_VERSION = 1

Output = Census | Matrix | int
Kind = TypeVar("Kind", Census, Matrix, int)


class Result(Mapping[str, Output]):
    """An open result file: its outputs by name. They stay usable after it is closed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        with open(path, "rb") as stream:
            if not h5py.is_hdf5(self.path):
                raise ValueError(f"{self.path} is not an HDF5 file")
            self._memory = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        self._file = h5py.File(self.path, "r")
        self.attrs = attributes(self._file)
        if not {"format_version", "gf2flow_version"} <= self.attrs.keys():
            self.close()
            raise ValueError(f"{self.path} is not a result file of gf2flow")
        if self.attrs["format_version"] > FORMAT_VERSION:
            self.close()
            raise ValueError(
                f"{self.path} has format version {self.attrs['format_version']}, from gf2flow "
                f"{self.attrs['gf2flow_version']}; upgrade this package to read it"
            )
        self._names: dict[str, None] = dict.fromkeys(self._file["/"])  # in the job's order

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> "Result":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<result {self.path}: {', '.join(self)}>"

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, name: str) -> Output:
        if not self._file:
            raise ValueError(f"{self.path} has been closed")
        name = name.removeprefix("/")
        if name not in self._names:
            raise KeyError(f"{self.path} has no output {name}; it has {', '.join(self)}")
        item = self._file[name]
        if isinstance(item, h5py.Group):
            classes = Classes(self._columns(item["classes"])) if "classes" in item else None
            return Census(name, attributes(item), self._columns(item), classes)
        if item.ndim == 0:
            return int(item[()])
        return Matrix(name, attributes(item), view(item, self._memory))

    def census(self, name: str | None = None) -> Census:
        """The census of that name, or the only one."""
        return self._choose(Census, "census", name)

    def matrix(self, name: str | None = None) -> Matrix:
        """The matrix of that name, or the only one."""
        return self._choose(Matrix, "matrix", name)

    def number(self, name: str | None = None) -> int:
        """The number of that name, or the only one."""
        return self._choose(int, "number", name)

    @property
    def ranks(self) -> pd.DataFrame:
        """Each MPI rank's `host`, `device` and `busy_seconds`."""
        columns = {name: self.attrs[f"rank_{name}"] for name in ("host", "device", "busy_seconds")}
        return pd.DataFrame(columns).rename_axis("rank")

    def _columns(self, group: h5py.Group) -> dict[str, Array]:
        return {
            name: view(item, self._memory)
            for name, item in group.items()
            if isinstance(item, h5py.Dataset)
        }

    def _choose(self, kind: type[Kind], noun: str, name: str | None) -> Kind:
        outputs = {each: self[each] for each in (self if name is None else [name])}
        found = {each: output for each, output in outputs.items() if isinstance(output, kind)}
        if len(found) > 1:
            raise ValueError(
                f"{self.path} has more than one {noun}; name one of {', '.join(found)}"
            )
        if not found:
            raise ValueError(f"{self.path} has no {noun}" + (f" named {name}" if name else ""))
        return found.popitem()[1]
