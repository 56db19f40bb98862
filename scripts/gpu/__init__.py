"""Benchmarks onmt against plain PyTorch on a GPU. Start it with scripts/check-gpu.sh.

This package needs only the standard library. `gpu.peer` holds the programs that need PyTorch.
"""
