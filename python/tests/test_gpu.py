import gc
import pickle

import numpy as np
import pytest
from gpu_libraries import LIBRARIES, Jax, StandIn, StandInArray
from pictures import assert_same, noise, photo, with_damaged_block

import libdwt

PICTURE = photo(40, 56)
CODED = libdwt.encode(PICTURE)
STALE = np.full_like(PICTURE, 77)


@pytest.fixture(scope="module", params=LIBRARIES)
def library(request):
    if libdwt.devices() == ["cpu"]:
        assert request.param != "stand-in"
        pytest.skip("there is no GPU")
    return LIBRARIES[request.param]()


@pytest.fixture
def gpu(library):
    with library.on_side_stream():
        yield library


@pytest.fixture
def mutable(gpu):
    if isinstance(gpu, Jax):
        pytest.skip("JAX's arrays are immutable")
    return gpu


@pytest.fixture
def stand_in(gpu):
    if not isinstance(gpu, StandIn):
        pytest.skip("this looks inside the stand-in")
    return gpu


@pytest.fixture(params=["default", "side"])
def stream(request, gpu):
    return gpu.stream if request.param == "side" else None


def fetch(gpu, result):
    assert isinstance(result, libdwt.DeviceArray)
    return gpu.download(gpu.from_dlpack(result))


@pytest.mark.parametrize(("array", "coder"), [(PICTURE, "ht"), (noise((33, 20), "i2", 12), "classic")])
def test_round_trip(gpu, stream, array, coder):
    # Twice, since the first call's allocations wait for the whole device and could hide a missing wait.
    for _ in range(2):
        coded = libdwt.encode(gpu.late(array), stream=stream, coder=coder)
        assert coded == libdwt.encode(array, coder=coder)
    assert_same(fetch(gpu, libdwt.decode(coded, device="cuda", stream=stream)), array)


def test_transcode(gpu):
    classic = libdwt.transcode(CODED, coder="classic", device="cuda")
    assert classic == libdwt.transcode(CODED, coder="classic")
    for device in "cpu", "cuda":
        with libdwt.open(classic, device=device) as file:
            assert libdwt.transcode(file, device="cuda:0") == libdwt.transcode(file) == libdwt.transcode(classic)
    with pytest.raises(libdwt.DeviceError):
        libdwt.transcode(classic, device="cuda:99")


def test_out_is_written_after_the_callers_work(mutable, stream):
    for _ in range(2):
        out = mutable.late(STALE)
        assert libdwt.decode(CODED, out=out, stream=stream) is out
        assert_same(mutable.download(out), PICTURE)


def test_a_strided_out(mutable):
    room = mutable.late(np.full((3, 50, 120), 9, "f4"))
    libdwt.decode(CODED, mode="rgb", channels_first=True, out=room[:, 5:45, 4:116:2])
    expected = np.full((3, 50, 120), 9, "f4")
    expected[:, 5:45, 4:116:2] = libdwt.decode(CODED, mode="rgb", channels_first=True)
    assert_same(mutable.download(room), expected)


def test_batches(gpu, stream):
    stack = noise((3, 20, 24, 3))
    files = libdwt.encode_batch(gpu.late(stack), stream=stream)
    assert files == libdwt.encode_batch(stack) == libdwt.encode_batch([gpu.late(stack[0]), *stack[1:]])
    crops = libdwt.decode_batch(files, regions=[np.s_[2:10, -9:]] * 3, device="cuda", stream=stream)
    assert_same(fetch(gpu, crops), stack[:, 2:10, -9:])
    assert_same(fetch(gpu, libdwt.submit(files, device="cuda:0", stream=stream).result()), stack)


def test_submitted_pixels_are_in_the_streams_order(mutable):
    for _ in range(2):
        out = mutable.late(np.stack([STALE] * 2))
        ticket = libdwt.submit([CODED] * 2, out=out, stream=mutable.stream)
        was_done = ticket.done()
        assert_same(mutable.download(out), np.stack([PICTURE] * 2))
        assert ticket.result() is out
        assert ticket.done()
    assert not was_done


@pytest.mark.parametrize("is_submitted", [False, True])
@pytest.mark.parametrize("options", [{}, {"mode": "rgb", "channels_first": True}])
def test_bad_items_are_zero(mutable, is_submitted, options):
    good = libdwt.decode(CODED, **options)
    out = mutable.late(np.ones((3, *good.shape), good.dtype))
    sources = [b"junk" * 9, CODED, with_damaged_block(CODED)]
    with pytest.raises(libdwt.BatchError) as caught:
        if is_submitted:
            libdwt.submit(sources, out=out, **options).result()
        else:
            libdwt.decode_batch(sources, out=out, **options)
    assert {index: type(error) for index, error in caught.value.errors.items()} == dict.fromkeys(
        [0, 2], libdwt.CorruptError
    )
    assert_same(mutable.download(out), np.stack([0 * good, good, 0 * good]))


def test_a_batch_error_with_a_device_array_pickles(gpu):
    with pytest.raises(libdwt.BatchError) as caught:
        libdwt.decode_batch([CODED, b"junk" * 9], device="cuda")
    assert_same(fetch(gpu, caught.value.result), np.stack([PICTURE, 0 * PICTURE]))
    assert list(pickle.loads(pickle.dumps(caught.value)).errors) == [1]


def test_a_result_outlives_its_device_array(gpu):
    taken = gpu.from_dlpack(libdwt.decode(CODED, device="cuda"))
    gc.collect()
    libdwt.trim()
    other = libdwt.decode(libdwt.encode(STALE), device="cuda")
    assert_same(gpu.download(taken), PICTURE)
    assert_same(fetch(gpu, other), STALE)


