"""Converts an Office file to PDF through LibreOfficeKit, which unlike `soffice` needs no socket.

Run as a program of its own, since the library prints freely and cannot be unloaded.
"""

import ctypes
import glob
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from .command import Mistake

INSTALLS = ("/usr/lib/libreoffice", "/usr/lib64/libreoffice", "/opt/libreoffice*")
LIBRARIES = ("libmergedlo.so", "libsofficeapp.so")
LOADERS = ("/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1")
TIMEOUT = 100
# Each is the third entry of its object's table of functions.
DOCUMENT_LOAD = SAVE_AS = 2


def find_library() -> Path | None:
    patterns = (f"{install}/program/{library}" for install in INSTALLS for library in LIBRARIES)
    # `Path.glob` would list the root folder, which the sandbox hides.
    return next((Path(path) for pattern in patterns for path in sorted(glob.glob(pattern))), None)


def isolated_python() -> list[str]:
    """Python without its own library path, which would mix the toolbox's libraries into LibreOffice's."""
    loader = next(filter(os.path.exists, LOADERS), None)
    return [loader, "--inhibit-rpath", "", sys.executable] if loader else [sys.executable]


def office_to_pdf(source: Path) -> bytes:
    library = find_library()
    if library is None:
        raise Mistake("LibreOffice is not installed, so Office files cannot be rendered. Use `alcove check`.", 2)
    with tempfile.TemporaryDirectory() as folder:
        # LibreOffice leaves a lock file beside what it opens.
        copy = Path(shutil.copyfile(source, Path(folder, "document" + source.suffix)))
        command = [*isolated_python(), "-m", "alcove_kit.libreoffice", str(library), str(copy)]
        environment = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
        environment["TMPDIR"] = folder
        try:
            result = subprocess.run(command, input=b"", capture_output=True, env=environment, timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            raise Mistake(f"LibreOffice took over {TIMEOUT} s on {source}. Use `alcove read` instead.") from None
        if result.returncode or not copy.with_suffix(".pdf").exists():
            raise Mistake(f"LibreOffice could not open {source}. See if `alcove read` can.")
        return copy.with_suffix(".pdf").read_bytes()


def call(instance: int, index: int, result: Any, *arguments: bytes | None) -> Any:
    functions = ctypes.cast(instance, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    signature = ctypes.CFUNCTYPE(result, ctypes.c_void_p, *[ctypes.c_char_p] * len(arguments))
    return signature(functions[index])(instance, *arguments)


def export(library: Path, source: Path) -> bool:
    start = ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL).libreofficekit_hook_2
    start.restype = ctypes.c_void_p
    office = start(bytes(library.parent), source.with_name("profile").as_uri().encode())
    document = office and call(office, DOCUMENT_LOAD, ctypes.c_void_p, source.as_uri().encode())
    target = source.with_suffix(".pdf").as_uri().encode()
    return bool(document and call(document, SAVE_AS, ctypes.c_int, target, b"pdf", None))


if __name__ == "__main__":
    # An orderly exit hangs in LibreOffice's destructors.
    os._exit(0 if export(Path(sys.argv[1]), Path(sys.argv[2])) else 1)
