"""The commands that time or score one part of Alcove."""

import argparse

from . import context, documents, faults, page, pii, search, speed, trial, web
from .isolation import isolate
from .peers import install_peers


def main(arguments: argparse.Namespace) -> None:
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
