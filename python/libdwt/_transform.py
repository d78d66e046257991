"""The bare 5/3 and 9/7 wavelet transforms."""

import math
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import libdwt._core as _core
from libdwt import _arrays, _device_array
from libdwt._arrays import View
from libdwt._device_array import DeviceArray

Wavelet = Literal["53", "97"]

_DTYPES = {"53": np.dtype("i4"), "97": np.dtype("f4")}
_MOST_LEVELS = 32
# As dwt_orientation numbers them. PyWavelets' horizontal detail is high-pass down the columns, which is LH.
_LOW, _DETAILS = 0, (2, 1, 3)


def _converted(array: NDArray[Any], dtype: np.dtype[Any], wavelet: str) -> NDArray[Any]:
    if not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"the {wavelet} wavelet cannot take the dtype {array.dtype}; it works on {dtype}")
    if dtype.kind == "i" and not np.can_cast(array.dtype, dtype):
        limits = np.iinfo(dtype)
        if int(array.min()) < limits.min or int(array.max()) > limits.max:
            raise ValueError("the array's values do not fit int32")
    return np.require(array, dtype, ["C", "A"])


def _as_planes(view: View, name: str) -> View:
    """With three axes, without a copy."""
    shape = (math.prod(view.shape[:-2]), *view.shape[-2:])
    outer = [(length, stride) for length, stride in zip(view.shape[:-2], view.strides, strict=False) if length > 1]
    strides = (outer[-1][1] if outer else view.dtype.itemsize, *view.strides[-2:])
    is_regular = all(outer[i][1] == outer[i + 1][0] * outer[i + 1][1] for i in range(len(outer) - 1))
    is_forward = all(stride > 0 for length, stride in zip(shape, strides, strict=True) if length > 1)
    if not is_regular or not is_forward or (shape[2] > 1 and strides[2] != view.dtype.itemsize):
        raise ValueError(f"{name} must be contiguous, or have gaps only after its rows and planes")
    if isinstance(view, DeviceArray):
        return replace(view, shape=shape, strides=strides)
    return np.lib.stride_tricks.as_strided(view, shape, strides)


def _transform(
    array: object, wavelet: str, levels: int, is_inverse: bool, out: object, stream: object, threads: int | None
) -> Any:
    if wavelet not in _DTYPES:
        raise ValueError(f"wavelet must be '53' or '97', not {wavelet!r}")
    dtype = _DTYPES[wavelet]
    (source, *given), device, handle = _arrays.view_all((array,) if out is None else (array, out), None, stream)
    if source.ndim < 2 or not all(source.shape):
        raise ValueError(f"the array needs two axes or more, none of them empty, but its shape is {source.shape}")
    if not isinstance(source, DeviceArray):
        source = _converted(source, dtype, wavelet)
    elif source.dtype != dtype:
        raise TypeError(f"on a GPU the {wavelet} wavelet needs the dtype {dtype}, not {source.dtype}")
    is_on_gpu = isinstance(source, DeviceArray)
    if out is None:
        out = target = (
            _device_array.allocate(source.shape, dtype, device) if is_on_gpu else np.empty(source.shape, dtype)
        )
    else:
        (target,) = given
        _arrays.check_output(out, target)
        if target.dtype != dtype:
            raise TypeError(f"the dtype of out must be {dtype}, not {target.dtype}")
        if target.shape != source.shape or isinstance(target, DeviceArray) != is_on_gpu:
            raise ValueError(f"out must have the array's shape, {source.shape}, and be on its device")
    planes = _arrays.describe(_as_planes(source, "the array")), _arrays.describe(_as_planes(target, "out"))
    _core.transform(*planes, is_inverse, {"wavelet": wavelet, "levels": levels, "threads": threads}, device, handle)
    return out


def forward(
    array: object,
    wavelet: Wavelet = "53",
    levels: int = 5,
    *,
    out: object = None,
    stream: object = None,
    threads: int | None = None,
) -> Any:
    """Transform the last two axes. The coefficients have the array's shape, with the low band at the top left.

    "53" is reversible and gives int32; "97" gives float32. An array on a GPU must have that dtype, and gives a
    `DeviceArray` unless there is `out`, which may be the array itself.
    """
    return _transform(array, wavelet, levels, False, out, stream, threads)


def inverse(
    coefficients: object,
    wavelet: Wavelet = "53",
    levels: int = 5,
    *,
    out: object = None,
    stream: object = None,
    threads: int | None = None,
) -> Any:
    """Undo `forward`, with the same wavelet and levels. This is not its adjoint."""
    return _transform(coefficients, wavelet, levels, True, out, stream, threads)


def bands(coefficients: Any, levels: int = 5) -> list[Any]:
    """Views of what `forward` gave, in the order of pywt.wavedec2.

    The low band comes first, and then (horizontal, vertical, diagonal) details from the coarsest level to the finest.
    """
    if not 0 <= levels <= _MOST_LEVELS:
        raise ValueError(f"levels must be from 0 to {_MOST_LEVELS}, not {levels}")
    if len(coefficients.shape) < 2:
        raise ValueError(f"the coefficients need two axes or more, but their shape is {coefficients.shape}")
    height, width = coefficients.shape[-2:]

    def band(level: int, orientation: int) -> Any:
        y, x, rows, columns = _core.band_region(height, width, level, orientation)
        return coefficients[..., y : y + rows, x : x + columns]

    details = (tuple(band(level, orientation) for orientation in _DETAILS) for level in range(levels, 0, -1))
    return [band(levels, _LOW), *details]
