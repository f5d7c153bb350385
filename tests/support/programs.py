"""Programs that only some tests need."""

import asyncio
import os
import shutil
import socket

import pytest


def require_program(name, install):
    """The program's path. Without it the test is skipped, but in CI it fails."""
    if path := shutil.which(name):
        return path
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return give_up(f"needs {name}: {install}")


async def listens(port):
    try:
        _, writer = await asyncio.open_connection("127.0.0.1", port)
    except OSError:
        return False
    writer.close()
    return True


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
