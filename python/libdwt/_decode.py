"""Files to arrays."""

import threading
from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any, Literal, Unpack, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

import libdwt._core as _core
from libdwt import _arrays, _device_array, _sources
from libdwt._arrays import DTYPES, SAMPLE_TYPES, View
from libdwt._device_array import DeviceArray
from libdwt._devices import CPU, choose_device, stream_handle
from libdwt._errors import BatchError, Error, raise_if_wrong_call
from libdwt._options import DecodeOptions, Region
from libdwt._sources import Source
from libdwt._ticket import Ticket

Failures = dict[int, BaseException]

_FLOAT32, _INT32 = np.dtype("f4"), np.dtype("i4")
_SCALED_MODES = ("grey", "rgb")
_SCALED_DTYPES = (np.dtype("u1"), np.dtype("u2"), _FLOAT32)


def _common_dtype(types: int) -> np.dtype[Any]:
    """Where no type holds them all, the pictures that int32 cannot hold fail on their own."""
    common = np.result_type(np.bool_, *(dtype for number, dtype in enumerate(DTYPES) if types >> number & 1))
    return common if common in SAMPLE_TYPES else _INT32


# By a bit for each type that some picture of a batch needs.
_COMMON_DTYPES = [_common_dtype(types) for types in range(1 << len(DTYPES))]


def _parsed_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    try:
        return np.dtype(dtype)
    except TypeError:
        raise TypeError(f"dtype must be one of NumPy's, not {dtype!r}") from None


def _check_dtype(dtype: np.dtype[Any], options: DecodeOptions) -> None:
    allowed = _SCALED_DTYPES if options.get("mode") in _SCALED_MODES else SAMPLE_TYPES
    if dtype not in allowed:
        names = ", ".join(map(str, allowed))
        raise TypeError(f"with mode={options.get('mode')!r} the dtype must be one of {names}, not {dtype}")


def _view_output(
    out: object, dtype: DTypeLike | None, device: object, stream: object, options: DecodeOptions
) -> tuple[View, int, int]:
    view: View
    # The usual array needs none of the checks, which would add a few percent to a small picture.
    if type(out) is np.ndarray and device is stream is None and out.flags.carray:
        view, number, handle = out, CPU, 0
    else:
        (view,), number, handle = _arrays.view_all((out,), device, stream)
        _arrays.check_output(out, view)
    _check_dtype(view.dtype, options)
    if dtype is not None and _parsed_dtype(dtype) != view.dtype:
        raise TypeError(f"dtype is {np.dtype(dtype)}, but that of out is {view.dtype}")
    return view, number, handle


def _new_output(
    shape: tuple[int, ...], types: int, dtype: DTypeLike | None, device: int, options: DecodeOptions
) -> View:
    if dtype is not None:
        _check_dtype(chosen := _parsed_dtype(dtype), options)
    else:
        chosen = _FLOAT32 if options.get("mode") in _SCALED_MODES else _COMMON_DTYPES[types]
    return np.empty(shape, chosen) if device == CPU else _device_array.allocate(shape, chosen, device)


@overload
def decode(
    source: Source,
    *,
    region: Region | None = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    device: Literal["cpu"] | None = None,
    stream: None = None,
    **options: Unpack[DecodeOptions],
) -> NDArray[Any]: ...
@overload
def decode(
    source: Source,
    *,
    region: Region | None = None,
    dtype: DTypeLike | None = None,
    out: object = None,
    device: object = None,
    stream: object = None,
    **options: Unpack[DecodeOptions],
) -> Any: ...
def decode(
    source: Source,
    *,
    region: Region | None = None,
    dtype: DTypeLike | None = None,
    out: object = None,
    device: object = None,
    stream: object = None,
    **options: Unpack[DecodeOptions],
) -> Any:
    """Decode HTJ2K or JPEG 2000 to an array of (H, W) or (H, W, C). `imread` is the same function.

    source: any buffer, a path, a seekable file object, or a `File`.
    region: `numpy.s_[y0:y1, x0:x1]`, which indexes the reduced picture as NumPy would.
    dtype: the default is the smallest that holds the samples. With mode "grey" or "rgb" it is float32, and uint8 or
        uint16 are filled to their whole range.
    out: an array of any strides to fill and return, on the host or a GPU.
    device: "cuda" or "cuda:N" decodes on a GPU, and without `out` gives a `DeviceArray`.
    stream: the CUDA stream to come after. The result is final on return.
    options: reduce, channels, layers, mode, channels_first, partial, max_pixels, threads; see `DecodeOptions`.
    """
    sources = (source if type(source) is bytes else _sources.for_core(source, options, region is not None),)
    regions = None if region is None else (region,)
    if out is None:
        number = CPU if device is None else choose_device(device, CPU)
        handle = 0 if stream is None else stream_handle(stream, number)
        layout = _core.layout(sources, regions, options)
        if isinstance(layout, dict):
            raise layout.pop(0)
        shape, types = layout
        out = view = _new_output(shape, types, dtype, number, options)
    else:
        view, number, handle = _view_output(out, dtype, device, stream, options)
    failures = _core.decode(sources, regions, options, _arrays.describe(view), False, number, handle)
    if failures:
        raise failures.pop(0)
    return out


