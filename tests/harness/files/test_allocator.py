import os
import platform
import subprocess
import sys

import pytest

SCRIPT = """
from resource import RUSAGE_SELF, getrusage
from halver.harness.files.allocator import reusing_memory

def page_faults():
    before = getrusage(RUSAGE_SELF).ru_minflt
    for count in range(50):
        b"x" * (1_000_000 + count)
    return getrusage(RUSAGE_SELF).ru_minflt - before

print(page_faults(), reusing_memory()(page_faults)(), page_faults())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the setting is glibc's")
def test_a_task_reuses_memory_and_then_restores_the_workers_setting():
    env = os.environ | {"MALLOC_TRIM_THRESHOLD_": "65536"}
    before, inside, after = map(int, subprocess.check_output([sys.executable, "-c", SCRIPT], env=env).split())
    assert 10 * inside < min(before, after)
