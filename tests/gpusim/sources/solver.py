"""solver.py LIBSTENCIL SCENARIO: run a scenario from Python, with HIP loaded late and privately."""
import ctypes
import sys


class Solver:
    def __init__(self, library: str) -> None:
        self.stencil = ctypes.CDLL(library)

    def step(self, scenario: str) -> int:
        run = getattr(self.stencil, "stencil_" + scenario.replace("-", "_"))
        if scenario == "stuck":
            size = ctypes.c_uint * 3
            return int(run(size(256, 1, 1), size(128, 1, 1), 1, None))
        return int(run())  # line: step


def main() -> int:
    return Solver(sys.argv[1]).step(sys.argv[2])  # line: main


sys.exit(main())
