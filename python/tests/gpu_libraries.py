"""PyTorch, CuPy, JAX and the stand-in for CUDA, behind the few operations that the GPU tests need.

Each works on a side stream that does not wait for the default one. `late` gives an array whose samples arrive only
after a delay on that stream, so that a missing wait gives wrong pixels.
"""

import contextlib
import ctypes
import os

import numpy as np
import pytest

DELAY_CYCLES = 100_000_000  # about 50 ms


class Torch:
    def __init__(self):
        self.torch = pytest.importorskip("torch")
        self.stream = self.torch.cuda.Stream()
        self.from_dlpack = self.torch.from_dlpack
        self.from_interface = lambda array: self.torch.as_tensor(array, device="cuda")

    def on_side_stream(self):
        return self.torch.cuda.stream(self.stream)

    def late(self, array):
        ready = self.torch.from_numpy(array).cuda()
        target = self.torch.from_numpy(np.zeros_like(array)).cuda()
        self.torch.cuda.synchronize()
        self.torch.cuda._sleep(DELAY_CYCLES)
        return target.copy_(ready)

    def download(self, array):
        return array.cpu().numpy()


class Cupy:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.stream = self.cupy.cuda.Stream(non_blocking=True)
        self.from_dlpack = self.cupy.from_dlpack
        self.from_interface = self.cupy.asarray
        code = 'extern "C" __global__ void spin(long long n) { for (n += clock64(); clock64() < n;); }'
        self.spin = self.cupy.RawKernel(code, "spin")

    def on_side_stream(self):
        return self.stream

    def late(self, array):
        ready, target = self.cupy.asarray(array), self.cupy.asarray(np.zeros_like(array))
        self.cupy.cuda.Device().synchronize()
        self.spin((1,), (1,), (np.int64(DELAY_CYCLES),))
        target.data.copy_from_device_async(ready.data, ready.nbytes, self.stream)
        return target

    def download(self, array):
        return array.get()


class Jax:
    """JAX computes on side streams of its own, and shows the caller none."""

    def __init__(self):
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        jax = self.jax = pytest.importorskip("jax")
        if jax.default_backend() != "gpu":
            pytest.skip("this JAX has no CUDA")
        self.stream = pytest.importorskip("cupy").cuda.Stream(non_blocking=True)
        self.from_dlpack = jax.numpy.from_dlpack
        self.busy = jax.jit(lambda x: jax.lax.fori_loop(0, 100, lambda _, y: jax.numpy.sin(y), x)[0] < 2)

    def on_side_stream(self):
        return contextlib.nullcontext()

    def late(self, array):
        ready = self.jax.numpy.asarray(array)
        return self.jax.numpy.where(self.busy(self.jax.numpy.ones(1 << 26)), ready, 0 * ready)

    def download(self, array):
        return np.asarray(array)


class StandInArray:
    """NumPy makes its capsules, since the stand-in's device memory is the host's."""

    def __init__(self, library, memory):
        self.library, self.memory, self.shape = library, memory, memory.shape

    def __getitem__(self, key):
        return StandInArray(self.library, self.memory[key])

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream, max_version=None):
        assert stream > 0
        event = ctypes.c_void_p()
        self.library.call("cudaEventCreateWithFlags", ctypes.byref(event), 0)
        self.library.call("cudaEventRecord", event, self.library.stream)
        self.library.call("cudaStreamWaitEvent", 0 if stream == 1 else stream, event, 0)
        return self.memory.__dlpack__(max_version=max_version)


class StandIn:
    """Its streams run only when something waits for them, so all work is late."""

    def __init__(self):
        self.runtime = ctypes.CDLL(os.environ["DWT_TEST_STAND_IN"])
        stream = ctypes.c_void_p()
        self.call("cudaStreamCreateWithFlags", ctypes.byref(stream), 1)
        self.stream = stream.value

    def call(self, name, *arguments):
        passed = (ctypes.c_void_p(argument) if isinstance(argument, int) else argument for argument in arguments)
        assert getattr(self.runtime, name)(*passed) == 0

    def on_side_stream(self):
        return contextlib.nullcontext()

    def allocate(self, like):
        pointer = ctypes.c_void_p()
        self.call("cudaMalloc", ctypes.byref(pointer), like.nbytes)
        return np.frombuffer((ctypes.c_char * like.nbytes).from_address(pointer.value), like.dtype).reshape(like.shape)

    def late(self, array):
        ready, target = self.allocate(array), self.allocate(array)
        ready[...], target[...] = array, 0
        self.call("cudaMemcpyAsync", target.ctypes.data, ready.ctypes.data, array.nbytes, 3, self.stream)
        return StandInArray(self, target)

    def from_dlpack(self, array, name=b"dltensor_versioned"):
        """NumPy reads the capsule, once that says that its memory is the host's."""
        is_versioned = name.endswith(b"versioned")
        capsule = array.__dlpack__(stream=self.stream, max_version=(1, 0) if is_versioned else None)
        pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name)
        device_type = ctypes.c_int32.from_address(address + (40 if is_versioned else 8))
        assert device_type.value == 2
        device_type.value = 1
        holder = type("Holder", (), {"__dlpack__": staticmethod(lambda **_: capsule)})
        return StandInArray(self, np.from_dlpack(holder()))

    def download(self, array):
        self.call("cudaStreamSynchronize", self.stream)
        return array.memory.copy()


LIBRARIES = {"stand-in": StandIn} if os.environ.get("DWT_TEST_STAND_IN") else {"torch": Torch, "cupy": Cupy, "jax": Jax}
