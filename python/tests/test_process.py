"""Threads, signals and forks. What might hang or crash runs in an interpreter of its own."""

import io
import threading
import time

import pytest
from pictures import assert_same, noise, run_cli, run_python

import libdwt

SETUP = """
        import io, os, signal, sys, threading, time
        import numpy as np, libdwt
        picture = np.random.default_rng(0).integers(0, 256, (512, 512), dtype="u1")
        coded = libdwt.encode(picture, coder="classic")
        # A shell starts a job in the background with this signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def interrupt_soon():
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
"""


def test_a_call_drops_the_gil():
    array = noise((1500, 1500))
    worker = threading.Thread(target=libdwt.encode, args=(array,), kwargs={"coder": "classic", "threads": 1})
    worker.start()
    turns = 0
    while worker.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 10


def test_submit_returns_before_the_pixels_are_there():
    class Gated(io.BytesIO):
        def read(self, size=-1):
            if threading.current_thread() is not threading.main_thread():
                gate.wait(60)
            return super().read(size)

    gate = threading.Event()
    ticket = libdwt.submit([Gated(libdwt.encode(noise((300, 300))))])
    assert not ticket.done()
    gate.set()
    assert_same(ticket.result()[0], noise((300, 300)))
    assert ticket.result() is ticket.result()


@pytest.mark.parametrize(
    "call",
    [
        "libdwt.decode_batch([coded] * 1500)",
        "libdwt.decode_batch([io.BytesIO(coded)] * 1500, threads=1)",
        "libdwt.encode(large, coder='classic', threads=1)",
    ],
)
def test_ctrl_c_stops_a_call(call):
    script = f"""
        large, start = np.tile(picture, (16, 16)), time.process_time()
        interrupt_soon()
        try:
            {call}
        except KeyboardInterrupt:
            print(time.process_time() - start, (libdwt.decode(coded) == picture).all())
    """
    seconds, still_works = run_python(SETUP + script).split()
    assert float(seconds) < 1  # each would take several seconds
    assert still_works == "True"


@pytest.mark.parametrize(
    ("handler", "printed"), [("lambda *_: print('noted')", "noted\nTrue"), ("signal.SIG_IGN", "True")]
)
def test_a_handler_that_does_not_raise_loses_nothing(handler, printed):
    script = f"""
        signal.signal(signal.SIGINT, {handler})
        interrupt_soon()
        print((libdwt.decode_batch([coded] * 200, threads=1) == picture).all())
    """
    assert run_python(SETUP + script) == printed


def test_ctrl_c_inside_a_file_objects_read():
    script = """
        class Interrupting(io.BytesIO):
            def read(self, size=-1):
                if is_armed:
                    signal.raise_signal(signal.SIGINT)
                return super().read(size)
        is_armed = False
        file = libdwt.open(Interrupting(coded))
        is_armed = True
        try:
            libdwt.decode_batch([file, coded], threads=1)
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run_python(SETUP + script) == "stopped"


def test_forks_amid_busy_threads(tmp_path):
    script = """
        large = np.tile(picture, (3, 3))
        libdwt.imwrite("large.jph", large, tile=(256, 256))
        files = [libdwt.open("large.jph"), libdwt.open(io.BytesIO(open("large.jph", "rb").read()))]
        def keep_busy(file):
            while not is_over:
                file[100:600, 100:600]
        is_over = False
        threads = [threading.Thread(target=keep_busy, args=(file,)) for file in files]
        for thread in threads:
            thread.start()
        ticket, statuses = libdwt.submit([coded]), set()
        for _ in range(8):
            if not os.fork():
                signal.alarm(30)
                is_right = all((file[200:700, 300:800] == large[200:700, 300:800]).all() for file in files)
                is_right &= (libdwt.decode(libdwt.encode(large)) == large).all()
                try:
                    ticket.result()
                except RuntimeError:
                    os._exit(0 if is_right else 1)
                os._exit(2)
            statuses.add(os.wait()[1])
        is_over = True
        print(statuses)
    """
    assert run_python(SETUP + script, cwd=tmp_path) == "{0}"


def test_calls_leak_nothing():
    script = """
        import resource, warnings
        warnings.simplefilter("ignore")
        tiny = libdwt.encode(picture[:8, :8])
        def peak_after(rounds):
            for _ in range(rounds):
                libdwt.decode(tiny[:-9], region=np.s_[1:5], channels=[0], partial=True)
                libdwt.encode(picture[:8, :8], tile=(4, 4), metadata={"xmp": "x" * 500})
                libdwt.open(io.BytesIO(tiny)).metadata
                try:
                    libdwt.decode_batch([tiny, b"junk" * 9], regions=[np.s_[:]] * 2)
                except libdwt.BatchError:
                    pass
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, sys.getallocatedblocks()
        before, after = peak_after(500), peak_after(4000)
        print(after[0] - before[0], after[1] - before[1])
    """
    kibibytes, blocks = map(int, run_python(SETUP + script).split())
    assert kibibytes < 1000
    assert blocks < 2000


def test_work_on_the_host_loads_neither_cuda_nor_other_libraries():
    script = """
        libdwt.decode_batch([coded] * 2)
        libdwt.trim()
        assert (libdwt.decode(coded) == picture).all()
        print("libcuda" in open("/proc/self/maps").read(), {"torch", "pydicom", "PIL", "zarr"} & set(sys.modules))
    """
    assert run_python(SETUP + script) == "False set()"


def test_devices():
    first, *gpus = libdwt.devices()
    assert (first, gpus) == ("cpu", [f"cuda:{number}" for number in range(len(gpus))])


def test_the_package_holds_the_command_line(tmp_path):
    libdwt.imwrite(tmp_path / "a.jph", noise((8, 9)))
    run_cli("decode", "a.jph", "a.raw", cwd=tmp_path)
    assert (tmp_path / "a.raw").read_bytes() == noise((8, 9)).tobytes()
