import io
import os
import stat
import threading
import tracemalloc

import numpy as np
import pytest
from pictures import assert_same, noise, photo, psnr, run_python

import libdwt


@pytest.mark.parametrize("coder", ["ht", "classic"])
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9, 3), (9, 1, 2), (33, 47), (20, 31, 3), (8, 9, 7)])
def test_round_trip(coder, dtype, shape):
    array = noise(shape, dtype)
    assert_same(libdwt.decode(libdwt.encode(array, coder=coder)), array)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "reversed": lambda a: a[::-1, ::-1, ::-1],
    "stepped": lambda a: a[::2, 1::3],
    "transposed": lambda a: a.transpose(1, 0, 2),
    "fortran": np.asfortranarray,
    "big-endian": lambda a: a.astype(">u2"),
    "unaligned": unaligned,
    "read-only": lambda a: np.broadcast_to(a, a.shape),
    "broadcast rows": lambda a: np.broadcast_to(a[:1], a.shape),
    "broadcast columns": lambda a: np.broadcast_to(a[:, :1], a.shape),
    "broadcast channels": lambda a: np.broadcast_to(a[..., :1], a.shape),
    "sliding": lambda a: np.lib.stride_tricks.sliding_window_view(a.ravel()[:60], 20),
    "one column": lambda a: a[:, 3:4],
    "memoryview": memoryview,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_file_of_a_plain_copy(layout):
    array = LAYOUTS[layout](noise((21, 30, 3), "u2"))
    assert libdwt.encode(array) == libdwt.encode(np.array(array, "u2", order="C"))


def test_an_array_with_only_dlpack():
    array = noise((9, 8))

    class Tensor:
        def __dlpack__(self, **options):
            return array.__dlpack__(**options)

        def __dlpack_device__(self):
            return array.__dlpack_device__()

    assert libdwt.encode(Tensor()) == libdwt.encode(array)


def test_axes_are_not_guessed():
    array = noise((3, 20, 30))
    assert libdwt.open(libdwt.encode(array)).shape == (3, 20, 30)
    assert_same(libdwt.decode(libdwt.encode(array, channels_first=True)), array.transpose(1, 2, 0))


def test_bool_is_one_bit():
    mask = noise((20, 30)) > 99
    file = libdwt.open(libdwt.encode(mask))
    assert file.bits == 1
    assert_same(file[...], mask.astype("u1"))


def test_a_file_larger_than_the_first_guess():
    array = noise((128, 128))
    coded = libdwt.encode(array, tile=(2, 2))
    assert len(coded) > 3 * array.nbytes
    assert_same(libdwt.decode(coded), array)
    assert libdwt.encode_batch([array[:8], array], tile=(2, 2))[1] == coded


def test_a_file_holds_no_spare_room():
    array = np.zeros((1000, 1000), "u1")
    tracemalloc.start()
    coded = libdwt.encode(array)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert type(coded) is bytes
    assert held < len(coded) + 10_000


def test_targets():
    array = photo(200, 300)
    for target in ({"size": 9000}, {"ratio": 20}, {"bpp": 1.2}):
        assert 8500 < len(libdwt.encode(array, **target)) <= 9000
    assert 38 <= psnr(libdwt.decode(libdwt.encode(array, psnr=38)), array) < 38.5
    assert len(libdwt.encode(array, quality=50)) < len(libdwt.encode(array, quality=95))
    assert len(libdwt.encode(array, step=0.05)) < len(libdwt.encode(array, step=0.01))


def test_structure_reaches_the_codestream():
    coded = libdwt.encode(
        photo(64, 96),
        coder="classic",
        bare=True,
        levels=1,
        layers=3,
        order="RLCP",
        colour_transform=False,
        block=(16, 32),
        precincts=[(64, 128), (32, 32)],
        markers=["sop", "tlm"],
        style=["bypass", "segsym"],
        tile=(32, 48),
    )
    cod = coded.index(b"\xff\x52") + 4
    assert coded[cod : cod + 12] == bytes([3, 1, 0, 3, 0, 1, 3, 2, 0x21, 1, 0x55, 0x67])
    assert b"\xff\x55" in coded[: coded.index(b"\xff\x90")]
    assert libdwt.open(coded).chunks == (32, 48, 3)


