"""The PyTorch side of each race. A program takes one argument: a JSON file with its job."""
