#!/usr/bin/env python3
"""Read a DICOM series into one volume, in the scanner's units. JPEG 2000 or HTJ2K slices are decoded as one batch.

Usage: dicom_volume.py FOLDER VOLUME.npy
"""

import sys
from pathlib import Path

import numpy as np
import pydicom
from pydicom.misc import is_dicom
from pydicom.uid import JPEG2000TransferSyntaxes

import libdwt.dicom


def depth(dataset: pydicom.Dataset) -> float:
    """The slice's place along its normal. File names and instance numbers need not follow it."""
    along_row, along_column = np.reshape(dataset.ImageOrientationPatient, (2, 3))
    return float(np.cross(along_row, along_column) @ np.asarray(dataset.ImagePositionPatient))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    files = (pydicom.dcmread(path) for path in Path(sys.argv[1]).iterdir() if path.is_file() and is_dicom(path))
    slices = [dataset for dataset in files if "PixelData" in dataset]
    if len(series := {dataset.SeriesInstanceUID for dataset in slices}) != 1:
        sys.exit(f"{sys.argv[1]} holds {len(series)} series, not one")
    slices.sort(key=depth)

    if all(dataset.file_meta.TransferSyntaxUID in JPEG2000TransferSyntaxes for dataset in slices):
        volume = libdwt.dicom.stack(slices).astype(np.float32)
    else:
        libdwt.register("pydicom")
        volume = np.stack([dataset.pixel_array for dataset in slices], dtype=np.float32)
    for plane, dataset in zip(volume, slices, strict=True):
        plane *= dataset.get("RescaleSlope", 1)
        plane += dataset.get("RescaleIntercept", 0)
    np.save(sys.argv[2], volume)
    print(f"{volume.shape}, from {volume.min():g} to {volume.max():g}")


if __name__ == "__main__":
    main()
