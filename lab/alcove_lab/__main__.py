import argparse

from . import speed, trial
from .harnesses import install_peers, isolate


def main() -> None:
    parser = argparse.ArgumentParser(prog="lab/run")
    commands = parser.add_subparsers(dest="command", required=True)
    timing = commands.add_parser("speed", help="time Alcove beside Pi and Hermes on one scripted server")
    timing.add_argument("--repeats", type=int, default=5)
    tasks = commands.add_parser("trial", help="give a real model twenty simple file tasks")
    tasks.add_argument("flags", nargs=argparse.REMAINDER, help="after --: flags for `alcove run`")
    arguments = parser.parse_args()

    if arguments.command == "trial":
        trial.main([flag for flag in arguments.flags if flag != "--"])
        return
    install_peers()
    isolate()
    speed.main(arguments.repeats)


main()
