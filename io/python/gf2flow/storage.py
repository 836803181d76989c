"""Datasets and attributes as plain NumPy and Python values."""

import mmap
from itertools import repeat
from typing import Any, Literal

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Attributes = dict[str, Any]

LITTLE: Literal["little"] = "little"


def attributes(item: h5py.HLObject) -> Attributes:
    """With Python's numbers, since NumPy's overflow silently."""
    return {name: np.asarray(value).tolist() for name, value in item.attrs.items()}


def view(dataset: h5py.Dataset, memory: mmap.mmap) -> Array:
    """A dataset as an array that is read only where it is indexed. `memory` maps its file."""
    offset = dataset.id.get_offset()
    if offset is None:  # empty, or compressed by another tool
        return np.asarray(dataset[()])
    return np.frombuffer(memory, dataset.dtype, dataset.size, offset).reshape(dataset.shape)


def join_words(words: Array) -> Array:
    """Python's integers, from 64-bit words along the last axis, low word first."""
    if not words[..., 1:].any():
        return words[..., 0].astype(object)
    strings = np.ascontiguousarray(words, "<u8").view(f"V{8 * words.shape[-1]}").ravel()
    numbers = map(int.from_bytes, strings.tolist(), repeat(LITTLE))
    return np.fromiter(numbers, object, strings.size).reshape(words.shape[:-1])
