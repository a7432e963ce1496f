"""How many CPUs this job may really use, and keeping each worker to one of them."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

CGROUP = Path("/sys/fs/cgroup")
QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))  # v2, v1


def available_cpus() -> int:
    """The least of the process's affinity, its container's quota and what Slurm gave it."""
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    for files in QUOTA_FILES:
        with suppress(OSError, ValueError):  # No such file, or the quota is "max".
            quota, period = " ".join((CGROUP / file).read_text() for file in files).split()
            limits.append(math.ceil(int(quota) / int(period)))
    slurm = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    if slurm.isdecimal():
        limits.append(int(slurm))
    return min(limit for limit in limits if limit > 0)


def one_blas_thread() -> Any:
    """Hold BLAS to one thread from now on, or for the length of a `with` block."""
    # Only a library that is loaded can be held, and compiled code loads SciPy's on first use.
    import scipy.linalg.cython_blas  # noqa: F401

    return threadpool_limits(1, user_api="blas")
