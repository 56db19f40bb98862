import sys

from benchmark.benchmark import run_benchmark
from benchmark.command_line import BENCHMARKS, CHECKS, TABLES, parse_arguments
from benchmark.errors import BenchmarkError
from benchmark.table import print_row, run_table, table_row
from benchmark.workspace import Workspace


def main() -> None:
    arguments = parse_arguments()
    try:
        workspace = Workspace.from_environment()
        if arguments.name in TABLES:
            run_table(workspace, arguments)
            return
        if arguments.name in CHECKS:
            ratio = CHECKS[arguments.name](workspace)
        else:
            results = run_benchmark(BENCHMARKS[arguments.name](workspace, arguments))
            print_row(table_row(arguments.name, results))
            ratio = min(result.ratio for result in results)
    except BenchmarkError as error:
        sys.exit(f"{arguments.name}: {error}")
    print(f"{arguments.name} ratio {ratio:.{3 if arguments.name in CHECKS else 2}f}")
    if arguments.name in CHECKS and ratio < 1:
        sys.exit(1)


main()