def test_colour_and_alpha():
    file = libdwt.open(libdwt.encode(noise((8, 8, 4)), alpha="straight"))
    assert (file.colour, file.alpha) == ("rgb", "straight")
    with pytest.warns(libdwt.CodecWarning, match="JPX"):
        assert libdwt.open(libdwt.encode(noise((8, 8, 4)), colour="cmyk")).colour == "cmyk"


def test_no_data_is_kept():
    array = noise((32, 32), "i2", bits=8)
    array[::2] = -9999
    assert_same(libdwt.decode(libdwt.encode(array, no_data=-9999), reduce=1), array[::2, ::2])
    with pytest.raises(ValueError, match="no-data"):
        libdwt.encode(array, no_data=-9999, quality=50)


def test_metadata_comes_back():
    exif = b"II*\0\x08\0\0\0\0\0\0\0\0\0"
    metadata = {"xmp": "<x>Zürich 007</x>", "exif": b"Exif\0\0" + exif, "dpi": (300, 72.5)}
    found = libdwt.open(libdwt.encode(noise((8, 8)), metadata=metadata)).metadata
    assert found == {"xmp": "<x>Zürich 007</x>".encode(), "exif": exif, "dpi": (300, 72.5)}
    assert libdwt.open(libdwt.encode(noise((8, 8)), metadata=found)).metadata == found


def test_lost_metadata_warns_at_the_callers_line():
    with pytest.warns(libdwt.CodecWarning, match="bare") as caught:
        libdwt.encode(noise((8, 8)), bare=True, metadata={"dpi": 300})
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"qualty": 90}, TypeError),
        ({"quality": "90"}, TypeError),
        ({"quality": 0}, ValueError),
        ({"quality": 101}, ValueError),
        ({"quality": True}, TypeError),
        ({"ratio": float("nan")}, ValueError),
        ({"quality": 90, "psnr": 40}, ValueError),
        ({"size": 1.5}, TypeError),
        ({"levels": -1}, ValueError),
        ({"levels": 2**70}, ValueError),
        ({"bits": 33}, ValueError),
        ({"bits": 9}, ValueError),
        ({"bits": 4}, ValueError),
        ({"coder": "jpeg"}, ValueError),
        ({"bare": "no"}, TypeError),
        ({"tile": 64}, TypeError),
        ({"tile": (1, 2, 3)}, ValueError),
        ({"tile": (0, 4)}, ValueError),
        ({"markers": "tlm"}, TypeError),
        ({"markers": ["tlx"]}, ValueError),
        ({"layers": 2}, ValueError),
        ({"ratio": []}, ValueError),
        ({"ratio": [40, "all"], "coder": "classic"}, TypeError),
        ({"layers": 3, "ratio": [40, 20], "coder": "classic"}, ValueError),
        ({"profile": "dci"}, ValueError),
        ({"subsampling": "420"}, TypeError),
        ({"metadata": {"comments": "one"}}, TypeError),
        ({"threads": 0}, ValueError),
        ({"metadata": b"x"}, TypeError),
        ({"metadata": {"iptc": b"x"}}, ValueError),
        ({"metadata": {"icc": 7}}, TypeError),
        ({"metadata": {"dpi": -1}}, ValueError),
        ({"device": "gpu"}, ValueError),
        ({"stream": 5}, ValueError),
    ],
    ids=str,
)
def test_a_wrong_option_is_named(options, kind):
    with pytest.raises(kind, match=next(iter(options))) as caught:
        libdwt.encode(noise((8, 8)), **options)
    assert not isinstance(caught.value, libdwt.Error)


