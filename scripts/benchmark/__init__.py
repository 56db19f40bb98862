"""Races onmt against OpenNMT-py. scripts/benchmark.sh is the way in.

This package needs only the standard library. `benchmark.peer` holds the programs that need more.
To add a race, subclass `race.Race` and list it in `command_line.RACES`.
"""
