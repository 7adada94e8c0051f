"""Work on all cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager

from reprise.errors import RepriseError


def cores() -> int:
    """How many cores to use: `OMP_NUM_THREADS`, or else all that this process is allowed."""
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(asked) if asked.isdigit() else allowed or 1)


@contextmanager
def pool(size: int, start_method: str | None = None) -> Iterator[ProcessPoolExecutor]:
    """Worker processes that stop at an error here, and even when this process is killed."""
    context = multiprocessing.get_context(start_method)
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(size, context, initializer=_follow_parent) as executor:
        try:
            yield executor
        except BrokenProcessPool:
            raise RepriseError("A worker was killed, perhaps for want of memory.") from None
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


def _follow_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=wait, daemon=True).start()