@pytest.mark.parametrize(
    ("array", "kind", "word"),
    [
        (np.zeros((4, 4), "f8"), TypeError, "float64"),
        (np.zeros((4, 4), "i8"), TypeError, "int64"),
        ("picture.png", TypeError, "dtype"),
        (np.zeros(4, "u1"), ValueError, "shape"),
        (np.zeros((), "u1"), ValueError, "shape"),
        (np.zeros((2,) * 6, "u1"), ValueError, "shape"),
        (np.zeros((0, 4), "u1"), ValueError, "empty"),
        (np.ma.masked_equal(np.eye(4, dtype="u1"), 1), TypeError, "mask"),
    ],
)
def test_a_wrong_array_is_named(array, kind, word):
    with pytest.raises(kind, match=word):
        libdwt.encode(array)


def test_batches():
    stack = noise((3, 10, 12, 3))
    files = [libdwt.encode(picture) for picture in stack]
    assert libdwt.encode_batch(stack) == files
    assert libdwt.encode_batch(iter([stack[0], stack[1, :5]])) == [files[0], libdwt.encode(stack[1, :5])]
    assert libdwt.encode_batch([]) == []
    with pytest.raises(libdwt.BatchError) as caught:
        libdwt.encode_batch([stack[0], stack[1] >> 4], bits=4)
    assert list(caught.value.errors) == [0]
    assert caught.value.result == [None, libdwt.encode(stack[1] >> 4, bits=4)]
    with pytest.raises(ValueError, match="quality"):
        libdwt.encode_batch(stack, quality=200)


@pytest.mark.parametrize(
    ("name", "coder", "bare"),
    [("a.jph", "ht", False), ("a.JHC", "ht", True), ("ü b.JP2", "classic", False), ("a.j2k", "classic", True)],
)
def test_the_extension_sets_the_format(tmp_path, name, coder, bare):
    array = noise((8, 9))
    libdwt.imwrite(tmp_path / name, array)
    assert (tmp_path / name).read_bytes() == libdwt.encode(array, coder=coder, bare=bare)
    assert os.listdir(tmp_path) == [name]


def test_another_extension_needs_a_coder(tmp_path):
    with pytest.raises(ValueError, match="'.png'"):
        libdwt.imwrite(tmp_path / "a.png", noise((8, 9)))
    libdwt.imwrite(tmp_path / "a.png", noise((8, 9)), coder="ht")
    assert_same(libdwt.imread(tmp_path / "a.png"), noise((8, 9)))


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a.jph").write_bytes(b"old")
    script = """
        import resource, numpy, libdwt
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        try:
            libdwt.imwrite("a.jph", numpy.eye(99, dtype="u1"))
        except OSError as error:
            print(error.strerror, error.filename)
    """
    assert run_python(script, cwd=tmp_path) == "File too large a.jph"
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.jph": b"old"}


def test_replacing_keeps_the_link_and_the_mode(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link.jph").symlink_to("real")
    libdwt.imwrite(tmp_path / "link.jph", noise((8, 9)))
    assert (tmp_path / "real").read_bytes() == libdwt.encode(noise((8, 9)))
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


def test_a_pipe_passes_a_picture(tmp_path):
    os.mkfifo(tmp_path / "pipe.jph")
    threading.Thread(target=libdwt.imwrite, args=(tmp_path / "pipe.jph", noise((300, 400))), daemon=True).start()
    assert_same(libdwt.imread(tmp_path / "pipe.jph", region=np.s_[:9]), noise((300, 400))[:9])


def test_a_file_object_that_writes_little_at_a_time():
    class Slow(io.BytesIO):
        def write(self, data):
            return super().write(data[:50])

    file = Slow()
    libdwt.imwrite(file, noise((8, 9)))
    assert file.getvalue() == libdwt.encode(noise((8, 9)))


@pytest.mark.parametrize("bare", [False, True])
def test_transcoding_keeps_samples_and_container(bare):
    original = libdwt.encode(photo(40, 50), quality=70, bare=bare)
    classic = libdwt.transcode(original, coder="classic")
    again = libdwt.transcode(io.BytesIO(classic))
    for coded, coder in ((classic, "classic"), (again, "ht")):
        assert (libdwt.open(coded).coder, coded.startswith(b"\xff\x4f")) == (coder, bare)
        assert_same(libdwt.decode(coded), libdwt.decode(original))
