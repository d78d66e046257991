import importlib.util
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pictures import assert_same, noise

import libdwt

SAMPLES = Path(__file__).parents[2] / "samples"


def run_sample(name, *arguments):
    command = [sys.executable, SAMPLES / name, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=120).stdout


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is not installed")
def test_torch_crops(tmp_path):
    libdwt.imwrite(tmp_path / "0.jph", np.full((30, 40, 3), (0, 51, 102), "u1"))
    libdwt.imwrite(tmp_path / "1.JP2", np.full((16, 50), 65535, "u2"))
    report = run_sample("torch_crops.py", tmp_path, "16").split()
    assert (" ".join(report[:4]), report[-1]) == ("(2, 3, 16, 16)", "0.6000")


@pytest.mark.parametrize("compressed", [(0, 1, 2), (1,)])
def test_dicom_volume(tmp_path, compressed):
    import pydicom

    libdwt.register("pydicom")
    volume = noise((3, 20, 30), "u2", 12)
    (tmp_path / "notes.txt").write_text("not a slice")
    for name, index in (("A", 2), ("b.dcm", 0), ("C.DCM", 1)):
        dataset = pydicom.Dataset()
        dataset.set_pixel_data(volume[index], "MONOCHROME2", 12)
        dataset.SOPClassUID, dataset.SeriesInstanceUID = pydicom.uid.CTImageStorage, "1.2.3"
        dataset.ImageOrientationPatient, dataset.ImagePositionPatient = [1, 0, 0, 0, 1, 0], [0, 0, 2.5 * index]
        dataset.RescaleSlope, dataset.RescaleIntercept = 2, -1024
        if index in compressed:
            dataset.compress(pydicom.uid.HTJ2KLossless)
        dataset.save_as(tmp_path / name, enforce_file_format=True)
    run_sample("dicom_volume.py", tmp_path, tmp_path / "volume.npy")
    assert_same(np.load(tmp_path / "volume.npy"), volume.astype("f4") * 2 - 1024)