imread = decode


class _Batch:
    """A batch whose arguments are checked, and whose array is there."""

    def __init__(
        self,
        sources: Iterable[Source],
        regions: Iterable[Region | None] | None,
        dtype: DTypeLike | None,
        out: object,
        device: object,
        stream: object,
        options: DecodeOptions,
    ) -> None:
        if isinstance(sources, str | bytes | bytearray | _sources.OpenSource) or hasattr(sources, "read"):
            raise TypeError(f"sources must be a list of sources, not one {type(sources).__name__}")
        self.options = options
        self.regions = None if regions is None else tuple(regions)
        self.unread: Failures = {}
        self.sources = self._read(tuple(sources))
        if self.regions is not None and len(self.regions) != len(self.sources):
            raise ValueError(f"there are {len(self.regions)} regions for {len(self.sources)} sources")
        if out is None:
            self.device = choose_device(device, CPU)
            self.stream = stream_handle(stream, self.device)
            layout = _core.layout(self.sources, self.regions, options)
            if isinstance(layout, dict):  # no picture has a size
                self.unread |= layout
                self.sources, layout = (None,) * len(self.sources), ((0, 0), 1)
            shape, types = layout
            out = self.view = _new_output((len(self.sources), *shape), types, dtype, self.device, options)
        else:
            self.view, self.device, self.stream = _view_output(out, dtype, device, stream, options)
        self.result = out
        self.arguments = (self.sources, self.regions, options, _arrays.describe(self.view), True, self.device)

    def _read(self, sources: tuple[Source, ...]) -> tuple[object, ...]:
        if set(map(type, sources)) <= {bytes}:
            return sources
        found: dict[object, object] = {}  # so that windows of one file share it

        def read(index: int, source: Source) -> object:
            key = source if _sources.is_path(source) else id(source)
            if key not in found:
                try:
                    found[key] = _sources.for_core(source, self.options, self.regions is not None)
                except (Error, OSError) as error:
                    self.unread[index] = error
            return found.get(key)

        return tuple(map(read, range(len(sources)), sources))

    def run(self) -> Any:
        return self.finish(_core.decode(*self.arguments, self.stream))

    def finish(self, failures: Failures) -> Any:
        failures |= self.unread
        if not failures:
            return self.result
        raise_if_wrong_call(failures, len(self.sources))
        self._clear(list(failures))
        raise BatchError(failures, self.result)

    def _clear(self, indices: list[int]) -> None:
        if not isinstance(self.view, DeviceArray):
            self.view[indices] = 0
        elif all(self.view.shape):
            # The library cannot fill device memory, but it can decode a blank picture there.
            axes: DecodeOptions = {"channels_first": self.options.get("channels_first")}
            zeros = _arrays.describe(np.zeros(self.view.shape[1:], np.uint8))
            (blank,) = _core.encode((zeros,), {**axes, "colour": "grey"}, CPU, 0)
            if isinstance(blank, Exception):
                raise blank
            unsigned = _arrays.reinterpret(self.view, np.dtype(f"u{self.view.dtype.itemsize}"))
            for index in indices:
                decode(blank, out=unsigned[index], stream=self.stream, **axes)


def decode_batch(
    sources: Iterable[Source],
    *,
    regions: Iterable[Region | None] | None = None,
    dtype: DTypeLike | None = None,
    out: object = None,
    device: object = None,
    stream: object = None,
    **options: Unpack[DecodeOptions],
) -> Any:
    """Decode pictures, or regions, of one size into one array of (N, ...).

    `regions` has one for each source, and the rest is as for `decode`. If some items fail, the others are still decoded
    and `BatchError` is raised.
    """
    return _Batch(sources, regions, dtype, out, device, stream, options).run()


def submit(
    sources: Iterable[Source],
    *,
    regions: Iterable[Region | None] | None = None,
    dtype: DTypeLike | None = None,
    out: object = None,
    device: object = None,
    stream: object = None,
    **options: Unpack[DecodeOptions],
) -> Ticket:
    """Start what `decode_batch` does, and return a ticket without waiting for the pixels.

    Paths are read first. Leave the sources and `out` alone until `result()` returns; but with `out` on a GPU, work that
    is queued on `stream` after this call already sees the pixels.
    """
    batch = _Batch(sources, regions, dtype, out, device, stream, options)
    if isinstance(batch.view, DeviceArray):
        queued = _core.submit(*batch.arguments, batch.stream)
        return Ticket(lambda: _core.ticket_done(queued), lambda: batch.finish(_core.ticket_failures(queued)))

    # For pixels on the host the library's own submit waits.
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(batch.run())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="libdwt.submit").start()
    return Ticket(future.done, future.result)
