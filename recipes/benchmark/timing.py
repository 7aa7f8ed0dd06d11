"""What the benchmarks share: long inputs, and the cost of a call or a command. Linux only."""

import subprocess
import sys
import time
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np

from eigenturn.numeric.arrays import Floats

# Run in the child, since the peak that getrusage reports starts from the size of its parent.
MEASURED_COMMAND = """
import atexit, resource, sys, time
def report():
    own = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
    workers = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = time.process_time() + workers.ru_utime + workers.ru_stime
    print(seconds, max(own, workers.ru_maxrss), file=sys.stderr)
atexit.register(report)
import eigenturn.__main__
"""


def write_repeated(path: Path, samples: Floats, rate: int, seconds: float) -> Path:
    """A WAV file of exactly that length."""
    pcm, left = (samples.clip(-1, 1) * 32767).astype("<i2"), round(seconds * rate)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        for start in range(0, left, len(pcm)):
            file.writeframesraw(pcm[: left - start].tobytes())
    return path


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return float(np.median(times))


def run_command(*arguments: object) -> tuple[str, float, float, float]:
    """`eigenturn`'s output, its wall-clock and CPU seconds, and the peak MB of its largest process."""
    began = time.perf_counter()
    command = [sys.executable, "-c", MEASURED_COMMAND, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    seconds, kilobytes = map(float, process.stderr.split()[-2:])
    return process.stdout, time.perf_counter() - began, seconds, kilobytes / 1024
