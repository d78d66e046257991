import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from pictures import assert_same, largest_error, noise, photo, psnr, run_python

import libdwt
import libdwt.tiff

PICTURE = photo(100, 150)


@pytest.fixture
def use(monkeypatch):
    """Picks the codec that tifffile calls."""

    def pick(codec):
        for codecs in (tifffile.TIFF.COMPRESSORS, tifffile.TIFF.DECOMPRESSORS):
            monkeypatch.setattr(codecs, "_codecs", {1: codecs[1]})
        if codec == "libdwt":
            libdwt.register("tifffile")
        assert (tifffile.TIFF.DECOMPRESSORS[34712] is imagecodecs.jpeg2k_decode) == (codec == "imagecodecs")

    pick("libdwt")
    return pick


@pytest.mark.parametrize(("writer", "reader"), [("libdwt", "imagecodecs"), ("imagecodecs", "libdwt"), ("libdwt",) * 2])
@pytest.mark.parametrize("compression", [33003, 33004, 33005, 34712])
@pytest.mark.parametrize(
    ("array", "layout"),
    [
        (PICTURE, {"tile": (64, 48)}),
        (PICTURE, {"rowsperstrip": 33}),
        (noise((50, 60, 4)), {"tile": (32, 32)}),
        (noise((2, 70, 50), "i2"), {"tile": (32, 32), "byteorder": ">"}),
        (noise((3, 70, 50), "u2"), {"tile": (32, 32), "photometric": "rgb", "planarconfig": "separate"}),
    ],
)
def test_files_pass_both_ways(use, tmp_path, writer, reader, compression, array, layout):
    if writer == "imagecodecs":
        layout = layout | {"byteorder": "<"}  # it would code the swapped bytes
    use(writer)
    tifffile.imwrite(tmp_path / "a.tif", array, compression=compression, **layout)
    use(reader)
    assert_same(tifffile.imread(tmp_path / "a.tif"), array)


@pytest.mark.parametrize(("arguments", "coder"), [({"level": 40}, "classic"), ({"coder": "ht", "psnr": 40}, "ht")])
def test_compression_arguments(use, tmp_path, arguments, coder):
    tifffile.imwrite(tmp_path / "a.tif", PICTURE, compression="jpeg2000", compressionargs=dict(arguments))
    use("imagecodecs")
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert 39.9 < psnr(file.asarray(), PICTURE) < 41
        segment = (tmp_path / "a.tif").read_bytes()[file.pages[0].dataoffsets[0] :]
    assert (segment[:2], libdwt.open(segment).coder) == (b"\xff\x4f", coder)


def test_bands_in_boxes_keep_their_values(use, tmp_path):
    bands = noise((32, 32, 5))
    options = {"shape": bands.shape, "dtype": "u1", "tile": (32, 32), "planarconfig": "contig", "photometric": 1}
    tifffile.imwrite(tmp_path / "a.tif", iter([bytes(imagecodecs.jpeg2k_encode(bands))]), compression=34712, **options)
    assert_same(tifffile.imread(tmp_path / "a.tif"), bands)


def write_tiles(path, tiles, shape, compression):
    tifffile.imwrite(path, iter(tiles), shape=shape, dtype="u1", tile=(32, 32), compression=compression)


def test_aperios_ycbcr_gives_rgb(use, tmp_path):
    rgb = PICTURE[:32, :32]
    matrix = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
    ycc = np.rint(rgb @ matrix.T + [0, 128, 128]).astype("u1")
    write_tiles(tmp_path / "a.svs", [libdwt.encode(ycc, bare=True, colour_transform=False)], rgb.shape, 33003)
    with tifffile.TiffFile(tmp_path / "a.svs") as file:
        assert largest_error(file.asarray(), rgb) <= 2
        assert_same(libdwt.tiff.tiles(file.pages[0], [0])[0], file.asarray())


def test_tiles_come_in_the_order_asked(use, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PICTURE, compression="jpeg2000", tile=(64, 48))
    grid = np.pad(PICTURE, [(0, 28), (0, 42), (0, 0)]).reshape(2, 64, 4, 48, 3).swapaxes(1, 2).reshape(8, 64, 48, 3)
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        for indices in ([5, 0, 7, 5, -1], np.arange(8), [2]):
            assert_same(libdwt.tiff.tiles(file.pages[0], indices), grid[indices])
        assert libdwt.tiff.tiles(file.pages[0], [1], reduce=1, channels_first=True).shape == (1, 3, 32, 24)
        with pytest.raises(IndexError, match="tile 8"):
            libdwt.tiff.tiles(file.pages[0], [8])


def test_tiles_of_a_tiff_in_memory_or_within_a_file(use, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PICTURE, compression="jpeg2000", tile=(32, 32))
    content = (tmp_path / "a.tif").read_bytes()
    (tmp_path / "inside").write_bytes(bytes(100) + content)
    for source, offset in (io.BytesIO(content), 0), (tmp_path / "inside", 100):
        with tifffile.TiffFile(source, offset=offset) as file:
            assert_same(libdwt.tiff.tiles(file.pages[0], [1, 0]), np.stack([PICTURE[:32, 32:64], PICTURE[:32, :32]]))


def test_forked_workers_may_share_a_slide(use, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise((1024, 1024)), compression="jpeg2000", tile=(128, 128))
    script = """
        import multiprocessing, os, tifffile, libdwt.tiff
        slide = tifffile.TiffFile("a.tif")
        page = slide.pages[0]
        def tile(index):
            return libdwt.tiff.tiles(page, [index]).tobytes()
        expected = list(map(tile, range(64)))
        os.lseek(slide.filehandle.fileno(), 5, os.SEEK_SET)
        with multiprocessing.get_context("fork").Pool(3) as pool:
            print(pool.map(tile, range(64), 1) == expected, os.lseek(slide.filehandle.fileno(), 0, os.SEEK_CUR))
    """
    assert run_python(script, cwd=tmp_path) == "True 5"


def test_absent_and_cropped_tiles_are_filled(use, tmp_path):
    coded = [b"", libdwt.encode(PICTURE[:32, :8], bare=True)]
    write_tiles(tmp_path / "a.tif", coded, (32, 40, 3), 34712)
    expected = np.zeros((2, 32, 32, 3), "u1")
    expected[1, :, :8] = PICTURE[:32, :8]
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert_same(libdwt.tiff.tiles(file.pages[0], [0, 1]), expected)


def test_another_compression_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PICTURE, tile=(32, 32))
    with tifffile.TiffFile(tmp_path / "a.tif") as file, pytest.raises(ValueError, match="JPEG 2000 tiles"):
        libdwt.tiff.tiles(file.pages[0], [0])


def test_a_missing_table_is_named(monkeypatch):
    monkeypatch.delattr(tifffile.TIFF.COMPRESSORS, "_codecs")
    with pytest.raises(libdwt.UnsupportedError, match="tifffile.*_codecs"):
        libdwt.register("tifffile")


def test_imagecodecs_is_not_needed(tmp_path):
    script = """
        import sys
        sys.modules["imagecodecs"] = None
        import numpy, tifffile, libdwt
        libdwt.register("tifffile")
        tifffile.imwrite("a.tif", numpy.eye(40, dtype="u1"), compression="jpeg2000", tile=(16, 16))
        print(tifffile.imread("a.tif").trace())
    """
    assert run_python(script, cwd=tmp_path) == "40"
