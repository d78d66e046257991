"""Where a call runs, and after which CUDA stream."""

import operator
import re
from typing import Any

import libdwt._core as _core

CPU = -1
# The Array API and __cuda_array_interface__ give CUDA's legacy default stream this number, since 0 is ambiguous.
DEFAULT_STREAM = 1


def devices() -> list[str]:
    """The values that `device` can take, such as ["cpu", "cuda:0"].

    This starts the CUDA driver, after which a forked child cannot use the GPU.
    """
    return ["cpu", *(f"cuda:{number}" for number in range(_core.count_gpus()))]


def trim() -> None:
    """Give back the working memory, on the host and on GPUs, that is kept between calls."""
    _core.trim()


def choose_device(device: object, of_arrays: int) -> int:
    """The GPU's number, or CPU. `device` is a name, or anything that prints as one, as a torch.device does."""
    if device is None:
        return of_arrays
    match = re.fullmatch(r"cpu|cuda(?::(\d{1,6}))?", str(device))
    if not match:
        raise ValueError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    number = CPU if match[0] == "cpu" else int(match[1] or max(of_arrays, 0))
    if of_arrays not in (CPU, number):
        raise ValueError(f"device is {device!r}, but the array is on cuda:{of_arrays}")
    return number


def stream_handle(stream: Any, device: int) -> int:
    """The cudaStream_t of a stream of PyTorch, CuPy or cuda.core, or of an integer. 0 is the default stream."""
    if stream is None:
        return 0
    if device == CPU:
        raise ValueError("stream is given, but the call runs on the CPU; pass an array on a GPU, or device='cuda'")
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    try:
        handle = operator.index(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)))
    except TypeError:
        raise TypeError(f"stream must be a CUDA stream or its handle, not {type(stream).__name__}") from None
    if handle < 0:
        raise ValueError(f"stream cannot be {handle}")
    return 0 if handle == DEFAULT_STREAM else handle