def test_device_arrays_are_inputs_and_outputs(gpu):
    result = libdwt.decode(CODED, device="cuda")
    assert (result.shape, result.dtype, result.device) == (PICTURE.shape, np.uint8, "cuda:0")
    assert libdwt.encode(result[::-2, 3:, ..., 1]) == libdwt.encode(PICTURE[::-2, 3:, 1])
    libdwt.decode(libdwt.encode(STALE[:8]), out=result[-8:])
    assert_same(fetch(gpu, result), np.concatenate([PICTURE[:-8], STALE[:8]]))
    with pytest.raises(TypeError, match="from_dlpack"):
        np.asarray(result)
    with pytest.raises(ValueError, match="on cuda:0"):
        libdwt.encode(result, device="cpu")


def test_the_gpu_serves_arrays_of_the_host(gpu):
    assert libdwt.encode(PICTURE, device="cuda") == CODED
    out = STALE.copy()
    assert_same(libdwt.submit([CODED], out=out[None], device="cuda").result()[0], PICTURE)


def test_a_file_that_lives_on_the_gpu(gpu):
    with libdwt.open(CODED, device="cuda") as file:
        crops = libdwt.decode_batch([file] * 2, regions=[np.s_[:8, :8], np.s_[9:17, 5:13]], device="cuda")
        assert_same(fetch(gpu, crops), np.stack([PICTURE[:8, :8], PICTURE[9:17, 5:13]]))
        assert_same(file[3:9], PICTURE[3:9])


@pytest.mark.parametrize(("wavelet", "dtype"), [("53", "i4"), ("97", "f4")])
def test_transforms(gpu, stream, wavelet, dtype):
    array = noise((2, 20, 28), bits=8).astype(dtype)
    expected = libdwt.forward(array, wavelet, 2)
    coefficients = libdwt.forward(gpu.late(array), wavelet, 2, stream=stream)
    assert_same(fetch(gpu, coefficients), expected)
    assert_same(fetch(gpu, libdwt.inverse(coefficients, wavelet, 2)), libdwt.inverse(expected, wavelet, 2))


def test_a_transform_in_place_is_final_on_return(mutable):
    array = noise((20, 28), "i4")
    for _ in range(2):
        on_gpu = mutable.late(array)
        libdwt.forward(on_gpu, out=on_gpu)
        assert_same(mutable.download(on_gpu), libdwt.forward(array))
    low = libdwt.bands(libdwt.forward(mutable.late(array), levels=1), 1)[0]
    assert_same(fetch(mutable, low), libdwt.forward(array, levels=1)[:10, :14])


def test_wrong_arrays_are_named(gpu):
    with pytest.raises(libdwt.UnsupportedError, match="CPU"):
        libdwt.encode(gpu.late(PICTURE.astype("f4")))
    with pytest.raises(TypeError, match="uint8"):
        libdwt.forward(gpu.late(PICTURE))
    with pytest.raises(TypeError, match="stream"):
        libdwt.decode(CODED, device="cuda", stream="side")


def test_a_read_only_array_is_refused(gpu):
    out = gpu.late(STALE)
    if isinstance(gpu, StandIn):
        out.memory.flags.writeable = False
    elif not isinstance(gpu, Jax):
        pytest.skip("it has no read-only arrays")
    with pytest.raises(ValueError, match="read-only"):
        libdwt.decode(CODED, out=out)
    assert_same(gpu.download(out), STALE)


def test_a_broadcast_array_is_refused(stand_in):
    row = stand_in.late(PICTURE[:1]).memory
    with pytest.raises(ValueError, match="broadcast"):
        libdwt.encode(StandInArray(stand_in, np.broadcast_to(row, PICTURE.shape)))


def test_older_protocols(stand_in):
    class BeforeVersions(StandInArray):
        def __dlpack__(self, *, stream):
            return super().__dlpack__(stream=stream)

    class OnlyInterface:
        def __init__(self, array):
            self.__cuda_array_interface__ = array.memory.__array_interface__ | {"stream": stand_in.stream}

    assert libdwt.encode(BeforeVersions(stand_in, stand_in.late(PICTURE).memory)) == CODED
    assert libdwt.encode(OnlyInterface(stand_in.late(PICTURE))) == CODED
    result = libdwt.decode(CODED, device="cuda")
    assert_same(stand_in.from_dlpack(result[1:, ::2], b"dltensor").memory, PICTURE[1:, ::2])


def test_the_cuda_array_interface(gpu):
    view = libdwt.decode(CODED, device="cuda")[2:, ::2]
    only = type("OnlyInterface", (), {"__cuda_array_interface__": view.__cuda_array_interface__})()
    assert libdwt.encode(only) == libdwt.encode(PICTURE[2:, ::2])
    if hasattr(gpu, "from_interface"):
        assert_same(gpu.download(gpu.from_interface(only)), PICTURE[2:, ::2])


def test_device_memory_is_freed(stand_in):
    libdwt.decode(CODED, device="cuda")
    gc.collect()
    before = stand_in.runtime.simt_live_allocations()
    result = libdwt.decode(CODED, device="cuda")
    taken, unused = stand_in.from_dlpack(result), result.__dlpack__()
    del result, unused
    assert stand_in.runtime.simt_live_allocations() == before + 1
    del taken
    gc.collect()
    assert stand_in.runtime.simt_live_allocations() == before
