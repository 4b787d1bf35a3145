"""Merging the reports of many ranks, made from one real dump."""
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import LANETRACE, PROGRAMS, ROUNDS, Row, Run, counted, folder, measure, medians, running

RANKS_PER_HOST = 128
MEMORY_LIMIT = 256 << 20


def sample_report() -> dict[str, Any]:
    with running([PROGRAMS / "crowd", 4, 12]) as job:
        report: dict[str, Any] = json.loads(measure([LANETRACE, "dump", "--format", "json", job.pid]).output)
    return report


def write_ranks(report: dict[str, Any], size: int, into: Path) -> None:
    """Each has its own host, pid, time and load addresses. Rank 5's main thread is elsewhere."""
    main, *others = report["threads"]
    usual = main["stack"]
    for rank in range(size):
        host, pid = f"node{rank // RANKS_PER_HOST:04}", 20000 + rank % RANKS_PER_HOST * 50
        report["process"].update(host=host, pid=pid, parent_pid=19000,
                                 rank={"known": True, "rank": rank, "size": size, "launcher": "slurm", "job_id": "7.0"})
        report["event"]["time_us"] += 7
        for number, thread in enumerate(report["threads"]):
            thread["tid"] = pid + number
        for number, module in enumerate(report["modules"]):
            module["load_bias"] = hex(0x7F0000000000 + (rank << 24) + (number << 20))
        main["stack"] = others[-1]["stack"] if rank == 5 else usual
        (into / f"lanetrace-{host}-rank{rank}-{pid}-1.json").write_text(json.dumps(report, separators=(",", ":")))
    main["stack"] = usual


def merge() -> Iterator[Row]:
    report = sample_report()
    runs: dict[int, Run] = {}
    for size in (1000, 10000, 100000):
        with folder() as reports:
            write_ranks(report, size, reports)
            ours = counted([LANETRACE, "merge", reports], {"rank 5 is in": 1, f"[0-4,6-{size - 1}]": 1})
            if size == 10000:
                jq = counted(["sh", "-c", 'cd "$0" && exec jq empty *.json', reports], {})
                runs[size], theirs = medians([ours, jq])
                yield Row("Merge of 10,000 ranks", runs[size].wall, "jq empty", theirs.wall, 1.5)
            else:
                (runs[size],) = medians([ours], ROUNDS if size < 10000 else 1)
            if size == 100000:
                as_json = counted([LANETRACE, "merge", "--format", "json", reports], {'"pid"': size})()
    for size in (10000, 100000):
        yield Row(f"  CPU time for each of {size:,} ranks", runs[size].cpu / size, "each of 1,000", runs[1000].cpu / 1000, 1.3)
    for size, run in runs.items():
        yield Row(f"  peak memory, {size:,} ranks", run.peak, "the limit", MEMORY_LIMIT, 1, "B")
    yield Row("  the same with --format json", as_json.peak, "the limit", MEMORY_LIMIT, 1, "B")
