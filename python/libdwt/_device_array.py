"""Arrays in a GPU's memory: libdwt's own, and views of other libraries'."""

import math
import operator
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, Self

import numpy as np

import libdwt._core as _core
from libdwt._devices import DEFAULT_STREAM

DLPACK_VERSION = (1, 0)
DLPACK_CUDA, DLPACK_CUDA_MANAGED = 2, 13
_KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}  # by DLPack's type code


def _packed_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclass(frozen=True, eq=False)
class DeviceArray:
    """Samples in a GPU's memory, which are final.

    The `from_dlpack` of PyTorch, CuPy or JAX takes it without a copy. Integers and slices index it, and give views.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    strides: tuple[int, ...] = field(repr=False)
    gpu: int
    address: int = field(repr=False)
    owner: object = field(repr=False)
    is_writable: bool = field(default=True, repr=False)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def device(self) -> str:
        return f"cuda:{self.gpu}"

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Self:
        indices = list(key) if isinstance(key, tuple) else [key]
        gap = next((place for place, index in enumerate(indices) if index is ...), len(indices))
        del indices[gap : gap + 1]
        if len(indices) > self.ndim:
            raise IndexError(f"too many indices for {self.ndim} axes")
        indices[gap:gap] = [slice(None)] * (self.ndim - len(indices))
        address, shape, strides = self.address, [], []
        for index, length, stride in zip(indices, self.shape, self.strides, strict=True):
            if isinstance(index, slice):
                taken = range(length)[index]
                address += stride * taken.start if taken else 0
                shape.append(len(taken))
                strides.append(stride * taken.step)
            else:
                address += stride * range(length)[operator.index(index)]
        return replace(self, address=address, shape=tuple(shape), strides=tuple(strides))

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("the array is on a GPU; give it to the from_dlpack() of PyTorch, CuPy or JAX")

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self.gpu

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        # The samples are final, so the consumer's stream has nothing to wait for.
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a DeviceArray is shared, not copied; take it with from_dlpack() and copy that")
        size = self.dtype.itemsize
        code = next(code for code, kind in _KINDS.items() if kind == self.dtype.kind)
        sizes = (*self.shape, *(stride // size for stride in self.strides))
        is_versioned = max_version is not None and max_version[0] >= DLPACK_VERSION[0]
        return _core.export_tensor(self.owner, self.address, sizes, code, 8 * size, self.gpu, is_versioned)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        is_packed = self.strides == _packed_strides(self.shape, self.dtype.itemsize)
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (self.address if all(self.shape) else 0, not self.is_writable),
            "strides": None if is_packed else self.strides,
            "stream": None,
        }


def allocate(shape: tuple[int, ...], dtype: np.dtype[Any], gpu: int) -> DeviceArray:
    block, address = _core.allocate(gpu, math.prod(shape) * dtype.itemsize)
    return DeviceArray(shape, dtype, _packed_strides(shape, dtype.itemsize), gpu, address, block)


def from_dlpack(array: Any, gpu: int, stream: int) -> DeviceArray:
    """The producer makes `stream` wait for whatever it has queued on the array."""
    try:
        capsule = array.__dlpack__(stream=stream or DEFAULT_STREAM, max_version=DLPACK_VERSION)
    except TypeError:  # a producer from before DLPack 1.0
        capsule = array.__dlpack__(stream=stream or DEFAULT_STREAM)
    address, shape, steps, code, bits, is_writable = _core.import_tensor(capsule)
    if code not in _KINDS or bits % 8:
        raise TypeError(f"the dtype {getattr(array, 'dtype', code)} is not supported")
    size = bits // 8
    strides = _packed_strides(shape, size) if steps is None else tuple([step * size for step in steps])
    return DeviceArray(shape, np.dtype(f"{_KINDS[code]}{size}"), strides, gpu, address, capsule, is_writable)


def from_cuda_interface(array: Any, gpu: int) -> DeviceArray:
    """For an array without DLPack. This waits for the stream that it names, if it names one."""
    interface = array.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise TypeError("an array with a mask is not supported")
    if interface.get("stream"):
        _core.synchronize(gpu, 0 if interface["stream"] == DEFAULT_STREAM else interface["stream"])
    shape, dtype = tuple(interface["shape"]), np.dtype(interface["typestr"])
    strides = tuple(interface.get("strides") or _packed_strides(shape, dtype.itemsize))
    address, is_read_only = interface["data"]
    return DeviceArray(shape, dtype, strides, gpu, address, array, not is_read_only)
