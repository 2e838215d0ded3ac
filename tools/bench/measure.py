"""Times a whole process, and takes its peak memory."""

import json
import statistics
import subprocess
import sys
from typing import NamedTuple

# A child's peak starts at its parent's size, so a small process stands between the benchmark and the child.
_LAUNCHER = """
import json, os, subprocess, sys, time
began = time.perf_counter()
child = subprocess.Popen(sys.argv[2:], stdout=open(sys.argv[1], "wb"), stdin=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
cpu = usage.ru_utime + usage.ru_stime
print(json.dumps([time.perf_counter() - began, cpu, usage.ru_maxrss, os.waitstatus_to_exitcode(status)]))
"""


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    cpu: float = 0

    def __str__(self):
        return f"{self.seconds:7.2f} s {self.mebibytes:6.0f} MiB"


def measure(arguments, output, env, runs=1):
    """The best time and the worst peak of some runs."""
    costs = []
    for _ in range(runs):
        launcher = [sys.executable, "-S", "-c", _LAUNCHER, str(output), *map(str, arguments)]
        done = subprocess.run(launcher, env=env, capture_output=True, text=True, check=True)
        seconds, cpu, peak, status = json.loads(done.stdout)
        if status:
            raise RuntimeError(f"{arguments[0]} exited with {status}: {done.stderr}")
        costs.append(Cost(seconds, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10), cpu))
    times, peaks, cpus = zip(*costs, strict=True)
    return Cost(min(times), max(peaks), min(cpus))


def in_turn(sides, rounds):
    """Each side's costs. A change in the machine's speed then hits them all."""
    return list(zip(*([side() for side in sides] for _ in range(rounds)), strict=True))


def typical(costs):
    """The median time and the worst peak."""
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))


def goal(what, value, limit, at_least=False):
    met = value >= limit if at_least else value <= limit
    print(f"  {'met   ' if met else 'MISSED'} {what}: {value:.2f} (goal: at {'least' if at_least else 'most'} {limit})")
    return met
