import importlib.util
import json

import imagecodecs
import imagecodecs.numcodecs
import numcodecs
import numpy as np
import pytest
import zarr
from pictures import assert_same, largest_error, noise, photo, psnr, run_python

import libdwt.numcodecs
import libdwt.zarr

NAMES = ["Htj2k", "Jpeg2k"]
DIRECTIONS = [("libdwt", "imagecodecs"), ("imagecodecs", "libdwt"), ("libdwt", "libdwt")]
STORES = [
    (noise((70, 90), "i2"), (32, 48), False),
    (noise((2, 40, 50, 3)), (1, 32, 32, 3), False),
    (noise((40, 50, 2), "u2"), (32, 32, 2), False),
    (noise((3, 40, 50)), (3, 32, 32), False),
    (noise((3, 40, 50)), (3, 32, 32), True),
    (noise((16, 16, 16), "u2"), (8, 8, 8), True),
    (noise((2, 40, 50)), (1, 32, 32), True),
]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("writer", "reader"), DIRECTIONS)
@pytest.mark.parametrize(("array", "chunks", "planar"), STORES)
class TestStoresPassBothWays:
    def test_format_2(self, tmp_path, monkeypatch, name, writer, reader, array, chunks, planar):
        codec = getattr(importlib.import_module(f"{writer}.numcodecs"), name)(planar=planar)
        registry = numcodecs.registry.codec_registry
        monkeypatch.setitem(registry, codec.codec_id, type(codec))
        zarr.create_array(tmp_path, data=array, chunks=chunks, compressors=codec, zarr_format=2)
        monkeypatch.setitem(registry, codec.codec_id, getattr(importlib.import_module(f"{reader}.numcodecs"), name))
        store = zarr.open_array(tmp_path)
        assert type(store.compressors[0]).__module__ == f"{reader}.numcodecs"
        assert_same(store[...], array)

    def test_format_3(self, tmp_path, name, writer, reader, array, chunks, planar):
        key = f"imagecodecs_{name.lower()}"
        if "imagecodecs" in (writer, reader):
            reason = "imagecodecs has serializers only from Python 3.12 on"
            zarr.registry.register_codec(key, getattr(pytest.importorskip("imagecodecs.zarr", reason=reason), name))
        with zarr.config.set({f"codecs.{key}": f"{writer}.zarr.{name}"}):
            codec = getattr(importlib.import_module(f"{writer}.zarr"), name)(planar=planar)
            zarr.create_array(tmp_path, data=array, chunks=chunks, serializer=codec, compressors=None)
        with zarr.config.set({f"codecs.{key}": f"{reader}.zarr.{name}"}):
            store = zarr.open_array(tmp_path)
            assert type(store.serializer).__module__ == f"{reader}.zarr"
            assert_same(store[...], array)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("planar", [False, True])
def test_their_decoder_reads_a_serializers_chunk(ours, tmp_path, name, planar):
    array = noise((3, 20, 30))
    zarr.create_array(tmp_path, data=array, serializer=getattr(libdwt.zarr, name)(planar=planar), compressors=None)
    (recorded,) = json.loads((tmp_path / "zarr.json").read_text())["codecs"]
    theirs = getattr(imagecodecs.numcodecs, name)(**recorded["configuration"])
    assert_same(theirs.decode((tmp_path / "c/0/0/0").read_bytes()), array)


@pytest.fixture
def ours():
    with zarr.config.set({f"codecs.imagecodecs_{name.lower()}": f"libdwt.zarr.{name}" for name in NAMES}):
        yield


@pytest.mark.parametrize("name", NAMES)
def test_a_store_opens_without_an_import(ours, tmp_path, name):
    array = np.eye(40, dtype="u1")
    zarr.create_array(tmp_path / "3", data=array, serializer=getattr(libdwt.zarr, name)(), compressors=None)
    zarr.create_array(tmp_path / "2", data=array, compressors=getattr(libdwt.numcodecs, name)(), zarr_format=2)
    assert run_python("import zarr; print(*(zarr.open(f)[...].trace() for f in '23'))", cwd=tmp_path) == "40 40"
    recorded = json.loads((tmp_path / "3/zarr.json").read_text())["codecs"]
    assert recorded == [{"name": f"imagecodecs_{name.lower()}", "configuration": {"planar": False}}]


