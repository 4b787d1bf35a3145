"""PyTorch, blocked in a backward hook until its input ends."""
import sys

import torch


def blocking_hook(gradient: torch.Tensor) -> None:
    print(0, flush=True)
    for _ in sys.stdin:
        print(0, flush=True)


output = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU())(torch.ones(8, 64))
output.register_hook(blocking_hook)
output.sum().backward()
