"""A file that is parsed once and indexed like an array."""

import copy
import math
import os
from types import TracebackType
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

import libdwt._core as _core
from libdwt import _indexing, _metadata, _sources
from libdwt._decode import decode
from libdwt._devices import CPU, choose_device
from libdwt._headers import read_headers
from libdwt._metadata import Metadata
from libdwt._options import Alpha, Colour
from libdwt._sources import OpenSource, Source


class _Handle:
    """The library's open file, which a File shares with its reductions."""

    def __init__(self, source: object, page: int | None, partial: bool, device: int) -> None:
        self._source = os.path.abspath(source) if _sources.is_path(source) else source
        self._options = {"page": page, "partial": partial}
        self._device = device
        self._bytes: object = _sources.locate(source, wants_all=False)
        self._files = {os.getpid(): _core.open(self._bytes, self._options, device)}

    def for_core(self) -> tuple[object, object]:
        found, files, process = self._bytes, self._files, os.getpid()
        if found is None:
            raise ValueError("the file is closed")
        # After a fork the parent's may be locked by a thread that is gone, and its GPU is out of reach.
        if process not in files:
            files[process] = _core.open(found, self._options, CPU)
        return files[process], found

    def close(self) -> None:
        """A decode that is running holds its own references, and ends as usual."""
        self._bytes, self._files = None, {}

    def __reduce__(self) -> tuple[Any, ...]:
        self.for_core()
        source = self._source
        if isinstance(self._bytes, memoryview):
            source = self._bytes.tobytes()
        return _Handle, (source, self._options["page"], self._options["partial"], self._device)


class File(OpenSource):
    """A picture that is decoded as it is indexed; `open` makes it.

    It indexes as a NumPy array does, and only what the index spans is read. A step is not a reduction: `f[::8, ::8]`
    decodes everything, and `f.reduced(3)[...]` a 64th. It is also a source for `decode` and the batches.

    Threads may share it, it survives a fork, and it pickles as its path.
    """

    def __init__(
        self,
        source: Source,
        *,
        page: int | None = None,
        partial: bool = False,
        device: object = None,
        max_pixels: int | None = None,
    ) -> None:
        self._handle = _Handle(source, page, partial, choose_device(device, CPU))
        self._max_pixels = max_pixels
        self._set_reduction(0)

    def _set_reduction(self, levels: int) -> None:
        self._headers = read_headers((*self._handle.for_core(), 0), {"reduce": levels, "max_pixels": self._max_pixels})
        self._reduce = levels

    def _for_core(self) -> tuple[object, object, int]:
        return *self._handle.for_core(), self._reduce

    def reduced(self, levels: int) -> Self:
        """The same picture with its sides halved this many times. Closing either closes both."""
        if levels < 0:
            raise ValueError(f"levels must be 0 or more, not {levels}")
        smaller = copy.copy(self)
        smaller._set_reduction(self._reduce + levels)
        return smaller

    @property
    def shape(self) -> tuple[int, ...]:
        """(H, W), or (H, W, C)."""
        height, width, channels = self._headers[:3]
        return (height, width) if channels == 1 else (height, width, channels)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._headers.dtype

    @property
    def chunks(self) -> tuple[int, ...]:
        """The shape of a tile."""
        sides = (-(-side >> self._reduce) for side in self._headers.tile)
        return *map(min, sides, self.shape), *self.shape[2:]

    @property
    def bits(self) -> int:
        """The depth of the samples."""
        return self._headers.bits

    @property
    def levels(self) -> int:
        """How many more times the picture can be reduced."""
        return max(self._headers.levels - self._reduce, 0)

    @property
    def layers(self) -> int:
        """The number of quality layers."""
        return self._headers.layers

    @property
    def coder(self) -> Literal["ht", "classic", "mixed"]:
        return self._headers.coder

    @property
    def colour(self) -> Colour | None:
        """What the first channels mean, if that is known."""
        return self._headers.colour

    @property
    def alpha(self) -> Alpha | None:
        """The kind of the channel after the colours, if it is alpha."""
        return self._headers.alpha

    @property
    def metadata(self) -> Metadata:
        """What the file holds of it, as `encode` takes it. It speaks of the picture at full resolution."""
        return _metadata.unpack(_core.metadata(self._for_core()))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        window, within = _indexing.split(key, self.shape)
        sides = tuple(side.stop - side.start for side in window)
        if not all(sides):
            return np.empty(sides + self.shape[2:], self.dtype)[within]
        pixels = decode(self, region=window, max_pixels=self._max_pixels)
        taken = pixels[within]
        # A view would keep the whole window in memory.
        return taken.copy() if taken.size < pixels.size else taken

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a File cannot become an array without being decoded")
        return np.asarray(self[...], dtype)

    def close(self) -> None:
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<libdwt.File {self.shape} {self.dtype} {self.coder}>"


def open(
    source: Source,
    *,
    page: int | None = None,
    partial: bool = False,
    device: object = None,
    max_pixels: int | None = None,
) -> File:
    """Read a file's headers, for many windows of it.

    page: which picture, from 0, of a file that holds several.
    partial: open and decode what a cut or damaged file still holds.
    device: "cuda" or "cuda:N" keeps a copy of the coded bytes on that GPU, for decodes there.
    """
    return File(source, page=page, partial=partial, device=device, max_pixels=max_pixels)
