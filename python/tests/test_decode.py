import contextlib
import gzip
import io
import mmap
import pickle
import struct
import warnings

import numpy as np
import pytest
from pictures import assert_same, noise, photo, with_damaged_block

import libdwt

PICTURE = photo(45, 70)
CODED = libdwt.encode(PICTURE)


def test_every_kind_of_source(tmp_path):
    path = tmp_path / "wrong extension.PNG"
    path.write_bytes(CODED)
    (tmp_path / "a.gz").write_bytes(gzip.compress(CODED))
    with open(path, "rb") as file, gzip.open(tmp_path / "a.gz") as packed:
        file.seek(7)
        buffers = [CODED, bytearray(CODED), memoryview(CODED), np.frombuffer(CODED, "u1").repeat(2)[::2]]
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        for source in [*buffers, mapped, path, str(path), file, packed, io.BytesIO(CODED), libdwt.open(path)]:
            assert_same(libdwt.imread(source), PICTURE)


def test_wrong_sources(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        libdwt.imread(tmp_path / "absent.jp2")
    with pytest.raises(IsADirectoryError):
        libdwt.imread(tmp_path)
    with pytest.raises(TypeError, match="int"):
        libdwt.imread(3)
    with pytest.raises(TypeError, match="text mode"):
        libdwt.imread(io.StringIO("x"))


def with_offset(coded, offset):
    """A bare codestream of one tile, moved on the grid. Its samples change, but stay those of some picture."""
    width, height = struct.unpack_from(">II", coded, 8)
    sizes = (width + offset, height + offset, offset, offset, width + offset, height + offset)
    return coded[:8] + struct.pack(">6I", *sizes) + coded[32:]


@pytest.mark.parametrize("offset", [0, 3])
@pytest.mark.parametrize("reduce", [0, 1, 3])
def test_a_region_indexes_the_reduced_picture(reduce, offset):
    coded = with_offset(libdwt.encode(PICTURE[:, :50], coder="classic", bare=True, levels=3), offset)
    whole = libdwt.decode(coded, reduce=reduce)
    random = np.random.default_rng(reduce)
    side = whole.shape[1] + 3
    for _ in range(200):
        ends = [None if random.random() < 0.2 else random.integers(-side, side) for _ in range(4)]
        region = np.s_[ends[0] : ends[1], ends[2] : ends[3]]
        if whole[region].size:
            assert_same(libdwt.decode(coded, reduce=reduce, region=region), whole[region])
        else:
            with pytest.raises(ValueError, match="region"):
                libdwt.decode(coded, reduce=reduce, region=region)


def test_channels_and_modes():
    assert_same(libdwt.decode(CODED, channels=[2, 0]), PICTURE[..., [2, 0]])
    assert_same(libdwt.decode(CODED, channels=[1]), PICTURE[..., 1])
    assert_same(libdwt.decode(CODED, channels_first=True), PICTURE.transpose(2, 0, 1))
    assert_same(libdwt.decode(CODED, dtype="i4"), PICTURE.astype("i4"))
    assert_same(libdwt.decode(CODED, mode="rgb", dtype="u2"), PICTURE.astype("u2") * 257)
    floats = libdwt.decode(libdwt.encode(PICTURE[..., 0]), mode="rgb")
    assert floats.dtype == np.float32
    np.testing.assert_allclose(floats, PICTURE[..., [0, 0, 0]] / 255, atol=1e-6)
    np.testing.assert_allclose(libdwt.decode(CODED, mode="grey"), PICTURE @ [0.299, 0.587, 0.114] / 255, atol=0.004)
    ycc = libdwt.encode(np.full((4, 4, 3), (90, 128, 128), "u1"), colour="ycc")
    assert libdwt.decode(ycc)[0, 0].tolist() == [90, 90, 90]
    assert libdwt.decode(ycc, mode="coded")[0, 0].tolist() == [90, 128, 128]


def test_fewer_layers_are_coarser():
    coded = libdwt.encode(PICTURE, coder="classic", layers=4)
    errors = [np.abs(libdwt.decode(coded, layers=layers) - PICTURE.astype(int)).sum() for layers in (1, 3, 4)]
    assert errors[0] > errors[1] > errors[2] == 0


def test_out_of_any_strides():
    room = np.full((4, 140, 50), 7, "i2")
    out = room[2::-1, ::-2, 5:].transpose(2, 1, 0)
    assert libdwt.decode(CODED, out=out) is out
    assert_same(out, PICTURE.astype("i2"))
    out[...] = 7
    assert (room == 7).all()


@pytest.mark.parametrize(
    ("options", "kind", "word"),
    [
        ({"out": np.broadcast_to(PICTURE, PICTURE.shape)}, ValueError, "read-only"),
        ({"out": np.lib.stride_tricks.as_strided(PICTURE.copy(), strides=(210, 3, 0))}, ValueError, "broadcast"),
        ({"out": PICTURE.astype(">u2")}, TypeError, ">u2"),
        ({"out": PICTURE.astype("f8")}, TypeError, "float64"),
        ({"out": PICTURE.astype("i1")}, ValueError, "hold"),
        ({"out": PICTURE[1:].copy()}, ValueError, "70x44"),
        ({"out": PICTURE.ravel().copy()}, ValueError, "shape"),
        ({"out": PICTURE.tolist()}, TypeError, "out"),
        ({"out": PICTURE.copy(), "dtype": "u2"}, TypeError, "dtype"),
        ({"dtype": "f4"}, ValueError, "grey or RGB"),
        ({"dtype": "pixels"}, TypeError, "dtype"),
        ({"mode": "RGB"}, ValueError, "mode"),
        ({"reduce": 6}, ValueError, "reduce"),
        ({"reduce": 1.0}, TypeError, "reduce"),
        ({"region": (0, 0, 8, 8)}, TypeError, "region"),
        ({"region": np.s_[::2, :]}, ValueError, "step"),
        ({"channels": [3]}, ValueError, "component 3"),
        ({"channels": []}, ValueError, "channels"),
        ({"max_pixels": 100}, libdwt.LimitError, "max_pixels"),
        ({"quality": 5}, TypeError, "quality"),
        ({"device": "cuda:99"}, libdwt.DeviceError, "."),
    ],
)
def test_a_wrong_call_is_named(options, kind, word):
    with pytest.raises(kind, match=word):
        libdwt.decode(CODED, **options)


def test_damage():
    for data in (b"", b"\x89PNG\r\n\x1a\n" + bytes(40), with_damaged_block(CODED)):
        with pytest.raises(libdwt.CorruptError):
            libdwt.decode(data)
    with pytest.raises(libdwt.TruncatedError):
        libdwt.decode(CODED[:-500])
    with pytest.warns(libdwt.CodecWarning):
        rest = libdwt.decode(CODED[:-500], partial=True)
    assert_same(rest.shape, PICTURE.shape)
    assert np.abs(rest - PICTURE.astype(int)).mean() < 3


@pytest.mark.parametrize("coder", ["ht", "classic"])
def test_random_damage_gives_pixels_or_our_error(coder):
    coded = libdwt.encode(PICTURE, coder=coder, tile=(32, 32), metadata={"dpi": 72})
    random = np.random.default_rng(1)
    refused = 0
    for _ in range(400):
        data = np.frombuffer(coded, "u1").copy()
        data[random.integers(0, random.choice([250, len(data)]), 2)] = random.integers(0, 256, 2)
        with warnings.catch_warnings(action="ignore"):
            try:
                libdwt.decode(data, max_pixels=1 << 20)
            except libdwt.Error:
                refused += 1
            with contextlib.suppress(libdwt.Error), libdwt.open(io.BytesIO(data), max_pixels=1 << 20) as file:
                assert file[5:40, 9:].shape[2:] == file.shape[2:]
    assert 50 < refused < 400


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("good_bytes", [0, 200_000])
def test_a_file_objects_exception_passes_through(good_bytes, partial):
    class Failing(io.BytesIO):
        def read(self, size=-1):
            if self.tell() < 250_000 and self.tell() + size > good_bytes:
                raise ConnectionResetError("the share has gone")
            return super().read(size)

    with pytest.raises(ConnectionResetError, match="share"):
        libdwt.decode(Failing(libdwt.encode(noise((700, 700)))), partial=partial)


def test_errors_pickle():
    with pytest.raises(libdwt.BatchError) as caught:
        libdwt.decode_batch([CODED, CODED[:-500]])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), type(copy.errors[1])) == (str(caught.value), libdwt.TruncatedError)
    assert_same(copy.result[0], PICTURE)


