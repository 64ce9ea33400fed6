"""Runs a command, and turns any failure into one line."""

import importlib
import logging
import sys

from .command import Mistake

COMMANDS = ("convert", "dashboard", "edit", "redline", "redact", "render")


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in COMMANDS:
        print(f"error: name a command: {', '.join(COMMANDS)}", file=sys.stderr)
        return 1
    logging.disable(logging.WARNING)
    try:
        print(importlib.import_module(f"alcove_kit.{arguments[0]}").run(arguments[1:]))
        return 0
    except Mistake as mistake:
        print(f"error: {mistake}", file=sys.stderr)
        return mistake.status
    except OSError as error:
        print(f"error: {error}. Check the path, and write in the current folder or $SCRATCH.", file=sys.stderr)
    except Exception as error:
        # A damaged file can make a parser raise anything.
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        print(f"error: nothing was written ({cause}). See if `alcove read` can open the input.", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
