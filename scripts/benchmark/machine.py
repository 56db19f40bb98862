"""What the CPU is, and which instructions it has."""

import re
from pathlib import Path


def _first_cpu() -> dict[str, str]:
    first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    return dict(re.findall(r"^(.+?)\s*: (.*)$", first, re.MULTILINE))


def cpu_model() -> str:
    """The CPU's name and model numbers. Virtual machines often report only a generic name."""
    fields = _first_cpu()
    keys = ["model name", "cpu family", "model", "CPU implementer", "CPU part"]
    return ", ".join(fields[key] for key in keys if key in fields)


def _has(flag: str) -> bool:
    fields = _first_cpu()
    return flag in fields.get("flags", fields.get("Features", "")).split()


HAS_AMX = _has("amx_bf16")
# What PyTorch may be fastest in here.
PRECISIONS = ["fp32", "bf16"] if HAS_AMX or _has("avx512_bf16") or _has("bf16") else ["fp32"]
