"""HIP calls under the recorder, and waves on the simulated driver."""
import re
import statistics
from collections.abc import Iterator

from harness import ROUNDS, Row, measure

UNCAPPED = 1 << 47  # the simulated driver reserves terabytes of address space


def hip() -> Iterator[Row]:
    rounds = [[line.split() for line in measure(["bench/hip_calls.sh"]).output.splitlines()] for _ in range(3)]
    for calls in zip(*rounds):
        name = calls[0][0]
        bare, ours = (statistics.median(float(call[column]) for call in calls) / 1e9 for column in (1, 2))
        limit = 1e-6 if name == "launch" else 30e-9
        yield Row(f"HIP {name.replace('-', ' ')}, 60 frames deep", ours, "no preload", bare, limit, added=True)


def waves() -> Iterator[Row]:
    def seconds(count: int, rounds: int) -> list[float]:
        output = measure(["bench/waves_measure.sh", count, rounds], cap_bytes=UNCAPPED).output
        return [int(figure) / 1e3 for figure in re.findall(r"(\d+) ms", output)[-2:]]

    for count, rounds in ((4096, ROUNDS), (40960, 1)):
        ours, bare = seconds(count, rounds)
        yield Row(f"{count:,} waves, simulated driver", ours, "a bare dbgapi client", bare, 1.5)
