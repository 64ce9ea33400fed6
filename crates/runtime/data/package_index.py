"""Prints the index that pip would use, so that a configured mirror is honoured."""

import importlib

options, _ = importlib.import_module("pip._internal.commands").create_command("download").parse_args([])
print(options.index_url)
