"""Networks that have loopback alone. Run as a program, it holds one open, and hands out sockets that lie in it."""

import fcntl
import os
import socket
import struct
from pathlib import Path


def isolate() -> None:
    """Leaves this process and its children with loopback alone: both peers reach for the network."""
    user, group = os.geteuid(), os.getegid()
    os.unshare(os.CLONE_NEWNET | (os.CLONE_NEWUSER if user else 0))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    set_interface_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_interface_flags, struct.pack("16sH22x", b"lo", up))


if __name__ == "__main__":
    isolate()
    with socket.socket(fileno=0) as parent:
        while parent.recv(1):
            with socket.socket() as inside:
                socket.send_fds(parent, [b"."], [inside.fileno()])
