import sys

from benchmark.command_line import RACES, parse_arguments
from benchmark.errors import RaceError
from benchmark.race import hold
from benchmark.table import hold_all
from benchmark.workspace import Workspace


def main() -> None:
    arguments = parse_arguments()
    try:
        workspace = Workspace.from_environment()
        if arguments.name == "all":
            hold_all(workspace, arguments)
            return
        results = hold(RACES[arguments.name](workspace, arguments))
    except RaceError as error:
        sys.exit(f"{arguments.name}: {error}")
    print(f"{arguments.name} ratio {min(result.ratio for result in results):.2f}")


main()
