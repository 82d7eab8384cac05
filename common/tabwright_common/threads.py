"""These threads never hold up Ctrl-C or the end of the process."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    # A ThreadPoolExecutor joins its threads at exit, which would wait out a slow model call.
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="tabwright", daemon=True).start()
    return future
