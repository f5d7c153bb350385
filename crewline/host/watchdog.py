"""A script that ends a host's handler when the host ends, even by `kill -9`.

Each line of standard input names the handler as it is now: its mark, and then its process id. A
blank line says that there is none. The host holds the pipe's other end.
"""

import os
import signal
import sys
import time
from contextlib import suppress

import psutil

# Coding agents start commands in sessions of their own, which only the environment follows into.
MARK_VARIABLE = "CREWLINE_HANDLER"
GRACE_SECONDS = 5


def end_handler(mark: str, leader: int | None = None) -> None:
    """Returns once all are gone that carry the mark, share the leader's session, or descend so."""
    deadline = time.monotonic() + GRACE_SECONDS
    found: set[psutil.Process] = set()
    while found := set(filter(_runs, found | _find(mark, leader))):
        is_late = time.monotonic() > deadline
        for process in found:
            with suppress(psutil.Error):
                process.send_signal(signal.SIGKILL if is_late else signal.SIGTERM)
        pause_until = time.monotonic() + 1 if is_late else deadline
        while any(map(_runs, found)) and time.monotonic() <= pause_until:
            time.sleep(0.02)


def _find(mark: str, leader: int | None) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process not in found and (
                os.getsid(process.pid) == leader or process.environ().get(MARK_VARIABLE) == mark
            ):
                found |= {process, *process.children(recursive=True)}
    return found


def _runs(process: psutil.Process) -> bool:
    """False also for one that may not be signalled, since waiting for it would never end."""
    with suppress(psutil.Error):
        process.send_signal(0)
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def main() -> None:
    # A service manager signals every process at once; this one must outlast the handler.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    handler: list[str] = []
    for line in sys.stdin:
        handler = line.split()
    if handler:
        end_handler(handler[0], int(handler[1]) if handler[1:] else None)


if __name__ == "__main__":
    main()
