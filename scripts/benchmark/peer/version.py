"""Says which peer is installed."""

from importlib.metadata import version

import torch

blas = "with" if torch.backends.mkl.is_available() else "without"
print(f"OpenNMT-py {version('OpenNMT-py')} on PyTorch {torch.__version__}, {blas} MKL")
