import argparse
from pathlib import Path

from . import context, documents, faults, page, pii, search, speed, trial, web
from .harnesses import install_peers, isolate


def main() -> None:
    parser = argparse.ArgumentParser(prog="lab/run")
    commands = parser.add_subparsers(dest="command", required=True)
    timing = commands.add_parser("speed", help="time Alcove beside Pi and Hermes on one scripted server")
    timing.add_argument("--repeats", type=int, default=5)
    commands.add_parser("faults", help="put a small model's and a server's usual faults to all three")
    commands.add_parser("context", help="measure what all three do with long output and long runs")
    commands.add_parser("page", help="time the web app in Chromium")
    reading = commands.add_parser("documents", help="score and time the reader beside pymupdf4llm and liteparse")
    reading.add_argument("folder", type=Path, help="the ICDAR 2013 table set: each NAME.pdf beside NAME-str.xml")
    finding = commands.add_parser("search", help="time `alcove find` on many copies of some documents")
    finding.add_argument("folders", type=Path, nargs="+")
    finding.add_argument("--files", type=int, nargs="+", default=[500, 5000])
    research = commands.add_parser("web", help="measure `alcove web research` on a local web")
    research.add_argument("folders", type=Path, nargs="+", help="the HTML manuals of Python 3.11 and PostgreSQL 15")
    masking = commands.add_parser("pii", help="time `alcove pii` beside transformers")
    masking.add_argument("records", type=Path, help="Presidio's synthetic texts, as JSON")
    masking.add_argument("python", type=Path, help="one that has torch and transformers")
    tasks = commands.add_parser("trial", help="give a real model twenty simple file tasks")
    tasks.add_argument("flags", nargs=argparse.REMAINDER, help="after --: flags for `alcove run`")
    arguments = parser.parse_args()

    if arguments.command == "trial":
        trial.main([flag for flag in arguments.flags if flag != "--"])
        return
    if arguments.command == "pii":
        pii.main(arguments.records, arguments.python)
        return
    install_peers()
    if arguments.command == "documents":
        documents.install_readers()
    isolate()
    if arguments.command == "speed":
        speed.main(arguments.repeats)
    elif arguments.command == "documents":
        documents.main(arguments.folder.resolve())
    elif arguments.command == "web":
        web.main(arguments.folders)
    elif arguments.command == "search":
        search.main(arguments.folders, arguments.files)
    else:
        {"faults": faults.main, "context": context.main, "page": page.main}[arguments.command]()


main()
