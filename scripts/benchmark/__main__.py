import sys

from benchmark.command_line import RACES, parse_arguments
from benchmark.errors import RaceError
from benchmark.race import hold
from benchmark.workspace import Workspace


def main() -> None:
    arguments = parse_arguments()
    try:
        workspace = Workspace.from_environment()
        race = RACES[arguments.name](workspace, arguments)
        ratio = hold(race, arguments.threads, arguments.rounds)
    except RaceError as error:
        sys.exit(f"{arguments.name}: {error}")
    print(f"{arguments.name} ratio {ratio:.2f}")


main()
