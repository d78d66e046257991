#!/usr/bin/env python3
"""Decode a folder of JPEG 2000 files of one size straight into a PyTorch tensor, on the GPU if there is one.

Usage: torch_folder.py FOLDER WIDTH HEIGHT

libdwt.so.1 must be where the loader finds it. The tensor is float32 RGB from 0 to 1, laid out as N x 3 x H x W,
whatever the files hold.
"""

import ctypes
import sys
from ctypes import POINTER, Structure, byref, c_char_p, c_int, c_size_t, c_ssize_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

SUFFIXES = {".jph", ".jhc", ".jp2", ".j2k", ".j2c"}
SAMPLE_F32, RENDER_RGB, MEMORY_HOST, MEMORY_DEVICE = 6, 3, 0, 1


# A struct that starts with its size may stop early: the library takes the defaults for the rest.
class Input(Structure):
    _fields_ = [("struct_size", c_size_t), ("data", c_char_p), ("size", c_uint64)]


class Options(Structure):
    _fields_ = [("struct_size", c_size_t), ("render", c_int), ("reduce", c_uint32)]


class Image(Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        *[(name, c_uint32) for name in ("width", "height", "components", "type", "bits", "colour", "alpha", "memory")],
        ("data", c_void_p),
        *[(name, c_ssize_t) for name in ("component_stride", "pixel_stride", "row_stride")],
    ]


class Item(Structure):
    _fields_ = [("input", POINTER(Input)), ("options", POINTER(Options)), ("image", POINTER(Image)), ("status", c_int)]


class Decoder:
    """Keep one in each process, made after any fork: its context holds threads, streams and scratch memory."""

    def __init__(self) -> None:
        self.library = ctypes.CDLL("libdwt.so.1")
        self.library.dwt_context_error.restype = self.library.dwt_context_item_error.restype = c_char_p
        self.context = c_void_p()
        if self.library.dwt_context_create(None, byref(self.context)):
            raise RuntimeError(self.library.dwt_context_error(self.context).decode())

    def close(self) -> None:
        self.library.dwt_context_destroy(self.context)
        self.context = c_void_p()

    def decode(self, paths: list[Path], width: int, height: int, address: int, stream: int | None) -> None:
        """Fills the N x 3 x H x W floats at `address`, which is in device memory if there is a stream."""
        plane = 4 * width * height
        options = Options(ctypes.sizeof(Options), RENDER_RGB)
        items = (Item * len(paths))()
        for index, path in enumerate(paths):
            content = path.read_bytes()
            image = Image(ctypes.sizeof(Image), width, height, 3, SAMPLE_F32)
            image.memory = MEMORY_HOST if stream is None else MEMORY_DEVICE
            image.data, image.component_stride, image.pixel_stride = address + 3 * plane * index, plane, 4
            coded = Input(ctypes.sizeof(Input), content, len(content))
            items[index] = Item(ctypes.pointer(coded), ctypes.pointer(options), ctypes.pointer(image))
        self.library.dwt_context_set_stream(self.context, c_void_p(stream))
        self.library.dwt_decode_batch(self.context, items, c_size_t(len(paths)))
        for index, path in enumerate(paths):
            if items[index].status:
                reason = self.library.dwt_context_item_error(self.context, c_size_t(index)).decode()
                raise ValueError(f"{path.name!r}: {reason}")


def main() -> None:
    import torch

    if len(sys.argv) != 4:
        sys.exit(__doc__)
    paths = sorted(path for path in Path(sys.argv[1]).iterdir() if path.suffix.lower() in SUFFIXES)
    width, height = map(int, sys.argv[2:])
    batch = torch.empty(len(paths), 3, height, width, device="cuda" if torch.cuda.is_available() else "cpu")
    decoder = Decoder()
    stream = torch.cuda.current_stream().cuda_stream if batch.is_cuda else None
    decoder.decode(paths, width, height, batch.data_ptr(), stream)
    decoder.close()
    print(f"{tuple(batch.shape)} on {batch.device}, mean {batch.mean().item():.4f}")


if __name__ == "__main__":
    main()