@pytest.mark.parametrize("name", NAMES)
def test_all_their_keys_are_taken_and_no_others_written(name):
    theirs = getattr(imagecodecs.numcodecs, name)(level=1, tile=(64, 32), planar=True).get_config()
    codec = getattr(libdwt.numcodecs, name).from_config(
        {k: v for k, v in json.loads(json.dumps(theirs)).items() if k != "id"}
    )
    assert codec.get_config().items() <= theirs.items()
    assert {"level", "tile", "planar"} <= codec.get_config().keys()


@pytest.mark.parametrize(("name", "level"), [("Htj2k", 0.02), ("Jpeg2k", 38)])
def test_a_level_means_the_same(name, level):
    array = photo(128, 128, 1)
    mine, theirs = (getattr(module, name)(level=level) for module in (libdwt.numcodecs, imagecodecs.numcodecs))
    assert abs(psnr(theirs.decode(mine.encode(array)), array) - psnr(mine.decode(theirs.encode(array)), array)) < 1
    assert largest_error(mine.decode(theirs.encode(array)), theirs.decode(theirs.encode(array))) <= 1


@pytest.mark.parametrize("shape", [(20, 30), (20, 30, 2), (20, 30, 3), (20, 30, 5), (3, 20, 30)])
@pytest.mark.parametrize("name", NAMES)
def test_without_planar(ours, tmp_path, name, shape):
    array, key = noise(shape), f"imagecodecs_{name.lower()}"
    theirs, mine = getattr(imagecodecs.numcodecs, name)(), getattr(libdwt.numcodecs, name).from_config({})
    assert_same(mine.decode(theirs.encode(array)), theirs.decode(theirs.encode(array)))
    # A serializer knows the chunk's shape, and so gives the array that was written.
    store = zarr.create_array(
        tmp_path, shape=shape, chunks=shape, dtype="u1", serializer={"name": key}, compressors=None
    )
    chunk = tmp_path.joinpath("c", *"0" * len(shape))
    chunk.parent.mkdir(parents=True)
    chunk.write_bytes(theirs.encode(array))
    assert_same(store[...], array)


def test_a_chunk_that_would_come_back_scrambled_is_refused():
    with pytest.raises(ValueError, match="planar"):
        libdwt.numcodecs.Htj2k.from_config({}).encode(noise((20, 30, 2)))


@pytest.mark.parametrize("dtype", [">u2", "i4", "?"])
def test_other_dtypes_in_shards(ours, tmp_path, dtype):
    array = noise((64, 48), bits=2).astype(dtype)
    sharded = zarr.create_array(
        tmp_path / "3", data=array, chunks=(16, 16), shards=(32, 48), serializer=libdwt.zarr.Htj2k(), compressors=None
    )
    assert (sharded[...] == array).all()


def test_fortran_order(tmp_path):
    array = noise((20, 30))
    options = {"shape": array.shape, "dtype": "u1", "order": "F", "zarr_format": 2}
    store = zarr.create_array(tmp_path, compressors=libdwt.numcodecs.Htj2k(), **options)
    store[...] = array
    assert_same(store[...], array)


@pytest.mark.parametrize("dtype", ["i4", "u4"])
def test_deep_chunks_pass_both_ways(dtype):
    array = noise((20, 30), dtype, 32)
    ours, theirs = libdwt.numcodecs.Htj2k(), imagecodecs.numcodecs.Htj2k(reversible=True)
    assert_same(np.asarray(theirs.decode(ours.encode(array))), array)
    assert_same(np.asarray(ours.decode(theirs.encode(array))), array)


def test_a_store_of_floats(ours, tmp_path):
    array = noise((20, 30), "i2").astype("f4") / 7
    zarr.create_array(tmp_path, data=array, serializer=libdwt.zarr.Htj2k(), compressors=None)
    assert_same(zarr.open_array(tmp_path)[...], array)
    chunk = imagecodecs.htj2k_decode((tmp_path / "c/0/0").read_bytes())
    assert_same(chunk.view("f4"), array)  # older versions give the bit patterns


def test_floats_are_refused_at_once_by_the_classic_codec(ours, tmp_path):
    with pytest.raises(TypeError, match="float32"):
        zarr.create_array(tmp_path, shape=(8, 8), dtype="f4", serializer=libdwt.zarr.Jpeg2k())
