import copy
from pathlib import Path

import numpy as np
import pydicom
import pytest
from pictures import assert_same, largest_error, noise, photo, psnr
from pydicom import uid
from pydicom.pixels import get_decoder, pixel_array

import libdwt
import libdwt.dicom

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydicom")


def is_jpeg_2000(path):
    head = path.read_bytes()[:1000]
    has_no_pixels = path.name == "emri_small_jpeg_2k_lossless_too_short.dcm"  # pydicom drops the cut element
    return not has_no_pixels and any(syntax.encode() in head for syntax in uid.JPEG2000TransferSyntaxes)


# Those that come with pydicom and pydicom-data; asking pydicom for them by name may download.
FOLDERS = [Path(pydicom.__file__).parents[1] / name for name in ("pydicom/data/test_files", "data_store/data")]
THEIR_FILES = sorted(path for folder in FOLDERS for path in folder.glob("*.dcm") if is_jpeg_2000(path))


@pytest.fixture(autouse=True)
def registered():
    libdwt.register("pydicom")


def dataset_of(array, photometric="MONOCHROME2", bits=None):
    dataset = pydicom.Dataset()
    dataset.set_pixel_data(array, photometric, bits or 8 * array.itemsize)
    return dataset


def test_pydicom_has_files():
    assert len(THEIR_FILES) >= 8


@pytest.mark.parametrize("path", THEIR_FILES, ids=lambda path: path.name)
def test_pydicoms_files_decode_as_with_pylibjpeg(path):
    dataset = pydicom.dcmread(path)
    try:
        expected = pixel_array(dataset, decoding_plugin="pylibjpeg")
    except RuntimeError:
        with pytest.raises(RuntimeError, match="libdwt: "):
            pixel_array(dataset, decoding_plugin="libdwt")
        return
    actual = pixel_array(dataset, decoding_plugin="libdwt")
    assert actual.dtype == expected.dtype
    is_lossy = dataset.file_meta.TransferSyntaxUID in (uid.JPEG2000, uid.HTJ2K)
    assert largest_error(actual, expected) <= is_lossy
    assert largest_error(libdwt.dicom.stack([dataset]).reshape(actual.shape), actual) == 0


def test_it_comes_first_however_often_it_is_registered(monkeypatch):
    libdwt.register("pydicom", "pydicom")
    dataset = dataset_of(noise((40, 50)))
    dataset.compress(uid.JPEG2000Lossless)
    assert libdwt.encode(noise((40, 50)), coder="classic", bare=True) in dataset.PixelData
    monkeypatch.setattr(libdwt.dicom, "decode", lambda *_, **__: np.ones((40, 50), "u1"))
    assert (dataset.pixel_array == 1).all()
    assert "pylibjpeg" in get_decoder(uid.JPEG2000Lossless).available_plugins


def test_a_missing_table_is_named(monkeypatch):
    monkeypatch.delattr("pydicom.pixels.encoders.base._PIXEL_DATA_ENCODERS")
    with pytest.raises(libdwt.UnsupportedError, match="pydicom 3.*_PIXEL_DATA_ENCODERS"):
        libdwt.register("pydicom")
    with pytest.raises(ValueError, match="'tifffile'"):
        libdwt.register("tiff")


@pytest.mark.parametrize("syntax", [uid.JPEG2000Lossless, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL])
@pytest.mark.parametrize(
    ("array", "photometric", "bits"),
    [
        (noise((3, 40, 50), "i2", 12), "MONOCHROME2", 12),
        (noise((40, 50), "u2", 7), "MONOCHROME1", 7),
        (noise((40, 50, 3)), "RGB", 8),
        (noise((40, 50, 3), "u2"), "YBR_RCT", 16),
    ],
)
def test_pylibjpeg_reads_what_we_write(syntax, array, photometric, bits):
    dataset = dataset_of(array, photometric.replace("YBR_RCT", "RGB"), bits)
    dataset.PhotometricInterpretation = photometric
    dataset.compress(syntax, encoding_plugin="libdwt")
    for plugin in ("pylibjpeg", "libdwt"):
        assert_same(pixel_array(dataset, decoding_plugin=plugin), array)
    frame = next(pydicom.encaps.generate_frames(dataset.PixelData))
    assert libdwt.open(frame).coder == ("classic" if syntax == uid.JPEG2000Lossless else "ht")
    assert frame[frame.index(b"\xff\x52") + 8] == (photometric == "YBR_RCT")


