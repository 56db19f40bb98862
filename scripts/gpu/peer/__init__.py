"""The PyTorch side of each benchmark. A program takes one argument: a JSON file with its job."""
