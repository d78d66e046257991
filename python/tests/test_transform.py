import numpy as np
import pytest
import pywt
from pictures import assert_same, noise

import libdwt


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (33, 20), (3, 17, 1), (2, 3, 16, 21)])
def test_round_trips(shape):
    array = noise(shape, "i4", bits=32)
    assert_same(libdwt.inverse(libdwt.forward(array)), array)
    floats = np.random.default_rng(0).random(shape)
    back = libdwt.inverse(libdwt.forward(floats, "97", 3), "97", 3)
    assert back.dtype == np.float32
    np.testing.assert_allclose(back, floats, atol=1e-5)


@pytest.mark.parametrize(("wavelet", "theirs", "start", "slack"), [("97", "bior4.4", 2, 1e-2), ("53", "bior2.2", 1, 2)])
def test_bands_are_those_of_pywavelets(wavelet, theirs, start, slack):
    array = noise((2, 41, 30))
    low, details = libdwt.bands(libdwt.forward(array, wavelet, levels=1), levels=1)
    their_low, their_details = pywt.dwt2(array.astype(float), theirs, "reflect")
    for band, their_band, gain in zip((low, *details), (their_low, *their_details), (0.5, -1, -1, 2), strict=True):
        rows, columns = band.shape[-2:]
        np.testing.assert_allclose(band, gain * their_band[:, start:, start:][:, :rows, :columns], atol=slack)


def test_bands_are_views_that_cover_the_array_once():
    counts = np.zeros((37, 50), "i4")
    low, *details = libdwt.bands(counts, levels=3)
    assert (low.shape, [band.shape for band in details[-1]]) == ((5, 7), [(18, 25), (19, 25), (18, 25)])
    for band in (low, *sum(details, ())):
        band += 1
    assert (counts == 1).all()


def test_any_layout_and_in_place():
    array = noise((2, 20, 30), "i2")
    expected = libdwt.forward(array)
    assert_same(libdwt.forward(array.astype(">i8")[:, ::-1].copy()[:, ::-1]), expected)
    room = np.zeros((2, 25, 40), "i4")
    window = room[:, 2:22, 5:35]
    window[...] = array
    assert libdwt.forward(window, out=window) is window
    assert_same(window, expected)


@pytest.mark.parametrize(
    ("array", "options", "kind", "word"),
    [
        (np.ones((4, 4)), {}, TypeError, "float64"),
        (np.ones((4, 4), complex), {"wavelet": "97"}, TypeError, "complex"),
        (np.full((4, 4), 2**31), {}, ValueError, "int32"),
        (np.ones(4, int), {}, ValueError, "shape"),
        (np.ones((0, 4), int), {}, ValueError, "shape"),
        (np.ones((4, 4), int), {"wavelet": "haar"}, ValueError, "wavelet"),
        (np.ones((4, 4), int), {"levels": 33}, ValueError, "levels"),
        (np.ones((4, 4), int), {"out": np.ones((4, 3), "i4")}, ValueError, "shape"),
        (np.ones((4, 4), int), {"out": np.ones((4, 4), "f4")}, TypeError, "dtype"),
        (np.ones((4, 4), int), {"out": np.ones((4, 4), "i4").T}, ValueError, "contiguous"),
        (np.ones((4, 4), int), {"out": np.ones((4, 4), "i4")[::-1]}, ValueError, "contiguous"),
    ],
)
def test_a_wrong_call_is_named(array, options, kind, word):
    with pytest.raises(kind, match=word):
        libdwt.forward(array, **options)
