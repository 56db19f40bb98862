"""Reads a program's JSON job, sets up the device and the precision, and times work."""

import json
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch


class Job:
    def __init__(self) -> None:
        self._fields = json.loads(Path(sys.argv[1]).read_text())
        self.device = torch.device(self["device"])
        self.is_on_gpu = self.device.type == "cuda"
        # By default cuDNN takes tf32 and cuBLAS does not.
        allows_tf32 = self["precision"] != "fp32"
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = allows_tf32
        torch.set_flush_denormal(True)
        torch.manual_seed(1)
        where = torch.cuda.get_device_name() if self.is_on_gpu else "the CPU"
        print(f"PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}, on {where}")

    def __getitem__(self, name: str) -> Any:  # noqa: ANN401
        return self._fields[name]

    def autocast(self) -> torch.autocast:
        dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(self["precision"])
        return torch.autocast(self.device.type, dtype, enabled=dtype is not None)

    def seconds_of(self, work: Callable[..., object], *arguments: object) -> float:
        self._wait()
        start = time.perf_counter()
        work(*arguments)
        self._wait()
        return time.perf_counter() - start

    def _wait(self) -> None:
        if self.is_on_gpu:
            torch.cuda.synchronize()


def report(seconds: Iterable[float]) -> None:
    print(f"Seconds: {list(seconds)}")
