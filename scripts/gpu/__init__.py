"""Races onmt against plain PyTorch on a GPU. scripts/check-gpu.sh is the way in.

This package needs only the standard library. `gpu.peer` holds the programs that need PyTorch.
"""
