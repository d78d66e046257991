"""The outcome of a submitted batch."""

import os
import threading
from collections.abc import Callable
from typing import Any


class Ticket:
    """What `submit` returns. Any thread may use it."""

    def __init__(self, is_done: Callable[[], bool], finish: Callable[[], Any]) -> None:
        self._is_done = is_done
        self._finish = finish
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._outcome: tuple[Any, Exception | None] | None = None

    def _check_process(self) -> None:
        if self._process != os.getpid():
            raise RuntimeError("the ticket was made before a fork, and its batch is the parent's")

    def done(self) -> bool:
        """Whether the decoding has ended."""
        self._check_process()
        return self._is_done()

    def result(self) -> Any:
        """Wait, and then return or raise as `decode_batch` would have. It may be repeated."""
        self._check_process()
        with self._lock:
            if self._outcome is None:
                try:
                    self._outcome = self._finish(), None
                except Exception as error:
                    self._outcome = None, error
        result, failure = self._outcome
        if failure is not None:
            raise failure
        return result
