#!/usr/bin/env python3
"""Time the cases of dwt-bench-loader from Python, with libdwt and then with nvImageCodec if it is installed.

It needs PyTorch, and OpenCV to read the pictures. It prints figures as dwt-bench does.
"""

import argparse
import importlib.util
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from figures import median_and_spread
from numpy.typing import NDArray

import libdwt

Region = tuple[slice, slice]

PEER_THREADS = (4, 16)
# The picture, its size once it is extended by mirroring, and the size of an item.
MATERIALS = {
    "slices": ("hdr_room.png", (2160, 3840), (512, 512)),
    "tiles": ("flower/flower.png", (7680, 7680), (256, 256)),
    "frames": ("flower/flower.png", (7680, 7680), (2160, 3840)),
    "windows": ("flower/flower.png", (7680, 7680), (256, 256)),
}
CASES: list[tuple[str, tuple[int, ...], libdwt.EncodeOptions]] = [
    ("slices classic lossless", (16, 256), {"coder": "classic"}),
    ("slices ht lossless", (256,), {}),
    ("tiles classic", (64, 1024), {"coder": "classic", "ratio": 12}),
    ("tiles ht", (1024,), {"ratio": 12}),
    ("windows ht", (1, 64), {"quality": 90}),
    ("windows classic lossless", (64,), {"coder": "classic", "tile": (1024, 1024)}),
    ("frames ht lossless", (1, 16), {}),
    ("frames ht lossless, 1.5 GiB free", (16,), {}),
    ("frames ht 2 bpp", (64,), {"ratio": 12}),
    ("frames classic, 12 layers", (1, 16), {"coder": "classic", "layers": 12, "precincts": [(256, 256)]}),
]


@dataclass
class DataSet:
    name: str
    files: list[bytes]
    regions: list[Region] | None
    last: NDArray[Any]  # the right pixels of the last item, from the CPU


@cache
def mirrored(path: Path, size: tuple[int, int]) -> NDArray[Any]:
    picture = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    if picture is None:
        raise FileNotFoundError(path)
    margins = [(0, size[0] - picture.shape[0]), (0, size[1] - picture.shape[1]), (0, 0)]
    return np.pad(np.ascontiguousarray(picture[..., 2::-1]), margins, "symmetric")


def crops(size: tuple[int, int], item: tuple[int, int]) -> Iterator[Region]:
    """The same as dwt-bench-loader's, from SplitMix64."""
    state, mask = 1, (1 << 64) - 1
    while True:
        sides = []
        for axis in (1, 0):
            state = (state + 0x9E3779B97F4A7C15) & mask
            mixed = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & mask
            mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB & mask
            start = ((mixed ^ mixed >> 31) >> 32) * (size[axis] - item[axis] + 1) >> 32
            sides.append(slice(start, start + item[axis]))
        yield sides[1], sides[0]


def data_sets(folder: Path, only: str) -> Iterator[DataSet]:
    for name, counts, options in CASES:
        names = {count: full for count in counts if re.search(only, full := f"loader {count} {name}")}
        if not names:
            continue
        material = name.split()[0]
        path, size, item = MATERIALS[material]
        picture = mirrored(folder / path, size)[..., 0 if material == "slices" else slice(None)]
        regions = [region for _, region in zip(range(max(names)), crops(size, item), strict=False)]
        if material == "windows":
            files = [libdwt.encode(picture, device="cuda", **options)] * len(regions)
        else:
            files = libdwt.encode_batch([picture[region] for region in regions], device="cuda", **options)
        for count, full in names.items():
            windows = regions[:count] if material == "windows" else None
            last = libdwt.decode(files[count - 1], region=windows[-1] if windows else None)
            yield DataSet(full, files[:count], windows, last)


def median_ms(decode: Callable[[], object], name: str, warming: int, calls: int) -> tuple[float, float]:
    """With its spread. As in C: at least so many calls, and more for a tenth of a second."""
    torch.cuda.empty_cache()
    taken = torch.cuda.mem_get_info()[0] - (1536 << 20) if name.endswith("GiB free") else 0
    model = torch.empty(max(taken, 0), dtype=torch.uint8, device="cuda")
    for _ in range(warming):
        decode()
    times: list[float] = []
    while len(times) < calls or sum(times) < 0.1:
        start = time.perf_counter()
        decode()
        times.append(time.perf_counter() - start)
    del model
    torch.cuda.empty_cache()
    return median_and_spread([1e3 * seconds for seconds in times])


def check(data: DataSet, codec: str, last: NDArray[Any], slack: int) -> None:
    if np.abs(last.reshape(data.last.shape).astype(np.int32) - data.last).max() > slack:
        raise RuntimeError(f"{data.name}: {codec} gave other pixels than the CPU")


def time_libdwt(data: DataSet) -> tuple[float, float]:
    libdwt.trim()
    out = torch.empty((len(data.files), *data.last.shape), dtype=getattr(torch, data.last.dtype.name), device="cuda")
    ms = median_ms(lambda: libdwt.decode_batch(data.files, regions=data.regions, out=out), data.name, 3, 9)
    check(data, "libdwt", out[-1].cpu().numpy(), 0)
    return ms


def time_peer(data: DataSet, threads: int, calls: int) -> tuple[float, float]:
    from nvidia import nvimgcodec as peer

    decoder = peer.Decoder(max_num_cpu_threads=threads, backends=[peer.Backend(peer.BackendKind.GPU_ONLY)])
    parameters = peer.DecodeParams(color_spec=peer.ColorSpec.UNCHANGED, allow_any_depth=True)
    images: list[Any] | None = None  # so that it, too, decodes into memory that it has already

    def decode() -> None:
        nonlocal images
        if data.regions:
            whole = peer.CodeStream(data.files[0])
            windows = (peer.Region(y.start, x.start, y.stop, x.stop) for y, x in data.regions)
            streams = [whole.get_sub_code_stream(region=window) for window in windows]
        else:
            streams = [peer.CodeStream(file) for file in data.files]
        images = decoder.decode(streams, images=images, params=parameters)
        torch.cuda.synchronize()
        if any(image is None for image in images):
            raise RuntimeError("it could not decode the files")

    ms = median_ms(decode, data.name, 1, calls)
    assert images
    check(data, "nvImageCodec", np.asarray(images[-1].cpu()), 2)
    return ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=Path, default=Path("/usr/share/libjxl-testdata/jxl"), metavar="DIR")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the cases whose names match")
    parser.add_argument("--peer-calls", type=int, default=7, metavar="N", help="the least to take a median of")
    options = parser.parse_args()

    sets = []
    for data in data_sets(options.pictures, options.only):
        ms, spread = time_libdwt(data)
        print(data.name, "libdwt from Python", "decode ms", f"{ms:.4g}", spread, sep="\t", flush=True)
        sets.append(data)
    libdwt.trim()
    for data in sets if importlib.util.find_spec("nvidia.nvimgcodec") else []:
        try:
            ms, spread = min(time_peer(data, threads, options.peer_calls) for threads in PEER_THREADS)
        except RuntimeError as error:
            print(data.name, "nvImageCodec", f"failed: {error}", "nan", sep="\t", flush=True)
        else:
            print(data.name, "nvImageCodec", "decode ms", f"{ms:.4g}", spread, sep="\t", flush=True)


if __name__ == "__main__":
    main()
