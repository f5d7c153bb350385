"""A script that runs a command, and interrupts it when standard input closes.

The server holds the pipe's other end, which closes however the server ends, even by `kill -9`.
"""

import os
import signal
import subprocess
import sys
import threading


def main(command: list[str]) -> int:
    # A service manager signals every process at once; this one must outlast the command.
    signal.signal(signal.SIGTERM, lambda *_: None)
    # An ignored SIGINT, as in a shell's background job, would be passed on to the command.
    signal.signal(signal.SIGINT, lambda *_: None)
    # Python may need the server's variables, such as LD_LIBRARY_PATH. The command gets none.
    bare = {"PATH": os.defpath, "LC_ALL": "C"}
    # The command inherits the cluster's lock.
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, close_fds=False, env=bare)

    def interrupt_when_orphaned() -> None:
        os.read(sys.stdin.fileno(), 1)
        child.send_signal(signal.SIGINT)

    threading.Thread(target=interrupt_when_orphaned, daemon=True).start()
    return child.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
