"""Sharing the processor. How much time it saves is measured in the benchmarks."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it is for GNU's OpenMP")

# The machine is said to be busy, and then calm. It prints how many threads there are each time.
SCRIPT = """
import os, time, torch
from lexnb.models import threads

def settled_count():
    time.sleep(1)
    return len(os.listdir("/proc/self/task"))

busy = False
threads._is_busy = lambda: time.sleep(0.005) or busy
torch.set_num_threads(2)
x = torch.rand(1_000_000)
total = x.sum()
before = settled_count()
threads.share_the_processor()
busy = True
during = settled_count()
assert torch.get_num_threads() == 2 and x.sum() == total
busy = False
print(during - before, settled_count() - before)
"""


def added_threads(**settings):
    names = ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT")
    usual = {name: value for name, value in os.environ.items() if name not in names}
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=usual | settings)
    return [int(count) for count in printed.split()]


def test_a_spare_team_is_kept_only_while_the_machine_is_busy():
    when_busy, when_calm = added_threads()
    assert when_busy > len(os.sched_getaffinity(0))
    assert when_calm == 1  # the watcher


def test_a_users_own_way_of_waiting_is_left_alone():
    assert added_threads(OMP_WAIT_POLICY="ACTIVE") == [0, 0]
