"""Splitting a NumPy index into the window of a picture that it touches, and the same index within that window."""

import operator
from typing import Any

import numpy as np


def _normalised(index: Any) -> Any:
    if index is None or index is ... or isinstance(index, slice):
        return index
    array = np.asarray(index)
    if array.size == 0 and not isinstance(index, np.ndarray):
        return array.astype(np.intp)
    if array.dtype.kind not in "iub":
        raise IndexError(f"only integers, slices, ..., None and arrays of integers or bools index a File: {index!r}")
    return operator.index(array) if array.ndim == 0 and array.dtype.kind != "b" else array


def _is_mask(index: Any) -> bool:
    return isinstance(index, np.ndarray) and index.dtype.kind == "b"


def _axes_taken(index: Any) -> int:
    return 0 if index is None or index is ... else index.ndim if _is_mask(index) else 1


def _narrowed(index: Any, axis: int, length: int) -> tuple[slice, Any]:
    if isinstance(index, slice):
        taken = range(length)[index]
        low, high = (min(taken[0], taken[-1]), max(taken[0], taken[-1]) + 1) if taken else (0, 0)
        return slice(low, high), slice(None, None, taken.step)
    positions = np.asarray(index)
    if positions.size == 0:
        return slice(0, 0), positions
    for extreme in (int(positions.min()), int(positions.max())):
        if not -length <= extreme < length:
            raise IndexError(f"index {extreme} is out of bounds for axis {axis} with size {length}")
    positions = np.asarray(positions.astype(np.intp) % length)
    low = int(positions.min())
    return slice(low, int(positions.max()) + 1), 0 if isinstance(index, int) else positions - low


def split(key: Any, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], tuple[Any, ...]]:
    """The rows and columns to decode, which may be none, and the key that takes the result from them."""
    indices = [_normalised(index) for index in (key if isinstance(key, tuple) else (key,))]
    left_over = len(shape) - sum(map(_axes_taken, indices))
    if left_over < 0:
        raise IndexError(f"too many indices for a picture of shape {shape}")
    if sum(index is ... for index in indices) > 1:
        raise IndexError("an index can have only one ellipsis")
    window = [slice(0, length) for length in shape]
    within, axis = [], 0
    for index in indices:
        if not _axes_taken(index):
            within.append(index)
            axis += left_over if index is ... else 0
            continue
        if _is_mask(index) and index.shape != shape[axis : axis + index.ndim]:
            raise IndexError(f"a mask of shape {index.shape} does not match axis {axis} on of {shape}")
        for part in index.nonzero() if _is_mask(index) else (index,):
            if axis < 2:
                window[axis], part = _narrowed(part, axis, shape[axis])
            within.append(part)
            axis += 1
    return (window[0], window[1]), tuple(within)
