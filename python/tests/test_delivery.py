"""Deep samples, targets for each layer, profiles and the other options that deliveries need."""

import struct

import numpy as np
import pytest
from pictures import assert_same, noise, photo, psnr

import libdwt


def siz(codestream):
    """Rsiz, the offsets of the picture and its tiles, and each component's depth and steps."""
    rsiz, _, _, x, y, _, _, tile_x, tile_y, count = struct.unpack_from(">H8IH", codestream, 6)
    return rsiz, (y, x), (tile_y, tile_x), list(struct.iter_unpack("3B", codestream[42 : 42 + 3 * count]))


@pytest.mark.parametrize("dtype", ["f2", "f4", "u4", "i4"])
@pytest.mark.parametrize("shape", [(33, 47), (20, 31, 3)])
def test_every_bit_pattern_comes_back(dtype, shape):
    size = np.dtype(dtype).itemsize
    patterns = noise(shape, f"u{size}", 8 * size)
    for array in (patterns.view(dtype), patterns.byteswap().view(f">{dtype}")):
        back = libdwt.decode(libdwt.encode(array))
        assert back.dtype == dtype
        assert_same(back.view(patterns.dtype), patterns)


def test_what_deep_samples_cannot_do_is_named():
    with pytest.raises(ValueError, match="24 bits"):
        libdwt.encode(np.full((4, 4), 1 << 24, "u4"), coder="classic")
    with pytest.raises(ValueError, match="NaN"):
        libdwt.encode(np.full((4, 4), np.nan, "f4"), step=0.01)
    with pytest.raises(ValueError, match="float"):
        libdwt.decode(libdwt.encode(np.ones((4, 4), "f4")), dtype="i4")
    with pytest.raises(ValueError, match="grey or RGB"):
        libdwt.decode(libdwt.encode(noise((4, 4))), dtype="f4")


def test_a_batch_never_narrows_a_picture():
    files = [libdwt.encode(np.full((4, 4), -1, "i1")), libdwt.encode(np.full((4, 4), 2**32 - 1, "u4"))]
    with pytest.raises(libdwt.BatchError) as caught:
        libdwt.decode_batch(files)
    assert list(caught.value.errors) == [1]


def test_a_target_for_each_layer():
    picture = photo(200, 300)
    file = libdwt.encode(picture, coder="classic", psnr=[25, 32, "lossless"])
    assert libdwt.open(file).layers == 3
    for layers, least in (1, 25), (2, 32):
        assert least <= psnr(libdwt.decode(file, layers=layers), picture) < least + 2
    assert_same(libdwt.decode(file), picture)
    assert 5800 < len(libdwt.encode(picture, coder="classic", size=(2000, 6000))) <= 6000
    with pytest.raises(ValueError, match="only list"):
        libdwt.encode(picture, coder="classic", bpp=[1, 2], psnr=[30, 40])


def test_weighting_and_wavelet():
    picture = photo(100, 120)
    default = libdwt.encode(picture, quality=80)
    assert libdwt.encode(picture, quality=80, weighting="visual") == default
    assert libdwt.encode(picture, quality=80, weighting="flat") != default
    for wavelet, number in ("97", 0), ("53", 1):
        codestream = libdwt.encode(picture, coder="classic", bare=True, ratio=20, wavelet=wavelet)
        assert codestream[codestream.index(b"\xff\x52") + 13] == number


def test_offsets_and_guard_bits():
    picture = noise((40, 50))
    codestream = libdwt.encode(picture, bare=True, offset=(7, 9), tile=(32, 32), tile_offset=(2, 3), guard_bits=4)
    assert siz(codestream)[1:3] == ((7, 9), (2, 3))
    assert codestream[codestream.index(b"\xff\x5c") + 4] >> 5 == 4
    assert_same(libdwt.decode(codestream), picture)


def test_a_profile_sets_options_and_keeps_its_rules():
    frame = photo(108, 204).astype("u2") << 4
    assert siz(libdwt.encode(frame, bits=12, fps=25, profile="cinema-2k"))[0] == 3
    assert libdwt.open(libdwt.encode(frame, profile="imf", coder="classic")).coder == "classic"
    with pytest.raises(ValueError, match="levels"):
        libdwt.encode(frame, levels=7, bits=12, profile="cinema-2k")
    with pytest.raises(libdwt.UnsupportedError, match="component"):
        libdwt.encode(photo(64, 64), profile="ndnp")


@pytest.mark.parametrize(("subsampling", "dy"), [("422", 1), ("420", 2)])
def test_subsampled_planes(subsampling, dy):
    chroma = (-(-21 // dy), 16)
    planes = [noise((21, 31)), noise(chroma, seed=1)[::-1], noise(chroma, seed=2)]
    codestream = libdwt.encode(planes, subsampling=subsampling, bare=True)
    assert siz(codestream)[3] == [(7, 1, 1), (7, 2, dy), (7, 2, dy)]
    spread = [planes[0], *(plane.repeat(dy, 0).repeat(2, 1)[:21, :31] for plane in planes[1:])]
    assert_same(libdwt.decode(codestream, mode="coded"), np.dstack(spread))
    assert libdwt.encode_batch([planes, planes], subsampling=subsampling, bare=True) == [codestream] * 2
    with pytest.raises(ValueError, match="16"):
        libdwt.encode([planes[0]] * 3, subsampling=subsampling)


def test_comments_and_xml():
    given = {"comments": ["007", "Zürich", b"\0\xff"], "xml": ["<a>ü</a>", b"<b/>"]}
    found = libdwt.open(libdwt.encode(noise((8, 8)), metadata=given)).metadata
    assert found == {"comments": ["007", "Zürich".encode(), b"\0\xff"], "xml": ["<a>ü</a>".encode(), b"<b/>"]}
