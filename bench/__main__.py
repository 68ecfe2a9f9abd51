"""Runs each suite: a module of this package with a function `run`."""

import importlib
import pkgutil
import sys
from pathlib import Path

from bench.harness import MissingDataError


def main() -> None:
    folder = Path(__file__).parent / "suites"
    for name in sys.argv[1:] or [module.name for module in pkgutil.iter_modules([str(folder)])]:
        print(f"\n## {name}\n")
        try:
            importlib.import_module(f"bench.suites.{name}").run()
        except MissingDataError as missing:
            print(f"The rest is skipped: {missing} is absent.")


main()
