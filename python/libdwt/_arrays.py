"""Callers' arrays: viewing them wherever they are, and checking that the library can read or write them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from libdwt import _device_array
from libdwt._device_array import DLPACK_CUDA, DLPACK_CUDA_MANAGED, DeviceArray
from libdwt._devices import CPU, choose_device, stream_handle

View: TypeAlias = NDArray[Any] | DeviceArray

# In the order of dwt_sample_type.
DTYPES = tuple(map(np.dtype, ("u1", "i1", "u2", "i2", "u4", "i4", "f4", "f2")))
SAMPLE_TYPES = {dtype: number for number, dtype in enumerate(DTYPES)}


def _gpu_of(array: Any, device: object) -> int:
    if isinstance(array, np.ndarray):
        return CPU
    if hasattr(array, "__dlpack_device__"):
        kind, number = array.__dlpack_device__()
        return int(number) if kind in (DLPACK_CUDA, DLPACK_CUDA_MANAGED) else CPU
    if hasattr(array, "__cuda_array_interface__"):  # which names no device
        return max(choose_device(device, CPU), 0)
    return CPU


def _view_of(array: Any, gpu: int, stream: int) -> View:
    if isinstance(array, np.ndarray) and hasattr(array, "mask") and np.any(array.mask):
        raise TypeError("the array's mask would be lost; give array.filled(value), with no_data=value")
    if isinstance(array, np.ndarray | DeviceArray):
        return array
    if not hasattr(array, "__dlpack__"):
        return np.asarray(array) if gpu == CPU else _device_array.from_cuda_interface(array, gpu)
    if gpu != CPU:
        return _device_array.from_dlpack(array, gpu, stream)
    try:
        return np.from_dlpack(array)
    except (BufferError, RuntimeError) as error:
        raise TypeError(f"the array, of dtype {getattr(array, 'dtype', '?')}, cannot be read: {error}") from error


def view_all(arrays: Sequence[object], device: object, stream: object) -> tuple[list[View], int, int]:
    """The arrays as NumPy's or as DeviceArrays, the device to run on, and the stream that is now ordered after them."""
    gpus = [_gpu_of(array, device) for array in arrays]
    number = choose_device(device, max(gpus, default=CPU))
    if any(gpu not in (CPU, number) for gpu in gpus):
        raise ValueError("the arrays are on different GPUs")
    handle = stream_handle(stream, number)
    return [_view_of(array, gpu, handle) for array, gpu in zip(arrays, gpus, strict=True)], number, handle


def _may_overlap(view: View) -> bool:
    """Whether two indices may share a sample, as in a broadcast array."""
    reach = view.dtype.itemsize
    for stride, length in sorted(zip(map(abs, view.strides), view.shape, strict=True)):
        if length > 1 and stride < reach:
            return all(view.shape)
        reach += stride * (length - 1)
    return False


def reinterpret(view: View, dtype: np.dtype[Any]) -> View:
    return replace(view, dtype=dtype) if isinstance(view, DeviceArray) else view.view(dtype)


def describe(view: View) -> tuple[Any, int]:
    """As the extension takes it."""
    memory = (view.address, view.shape, view.strides, view) if isinstance(view, DeviceArray) else view
    return memory, SAMPLE_TYPES[view.dtype]


def as_samples(view: View) -> View:
    """The same values in a form that the encoder can read, which on the host may be a copy."""
    if view.dtype.kind not in "iuf" or view.dtype.itemsize > 4:
        raise TypeError(f"the dtype must be an integer or a float of at most 32 bits, or bool, not {view.dtype}")
    if isinstance(view, DeviceArray):
        if _may_overlap(view) or not view.dtype.isnative:
            raise ValueError("an array on a GPU cannot be broadcast, overlap itself or be byte-swapped; give a copy")
    elif not view.dtype.isnative or not view.flags.aligned or _may_overlap(view):
        return view.astype(view.dtype.newbyteorder("="), order="C")
    return view


def check_output(out: object, view: View) -> None:
    """`view` is that of `out`."""
    if isinstance(view, DeviceArray):
        # JAX's arrays are immutable, and not all of its versions say so through DLPack.
        is_writable = view.is_writable and not getattr(out, "__cuda_array_interface__", {"data": (0, False)})["data"][1]
    elif view is out or hasattr(out, "__dlpack__") or isinstance(out, memoryview):
        is_writable = view.flags.writeable
    else:
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    if not is_writable:
        raise ValueError("out is read-only")
    if _may_overlap(view):
        raise ValueError("out is broadcast, or overlaps itself")
