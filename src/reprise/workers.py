"""Work on all cores."""

import multiprocessing
import os
import sys
import threading
from concurrent.futures import ProcessPoolExecutor


def cores() -> int:
    """How many cores to use: `OMP_NUM_THREADS`, or else all that this process is allowed."""
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(asked) if asked.isdigit() else allowed or 1)


def pool(size: int, start_method: str | None = None) -> ProcessPoolExecutor:
    """Worker processes that end with this one, even when it is killed outright."""
    context = multiprocessing.get_context(start_method)
    return ProcessPoolExecutor(size, context, initializer=_follow_parent)


def _follow_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
