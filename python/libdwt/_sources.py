"""Where coded bytes come from: buffers, paths, file objects and open files."""

import io
import os
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

import libdwt._core as _core
from libdwt._devices import CPU
from libdwt._errors import CorruptError

# Up to here, reading a whole file is quicker than the several reads that a window of it takes.
_SMALL_FILE = 1 << 20
_WRAPPER_BYTES = 132  # to the end of DICOM's prefix

Path: TypeAlias = str | os.PathLike[str]


class SeekableFile(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...
    def seek(self, offset: int, whence: int = ..., /) -> object: ...
    def tell(self) -> int: ...


class OpenSource(ABC):
    @abstractmethod
    def _for_core(self) -> tuple[object, object, int]: ...


Source: TypeAlias = bytes | bytearray | memoryview | NDArray[np.uint8] | Path | SeekableFile | OpenSource


class Reader(ABC):
    """Parts of a file, for any thread. The extension leaves the last exception of `read` in `failure`."""

    size: int
    failure: BaseException

    @abstractmethod
    def _read_some(self, offset: int, size: int) -> bytes: ...

    def read(self, offset: int, size: int) -> bytes:
        parts = []
        while size > 0:
            part = self._read_some(offset, size)
            if not part:
                raise OSError(f"the file ends at byte {offset}, though it had {self.size} when it was opened")
            parts.append(part[:size])
            offset, size = offset + len(part), size - len(part)
        return b"".join(parts)


class _DescriptorReader(Reader):
    """pread() has no position for threads and forked processes to share."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = os.dup(descriptor)
        weakref.finalize(self, os.close, self._descriptor)
        self.size = os.fstat(descriptor).st_size

    def _read_some(self, offset: int, size: int) -> bytes:
        return os.pread(self._descriptor, size, offset)


class _ObjectReader(Reader):
    def __init__(self, file: SeekableFile) -> None:
        self._file = file
        self._locks: dict[int, threading.Lock] = {}

    def measure(self) -> None:
        with self._lock():
            self._file.seek(0, os.SEEK_END)
            self.size = self._file.tell()

    def _lock(self) -> "threading.Lock":
        # One for each process, since a fork may leave the parent's locked.
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def _read_some(self, offset: int, size: int) -> bytes:
        with self._lock():
            self._file.seek(offset)
            return self._file.read(size)


# One reader for each file object in use, by its id, so that calls on several threads take turns at seeking.
_object_readers: weakref.WeakValueDictionary[int, _ObjectReader] = weakref.WeakValueDictionary()


def is_path(source: object) -> TypeGuard[Path]:
    return isinstance(source, str | os.PathLike)


def _refuse_wrappers(head: bytes) -> None:
    """Slides and DICOM files hold JPEG 2000, so people try them here first."""
    if head[128:132] == b"DICM" and not head.startswith((b"\xff\x4f", b"\0\0\0\fjP  ")):
        raise CorruptError("not a JPEG 2000 or HTJ2K file, but DICOM; open it with pydicom, and see libdwt.dicom")
    if head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        raise CorruptError("not a JPEG 2000 or HTJ2K file, but TIFF; open it with tifffile, and see libdwt.tiff")


def _from_path(path: Path, wants_all: bool) -> bytes | Reader:
    with open(path, "rb", buffering=0) as file:
        if wants_all or os.fstat(file.fileno()).st_size <= _SMALL_FILE:
            content = file.readall()
            _refuse_wrappers(content)
            return content
        _refuse_wrappers(file.read(_WRAPPER_BYTES))
        return _DescriptorReader(file.fileno())


def _from_file_object(file: Any) -> Reader:
    if isinstance(file, io.TextIOBase):
        raise TypeError("the source is a file in text mode; open it with 'rb'")
    if type(file) is io.BufferedReader and type(file.raw) is io.FileIO and os.fstat(file.fileno()).st_size:
        return _DescriptorReader(file.fileno())
    reader = _object_readers.setdefault(id(file), _ObjectReader(file))
    reader.measure()
    return reader


def locate(source: Any, wants_all: bool) -> bytes | memoryview | Reader:
    """The source as a buffer or a reader. A file object holds the file from its position 0."""
    if is_path(source):
        return _from_path(source, wants_all)
    if hasattr(source, "__dlpack__") and not isinstance(source, np.ndarray):
        try:
            source = np.from_dlpack(source)
        except (BufferError, RuntimeError) as error:
            raise TypeError("a source must be in the host's memory; open(device=) keeps a file on a GPU") from error
    try:
        view = memoryview(source)
    except TypeError:
        if hasattr(source, "read") and hasattr(source, "seek"):
            return _from_file_object(source)
        raise TypeError(f"a source must be bytes, a path or a seekable file, not {type(source).__name__}") from None
    return view if view.c_contiguous else view.tobytes()


def for_core(source: object, options: Mapping[str, object], has_region: bool) -> object:
    """The source as the extension takes it, for a decode with these options."""
    if isinstance(source, OpenSource):
        return source._for_core()
    wants_all = not (has_region or options.get("reduce") or options.get("layers") or "channels" in options)
    found = locate(source, wants_all)
    if not isinstance(found, Reader):
        return found
    return _core.open(found, {"partial": options.get("partial")}, CPU), found, 0
