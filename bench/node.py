"""128 ranks of a program with 24 MB of debug information, dumped at the same moment."""
import contextlib
import os
import shutil
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import LANETRACE, Job, Row, Run, counted, medians, running

RANKS = 128
RANK = ["/usr/bin/python3-dbg", "-S", "-c", "print(0, flush=True); input()"]
SHARED_ANSWERS = Path(f"/dev/shm/lanetrace-{os.getuid()}")


def memory_in_use() -> int:
    """What a cgroup cannot reclaim. Resident sizes would count shared files once for each process."""
    fields = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
    return sum(int(fields[name]) for name in ("AnonPages:", "Shmem:", "PageTables:", "KernelStack:")) << 10


def dump_at_once(jobs: Sequence[Job]) -> Run:
    shutil.rmtree(SHARED_ANSWERS, ignore_errors=True)
    samples, done = [memory_in_use()], threading.Event()

    def watch() -> None:
        while not done.wait(0.002):
            samples.append(memory_in_use())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        script = 'for pid; do "$0" dump --elided show $pid & done; wait'
        run = counted(["sh", "-c", script, LANETRACE, *(job.pid for job in jobs)], {"bltinmodule.c:": len(jobs)})()
    finally:
        done.set()
        watcher.join()
    return Run(run.wall, run.cpu, max(samples) - samples[0])


def node() -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        jobs = [
            stack.enter_context(running(RANK, {"PMI_RANK": str(rank), "PMI_SIZE": str(RANKS)}))
            for rank in range(RANKS)
        ]
        together, alone = medians([lambda: dump_at_once(jobs), lambda: dump_at_once(jobs[:1])])
    yield Row("128 ranks dumping at once: CPU time", together.cpu, "128 times one dump", RANKS * alone.cpu, 1 / 4)
    yield Row("  peak memory", together.peak, "128 times one dump", RANKS * alone.peak, 1 / 8, "B")
