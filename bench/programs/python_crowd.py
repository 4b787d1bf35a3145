"""python_crowd.py TICKER THREADS: as crowd.cpp, with Python threads 30 frames deep."""
import ctypes
import sys
import threading

parked = threading.Semaphore(0)
never = threading.Event()


def descend(depth: int) -> None:
    if depth > 1:
        descend(depth - 1)
    parked.release()
    never.wait()


for _ in range(int(sys.argv[2]) - 2):
    threading.Thread(target=descend, args=(30,), daemon=True).start()
    parked.acquire()
ticker = ctypes.CDLL(sys.argv[1])
ticker.longest_gap.restype = ctypes.c_double
ticker.start_ticker()
print(ticker.longest_gap(), flush=True)
for _ in sys.stdin:
    print(ticker.longest_gap(), flush=True)
