"""The console script that runs the package's dwt-cli."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "dwt-cli")
    if not os.path.exists(program):
        sys.exit("dwt-cli: this package was built without it, since libpng, libtiff or expat was missing")
    # Python ignores these, and a program that it becomes would too.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(program, ["dwt-cli", *sys.argv[1:]])
