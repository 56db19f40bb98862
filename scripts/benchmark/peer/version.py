"""Says which peers are installed."""

from importlib.metadata import version

import torch

blas = "with" if torch.backends.mkl.is_available() else "without"
toolkits = " and ".join(f"{name} {version(name)}" for name in ["OpenNMT-py", "Eole"])
print(f"{toolkits} on PyTorch {torch.__version__}, {blas} MKL")
