"""With DWT_TEST_STAND_IN set to the path of core-simt.so, the package runs on the stand-in for CUDA."""

import importlib.util
import os
import sys


class StandInFinder:
    @staticmethod
    def find_spec(name, path, target=None):
        if name == "libdwt._core":
            return importlib.util.spec_from_file_location(name, os.environ["DWT_TEST_STAND_IN"])
        return None


if os.environ.get("DWT_TEST_STAND_IN"):
    sys.meta_path.insert(0, StandInFinder)


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::libdwt.CodecWarning")