def test_planes_are_coded_as_the_picture():
    dataset = dataset_of(photo(40, 50), "RGB")
    dataset.PlanarConfiguration, dataset.PixelData = 1, photo(40, 50).transpose(2, 0, 1).tobytes()
    dataset.compress(uid.HTJ2KLossless)
    assert_same(dataset.pixel_array, photo(40, 50))


def test_rpcl_has_its_index_and_a_small_lowest_resolution():
    dataset = dataset_of(noise((16, 4100)))
    dataset.compress(uid.HTJ2KLosslessRPCL)
    frame = next(pydicom.encaps.generate_frames(dataset.PixelData))
    header = frame[: frame.index(b"\xff\x90")]
    assert (header[header.index(b"\xff\x52") + 5], b"\xff\x55" in header) == (2, True)
    file = libdwt.open(frame)
    assert file.reduced(file.levels).shape == (1, 33)


def test_lossy_targets():
    array = photo(128, 128, 1)
    for syntax, options in ((uid.HTJ2K, {"psnr": 40}), (uid.JPEG2000, {"j2k_psnr": [30, 40]})):
        dataset = dataset_of(array)
        dataset.compress(syntax, **options)
        assert 39.9 < psnr(pixel_array(dataset, decoding_plugin="pylibjpeg"), array) < 41
    for syntax, options in ((uid.HTJ2K, {"ratio": 10}), (uid.JPEG2000, {"j2k_cr": [10]})):
        dataset = dataset_of(array)
        dataset.compress(syntax, **options)
        assert 1500 < len(dataset.PixelData) < 1670
    for syntax, options in ((uid.HTJ2K, {"j2k_cr": [10]}), (uid.HTJ2KLossless, {"ratio": 10})):
        with pytest.raises(RuntimeError, match="ratio= or psnr="):
            dataset_of(array).compress(syntax, **options)


def test_a_stack_mends_signs():
    volume = noise((3, 20, 30), "i2", 13)
    right = dataset_of(volume[:2], bits=13)
    right.compress(uid.HTJ2KLossless)
    wrong = copy.deepcopy(right)
    wrong.NumberOfFrames = 1
    wrong.PixelData = pydicom.encaps.encapsulate([libdwt.encode(volume[2].view("u2") & 0x1FFF, bits=13, bare=True)])
    assert_same(libdwt.dicom.stack([right, wrong]), volume)
    assert_same(libdwt.dicom.stack([wrong], reduce=1)[0], libdwt.decode(libdwt.encode(volume[2], bits=13), reduce=1))
    with pytest.raises(ValueError, match="dataset 1 is Explicit"):
        libdwt.dicom.stack([right, dataset_of(volume[0])])


def test_a_stack_names_what_it_cannot_take():
    for wrong in ["slice.dcm"], dataset_of(noise((4, 4))):
        with pytest.raises(TypeError, match="list of pydicom's datasets"):
            libdwt.dicom.stack(wrong)
    with pytest.raises(ValueError, match="dataset 0 has no pixel data"):
        libdwt.dicom.stack([pydicom.Dataset()])


def test_signs_that_are_not_extended_are_compressed():
    array = noise((20, 30), "i2", 12)
    dataset = dataset_of(array, bits=12)
    dataset.PixelData = (array & 0xFFF).tobytes()
    dataset.compress(uid.HTJ2KLossless)
    assert_same(dataset.pixel_array, array)


@pytest.mark.parametrize("dtype", ["u2", "i2"])
def test_an_overlay_in_the_spare_bits_is_not_dropped_unasked(dtype):
    array = noise((20, 30), dtype, 12)
    dataset = dataset_of(array, bits=12)
    dataset.PixelData = (array & 0xFFF | 0x4000).tobytes()
    with pytest.raises(RuntimeError, match="arr=dataset.pixel_array"):
        dataset.compress(uid.HTJ2KLossless)
    dataset.compress(uid.HTJ2KLossless, arr=dataset.pixel_array)
    assert_same(dataset.pixel_array, array)


def test_a_stack_of_ybr_is_rgb():
    dataset = dataset_of(photo(20, 30), "YBR_FULL")
    dataset.compress(uid.HTJ2KLossless)
    assert largest_error(libdwt.dicom.stack([dataset])[0], dataset.pixel_array) <= 1
