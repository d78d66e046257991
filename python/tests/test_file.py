import gc
import io
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pictures import assert_same, noise

import libdwt

LARGE = noise((1200, 1100))


@pytest.fixture(scope="module")
def large_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("file") / "large.jph"
    libdwt.imwrite(path, LARGE)
    return path


@pytest.mark.parametrize("size", [200, 2 << 20])
@pytest.mark.parametrize(("head", "module"), [(b"II+\0", "tiff"), (b"II*".ljust(128, b"\0") + b"DICM", "dicom")])
def test_a_slide_or_a_dicom_file_is_sent_to_its_module(tmp_path, head, module, size):
    (tmp_path / "a").write_bytes(head.ljust(size, b"\0"))
    for call in libdwt.open, libdwt.imread:
        with pytest.raises(libdwt.CorruptError, match=f"libdwt.{module}"):
            call(tmp_path / "a")


def test_attributes():
    with libdwt.open(libdwt.encode(noise((50, 70, 3), "u2", 12), bits=12, levels=3, tile=(32, 64))) as file:
        assert (file.shape, file.ndim, file.dtype, len(file)) == ((50, 70, 3), 3, np.uint16, 50)
        assert (file.chunks, file.bits, file.levels, file.coder, file.metadata) == ((32, 64, 3), 12, 3, "ht", {})
        small = file.reduced(1).reduced(1)
        assert (small.shape, small.chunks, small.levels) == ((13, 18, 3), (8, 16, 3), 1)
        assert_same(np.asarray(small), libdwt.decode(file, reduce=2))
        with pytest.raises(ValueError, match="reduce"):
            small.reduced(2)
        with pytest.raises(ValueError, match="reduced"):
            libdwt.transcode(small)
    for closed in (file, small):
        with pytest.raises(ValueError, match="closed"):
            closed[0]


def random_index(random):
    def end():
        return None if random.random() < 0.3 else int(random.integers(-16, 16))

    return [
        lambda: slice(end(), end(), [None, 1, 2, 5, -1, -3][random.integers(6)]),
        lambda: slice(end(), end()),
        lambda: int(random.integers(-14, 14)),
        lambda: np.int8(random.integers(3)),
        lambda: None,
        lambda: ...,
        lambda: random.integers(-3, 3, 2).tolist(),
        lambda: random.integers(0, 12, (2, 1)).astype("u1"),
        lambda: random.random([(11,), (13,), (3,), (11, 13), (13, 3)][random.integers(5)]) < 0.3,
        lambda: bool(random.integers(2)),
        lambda: [],
    ][random.integers(11)]()


@pytest.mark.parametrize("shape", [(11, 13), (11, 13, 3)])
def test_it_indexes_as_numpy_does(shape):
    array = noise(shape)
    file = libdwt.open(libdwt.encode(array))
    random = np.random.default_rng(0)
    for _ in range(3000):
        key = tuple(random_index(random) for _ in range(random.integers(4)))
        try:
            expected = array[key]
        except IndexError:
            with pytest.raises(IndexError):
                file[key]
            continue
        try:
            actual = file[key]
        except IndexError:
            assert expected.size == 0, key  # NumPy does not check the bounds of indices that select nothing
            continue
        assert type(actual) is type(expected), key
        assert_same(actual, expected)
    with pytest.raises(IndexError):
        file[1.5]


def test_a_later_window_takes_few_reads(large_path):
    class Counting(io.BytesIO):
        reads = 0

        def read(self, size=-1):
            self.reads += 1
            return super().read(size)

    source = Counting(large_path.read_bytes())
    file = libdwt.open(source)
    assert file[0, 0] == LARGE[0, 0]
    source.reads = 0
    assert_same(file[700:956, 500:756], LARGE[700:956, 500:756])
    assert 0 < source.reads <= 16


def test_threads_share_a_file(large_path):
    stream = io.BytesIO(large_path.read_bytes())
    windows = [np.s_[y : y + 70, 1000 - y : 1100 - y] for y in range(0, 1000, 25)]
    readers = [libdwt.open(large_path).__getitem__, libdwt.open(stream).__getitem__]
    with ThreadPoolExecutor(4) as pool:
        for read in [*readers, lambda window: libdwt.decode(stream, region=window)]:
            for window, pixels in zip(windows, pool.map(read, windows), strict=True):
                assert_same(pixels, LARGE[window])


def test_it_pickles_as_its_path(large_path, monkeypatch):
    monkeypatch.chdir(large_path.parent)
    small = libdwt.open(large_path.name).reduced(2)
    monkeypatch.chdir("/")
    pickled = pickle.dumps(small)
    assert len(pickled) < 1000
    assert_same(pickle.loads(pickled)[...], small[...])
    assert_same(pickle.loads(pickle.dumps(libdwt.open(libdwt.encode(LARGE[:9]))))[...], LARGE[:9])


def test_no_descriptor_is_left(large_path):
    gc.collect()
    before = len(os.listdir("/proc/self/fd"))
    with libdwt.open(large_path) as file:
        assert len(os.listdir("/proc/self/fd")) == before + 1
        libdwt.decode_batch([large_path, file], regions=[np.s_[:5]] * 2)
    assert len(os.listdir("/proc/self/fd")) == before


def test_a_file_that_is_cut_while_open(large_path, tmp_path):
    (tmp_path / "a").write_bytes(large_path.read_bytes())
    file = libdwt.open(tmp_path / "a")
    os.truncate(tmp_path / "a", 500)
    with pytest.raises(OSError, match="when it was opened"):
        file[...]


def test_pages():
    pictures = noise((2, 8, 9))
    joined = b"".join(libdwt.encode_batch(pictures, bare=True))
    assert_same(libdwt.open(joined, page=1)[...], pictures[1])
    with pytest.warns(libdwt.CodecWarning):
        assert_same(libdwt.decode(joined), pictures[0])
    with pytest.raises(ValueError, match="page 2"):
        libdwt.open(joined, page=2)