def submitted(*arguments, **options):
    ticket = libdwt.submit(*arguments, **options)
    try:
        return ticket.result()
    finally:
        assert ticket.done()


@pytest.mark.parametrize("decode_batch", [libdwt.decode_batch, submitted])
class TestBatch:
    def test_regions_of_mixed_sources(self, decode_batch, tmp_path):
        (tmp_path / "a").write_bytes(CODED)
        file = libdwt.open(CODED)
        sources = [CODED, CODED, tmp_path / "a", file, file.reduced(1), libdwt.encode(PICTURE[:20, :30])]
        regions = [np.s_[:8, :9], np.s_[-8:, -9:], np.s_[5:13, 1:10], *[np.s_[-8:, -9:]] * 3]
        expected = [libdwt.decode(source)[region] for source, region in zip(sources, regions, strict=True)]
        assert_same(decode_batch(sources, regions=regions), np.stack(expected))

    def test_the_dtype_holds_every_picture(self, decode_batch):
        pictures = [noise((5, 6), "u1"), noise((5, 6), "i1"), noise((5, 6), "u4")]
        files = [*libdwt.encode_batch(pictures[:2]), libdwt.encode(pictures[2], bits=24)]
        assert_same(decode_batch(files[:2]), np.stack(pictures[:2]))
        assert_same(decode_batch(files), np.stack(pictures).astype("i4"))

    def test_a_grey_picture_fills_an_rgb_batch(self, decode_batch):
        out = np.empty((2, 3, 45, 70), "u1")
        assert decode_batch([CODED, libdwt.encode(PICTURE[..., 1])], mode="rgb", channels_first=True, out=out) is out
        assert_same(out, np.stack([PICTURE, PICTURE[..., [1, 1, 1]]]).transpose(0, 3, 1, 2))

    def test_bad_items_are_zero_and_the_rest_right(self, decode_batch, tmp_path):
        sources = [
            b"junk" * 9,
            CODED,
            tmp_path / "absent",
            with_damaged_block(CODED),
            libdwt.encode(PICTURE[1:]),
            CODED,
        ]
        for options in ({}, {"out": np.ones((6, 45, 70, 3), "u1")}, {"regions": [np.s_[:]] * 6}):
            with pytest.raises(libdwt.BatchError, match="4 of the batch") as caught:
                decode_batch(sources, **options)
            kinds = {index: type(error) for index, error in caught.value.errors.items()}
            assert kinds == {0: libdwt.CorruptError, 2: FileNotFoundError, 3: libdwt.CorruptError, 4: ValueError}
            assert_same(caught.value.result, np.stack([PICTURE * (index in (1, 5)) for index in range(6)]))

    def test_no_good_item(self, decode_batch):
        assert len(decode_batch([])) == 0
        with pytest.raises(libdwt.BatchError) as caught:
            decode_batch([b"junk" * 9] * 2)
        assert list(caught.value.errors) == [0, 1]

    def test_a_wrong_call_leaves_out_alone(self, decode_batch):
        out = np.ones((2, 45, 71, 3), "u1")
        with pytest.raises(ValueError, match="71x45"):
            decode_batch([CODED] * 2, out=out)
        with pytest.raises(ValueError, match="3 sources"):
            decode_batch([CODED] * 3, out=out)
        with pytest.raises(ValueError, match="1 regions"):
            decode_batch([CODED] * 2, regions=[np.s_[:]], out=out)
        with pytest.raises(TypeError, match="list"):
            decode_batch(CODED, out=out)
        assert out.all()
