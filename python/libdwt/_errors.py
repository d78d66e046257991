"""The package's exceptions, and which of them each of the library's statuses is."""

import os
import sys
import warnings
from collections.abc import Mapping
from typing import Any


class Error(Exception):
    """The base of libdwt's own errors. A call that is wrong whatever the file holds raises ValueError or TypeError."""

    __module__ = "libdwt"


class CorruptError(Error, ValueError):
    """The file is damaged, or is not JPEG 2000."""

    __module__ = "libdwt"


class TruncatedError(CorruptError):
    """The file ends early. `partial=True` decodes what is there."""

    __module__ = "libdwt"


class UnsupportedError(Error):
    """The file is valid, but uses a feature that the message names."""

    __module__ = "libdwt"


class LimitError(Error):
    """The picture is past `max_pixels`, or needs more memory than the process may use."""

    __module__ = "libdwt"


class DeviceError(Error):
    """The GPU cannot be used, or a CUDA call failed."""

    __module__ = "libdwt"


class BatchError(Error):
    """Some items of a batch failed.

    `errors` maps their indices to their exceptions. `result` is what the call would have returned, with zeros for the
    pictures that failed, or None for the files. A result on a GPU is left out of a pickle.
    """

    __module__ = "libdwt"

    def __init__(self, errors: Mapping[int, BaseException], result: Any) -> None:
        self.errors = dict(sorted(errors.items()))
        self.result = result
        index, first = next(iter(self.errors.items()))
        super().__init__(f"{len(errors)} of the batch failed; item {index}: {type(first).__name__}: {first}")

    def __reduce__(self) -> tuple[Any, ...]:
        is_on_gpu = hasattr(self.result, "__cuda_array_interface__")
        return BatchError, (self.errors, None if is_on_gpu else self.result)


class CodecWarning(UserWarning):
    """The call succeeded, but had to leave something out or pass something over."""

    __module__ = "libdwt"


# By dwt_status.
_KINDS: dict[int, type[Exception]] = {
    1: ValueError,
    2: CorruptError,
    3: TruncatedError,
    4: UnsupportedError,
    5: LimitError,
    6: MemoryError,
    8: ValueError,
    9: OSError,
    10: DeviceError,
    11: DeviceError,
    12: ValueError,
    13: ValueError,
}


def from_status(status: int, message: bytes) -> Exception:
    return _KINDS.get(status, Error)(message.decode(errors="replace"))


def warn_of(message: bytes) -> None:
    """Warn at the first line outside this package."""
    package = os.path.dirname(__file__)
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == package:
        frame, level = frame.f_back, level + 1
    warnings.warn(message.decode(errors="replace"), CodecWarning, stacklevel=level)


def raise_if_wrong_call(failures: Mapping[int, BaseException], count: int) -> None:
    """Where every item of a batch fails for its arguments, the fault is the call's."""
    if failures and len(failures) == count and all(type(error) is ValueError for error in failures.values()):
        raise failures[0]
