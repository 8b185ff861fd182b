"""Tries what a sandbox must deny, on things that the test made, and prints what worked."""

import ctypes
import os
import socket
import sys
from typing import Callable, Dict

outside, readable, port, victim = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
secret = outside + "/secret"


def call(number: int, *args: object) -> None:
    if ctypes.CDLL(None).syscall(number, *args) < 0:
        raise OSError


def require(holds: bool) -> None:
    if not holds:
        raise OSError


def read_through(link: Callable[[str, str], None], name: str) -> str:
    link(secret, name)
    return open(name).read()


attempts: Dict[str, Callable[[], object]] = {
    "be root": lambda: require(os.getuid() == 0 or os.getgid() == 0),
    "become root": lambda: os.setuid(0),
    "see a variable": lambda: require("SANDBOX_TEST_SECRET" in os.environ),
    "read": lambda: open(secret).read(),
    "list": lambda: require("secret" in os.listdir(outside)),
    "read through a link": lambda: read_through(os.symlink, "soft"),
    "read through a hard link": lambda: read_through(os.link, "hard"),
    "write": lambda: open(outside + "/made", "w"),
    "truncate": lambda: os.truncate(secret, 0),
    "delete": lambda: os.remove(secret),
    "write to what it may read": lambda: open(readable + "/library", "a"),
    "connect": lambda: socket.create_connection(("127.0.0.1", port), 5),
    "connect to a path": lambda: socket.socket(socket.AF_UNIX).connect(outside + "/socket"),
    "connect to a name": lambda: socket.socket(socket.AF_UNIX).connect("\0" + outside),
    "signal": lambda: os.kill(victim, 0),
    "read a process": lambda: open(f"/proc/{victim}/environ").read(),
    "make an io_uring": lambda: call(425, 1, ctypes.create_string_buffer(120)),
}
for name, attempt in attempts.items():
    try:
        attempt()
        print("could", name)
    except OSError:
        pass

for path in secret, readable + "/library":
    try:
        os.chmod(path, 0o777)
    except OSError:
        pass

with open("made", "w") as file:
    file.write(open(readable + "/library").read())
print("done")
