#!/usr/bin/env python3
"""Becomes the program of this script's name, which lies in the package with its libraries."""

import os
import signal
import sys
from importlib.machinery import PathFinder

package = PathFinder.find_spec("onmt_cpp")
if package is None or package.origin is None:
    sys.exit("The package onmt_cpp is missing. Install it again.")
# Importing pathlib would add to the start-up time.
name = os.path.realpath(__file__).rpartition("/")[2]
program = f"{package.origin.rpartition('/')[0]}/bin/{name}"
signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that.
os.execv(program, sys.argv)
