"""Keep torch's idle threads from spinning while other programs want the processor.

Between two operations, torch's threads spin and do not sleep. Alone, that is the fastest way to
wait. Beside another job, each thread spins on the core that its partner needs, and both jobs take
many times as long.

OpenMP reads its settings only once, as torch is imported, and no one setting suits both cases. But
GNU's OpenMP hardly spins while a process has more threads than cores (see GOMP_SPINCOUNT in its
manual). So for as long as the machine is busy, we keep a spare team of sleeping threads. The number
of threads that compute stays the same, and so do the results.
"""

import ctypes
import os
import sys
import threading
import time
from functools import cache

import torch

USERS_SETTINGS = ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT")
LOOK_EVERY = 0.1  # seconds
BUSY_SWITCHES = 5  # The machine is busy if we lose a core this often between two looks.
CALM_LOOKS = 3  # It is calm again after this many looks in a row that did not find it busy.


@cache
def share_the_processor() -> None:
    """Start watching, once in a process. Only on Linux does torch use GNU's OpenMP."""
    if sys.platform != "linux" or any(name in os.environ for name in USERS_SETTINGS):
        return
    openmp = ctypes.CDLL(torch._C.__file__)  # which finds the copy that torch itself loaded
    if torch.get_num_threads() > 1 and hasattr(openmp, "GOMP_parallel"):
        threading.Thread(target=_watch, args=[openmp], name="lexnb", daemon=True).start()


def _watch(openmp: ctypes.CDLL) -> None:
    while True:
        if _is_busy():
            # A team lasts as long as the thread that made it.
            keeper = threading.Thread(target=_keep_a_spare_team, args=[openmp], daemon=True)
            keeper.start()
            keeper.join()


def _keep_a_spare_team(openmp: ctypes.CDLL) -> None:
    more_than_cores = len(os.sched_getaffinity(0)) + 1
    do_nothing = openmp.omp_get_thread_num
    openmp.GOMP_parallel(do_nothing, None, more_than_cores, 0)
    while any(_is_busy() for _ in range(CALM_LOOKS)):
        pass


def _is_busy() -> bool:
    """Wait a moment, and say whether other work kept taking a core from us."""
    before = _cores_lost()
    time.sleep(LOOK_EVERY)
    return _cores_lost() - before >= BUSY_SWITCHES


def _cores_lost() -> int:
    import resource  # Windows has no such module

    return resource.getrusage(resource.RUSAGE_SELF).ru_nivcsw
