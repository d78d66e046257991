#!/usr/bin/env python3
"""Feed a model random crops of a folder of JPEG 2000 files, decoded on the GPU if there is one.

Usage: torch_crops.py FOLDER [SIDE]

The workers only read files and choose crops, so they never start CUDA. The main process decodes each batch at once,
and only the code-blocks that the crops need. Each file is read whole for one crop, so for a few large pictures
follow "Random crops" in docs/python.md instead.
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import torch
from torch.utils.data import DataLoader, Dataset

import libdwt

SUFFIXES = {".jph", ".jhc", ".jp2", ".j2k", ".j2c"}
Crop = tuple[bytes, tuple[slice, slice]]


class RandomCrops(Dataset[Crop]):  # type: ignore[misc]
    def __init__(self, folder: Path, side: int) -> None:
        self.paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
        self.side = side

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Crop:
        coded = self.paths[index].read_bytes()
        height, width = libdwt.open(coded).shape[:2]
        if min(height, width) < self.side:
            raise ValueError(f"{self.paths[index]} is {width}x{height}, too small for a crop of {self.side}")
        y, x = random.randint(0, height - self.side), random.randint(0, width - self.side)
        return coded, (slice(y, y + self.side), slice(x, x + self.side))


def batches(folder: Path, side: int, device: str) -> Iterator[torch.Tensor]:
    """Each is N x 3 x side x side floats from 0 to 1, whatever the files hold."""
    for crops in DataLoader(RandomCrops(folder, side), batch_size=256, shuffle=True, num_workers=2, collate_fn=list):
        files, regions = zip(*crops, strict=True)
        batch = torch.empty(len(files), 3, side, side, device=device)
        yield libdwt.decode_batch(files, regions=regions, mode="rgb", channels_first=True, out=batch)


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    side = int(sys.argv[2]) if len(sys.argv) == 3 else 224
    for batch in batches(Path(sys.argv[1]), side, "cuda" if torch.cuda.is_available() else "cpu"):
        print(f"{tuple(batch.shape)} on {batch.device}, mean {batch.mean().item():.4f}")


if __name__ == "__main__":
    main()
