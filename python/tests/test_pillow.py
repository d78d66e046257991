import io

import imageio.v3 as imageio
import numpy as np
import pytest
from pictures import assert_same, largest_error, noise, photo, run_cli
from PIL import Image, ImageCms, ImageFile

import libdwt

pytestmark = pytest.mark.filterwarnings("ignore:plain JP2 cannot state CMYK")


@pytest.fixture(autouse=True)
def registered():
    libdwt.register("pillow")
    yield
    Image.DECODERS.pop("jpeg2k", None)


def load(coded, **attributes):
    image = Image.open(io.BytesIO(coded))
    for name, value in attributes.items():
        setattr(image, name, value)
    image.load()
    return image.mode, np.asarray(image)


@pytest.mark.parametrize(
    ("array", "options", "attributes"),
    [
        (noise((30, 40)), {}, {}),
        (noise((30, 40), bits=3), {"bits": 3}, {}),
        (noise((30, 40), "i1"), {}, {}),
        (noise((30, 40), "u2", 12), {"bits": 12}, {}),
        (noise((30, 40), "i2"), {"bare": True}, {}),
        (noise((30, 40), "u4", 19), {"bits": 20}, {}),
        (noise((30, 40, 2)), {"alpha": "straight"}, {}),
        (noise((30, 40, 3), "u2", 11), {"bits": 12}, {}),
        (noise((30, 40, 4)), {"alpha": "straight"}, {}),
        (noise((30, 40, 4)), {"colour": "cmyk"}, {}),
        (photo(32, 40), {}, {"reduce": 2}),
        (photo(64, 80), {"layers": 3}, {"reduce": 1, "layers": 1}),
    ],
)
def test_it_decodes_as_pillow_does(array, options, attributes):
    coded = libdwt.encode(array, coder="classic", **options)
    mode, ours = load(coded, **attributes)
    del Image.DECODERS["jpeg2k"]
    their_mode, theirs = load(coded, **attributes)
    assert (mode, ours.dtype) == (their_mode, theirs.dtype)
    assert largest_error(ours, theirs) <= ("layers" in attributes)


@pytest.mark.parametrize("colours", [4, 200])
def test_a_palette_is_kept(tmp_path, colours):
    image = Image.fromarray(photo(30, 40)).quantize(colours)
    image.save(tmp_path / "a.png")
    run_cli("encode", "a.png", "a.jp2", cwd=tmp_path)
    with Image.open(tmp_path / "a.jp2") as decoded:
        assert decoded.mode == "P"
        assert_same(np.asarray(decoded.convert("RGB")), np.asarray(image.convert("RGB")))
    assert_same(libdwt.imread(tmp_path / "a.jp2"), np.asarray(image.convert("RGB")))


def test_a_reduced_size_is_pillows():
    coded = libdwt.encode(photo(33, 41))
    assert_same(load(coded, reduce=2)[1], libdwt.decode(coded, reduce=2)[:8, :10])


def test_damage_is_an_os_error(monkeypatch):
    cut = libdwt.encode(photo(30, 40))[:-200]
    with pytest.raises(OSError) as caught:
        load(cut)
    assert isinstance(caught.value.__cause__, libdwt.TruncatedError)
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    with pytest.warns(libdwt.CodecWarning):
        assert largest_error(load(cut)[1], photo(30, 40)) < 30


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I;16"])
@pytest.mark.parametrize("name", ["a.jph", "a.JHC"])
def test_saving(tmp_path, mode, name):
    image = Image.fromarray(noise((30, 40), "u2") if mode == "I;16" else photo(30, 40)).convert(mode)
    image.save(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(b"\xff\x4f") == (name == "a.JHC")
    expected = image.convert({"P": "RGB", "1": "L"}.get(mode, mode))
    assert_same(libdwt.imread(tmp_path / name) * (255 if mode == "1" else 1), np.asarray(expected))


def test_saving_takes_options_and_metadata(tmp_path):
    image = Image.fromarray(photo(100, 100))
    image.info["icc_profile"] = profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image.save(tmp_path / "a.jph", size=3000, dpi=(300, 300), optimize=True)
    assert 2800 < (tmp_path / "a.jph").stat().st_size <= 3000
    assert libdwt.open(tmp_path / "a.jph").metadata == {"icc": profile, "dpi": (300, 300)}
    with pytest.raises(OSError, match="mode F"):
        image.convert("F").save(tmp_path / "b.jph")


def test_imageio_works_through_pillow(tmp_path):
    imageio.imwrite(tmp_path / "a.jph", photo(30, 40), plugin="pillow")
    assert libdwt.open(tmp_path / "a.jph").coder == "ht"
    assert_same(imageio.imread(tmp_path / "a.jph"), photo(30, 40))


def test_mode_i_comes_back_or_is_refused(tmp_path):
    values = np.arange(64, dtype="i4").reshape(8, 8) * 100
    Image.fromarray(values).save(tmp_path / "a.jph")
    np.testing.assert_array_equal(Image.open(tmp_path / "a.jph"), values)
    with pytest.raises(OSError, match="65535"):
        Image.fromarray(-values).save(tmp_path / "b.jph")
