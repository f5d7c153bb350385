"""`crewline serve` as a real process, forked from one that has its imports behind it.

Those take several times as long as the rest of a start.
"""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, "crewline.cli.main", "crewline.server.run"])
# A start also collects the status of whatever has ended, and a status can be read only once.
_status_lock = threading.Lock()


def _fork(process):
    with _status_lock:
        process.start()


def _become(command, variables, stdout, stderr):
    from crewline.cli.main import main
    from crewline.server.interpreter import tune_for_serving

    tune_for_serving()  # a collection would copy every page that the fork shares
    os.setsid()
    for number, pipe in enumerate((stdout, stderr), 1):
        os.dup2(pipe.fileno(), number)
        pipe.close()
    os.environ.clear()
    os.environ.update(variables)
    sys.argv = command
    main()


async def _reader(pipe):
    reader = asyncio.StreamReader()
    protocol = asyncio.StreamReaderProtocol(reader)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, pipe)
    return reader


class ForkedProcess:
    """Like asyncio's Process, in a session of its own, with no input and both outputs piped."""

    @classmethod
    async def start(cls, *command, env):
        self = cls()
        readers, writers = zip(*(_context.Pipe(duplex=False) for _ in range(2)), strict=True)
        process = _context.Process(
            target=_become, args=([*map(str, command)], env, *writers), daemon=True
        )
        await asyncio.to_thread(_fork, process)
        for writer in writers:
            writer.close()
        self.pid, self.returncode, self._ended = process.pid, None, asyncio.Event()
        asyncio.get_running_loop().add_reader(process.sentinel, self._note_end, process)
        self.stdout, self.stderr = [await _reader(pipe) for pipe in readers]
        with suppress(ProcessLookupError):  # until then, a signal to its group would miss it
            while self.returncode is None and os.getsid(self.pid) != self.pid:
                await asyncio.sleep(0.002)
        return self

    def _note_end(self, process):
        asyncio.get_running_loop().remove_reader(process.sentinel)
        with _status_lock:
            self.returncode = process.exitcode
        self._ended.set()

    async def wait(self):
        await self._ended.wait()
        return self.returncode

    async def communicate(self):
        out, err, _ = await asyncio.gather(self.stdout.read(), self.stderr.read(), self.wait())
        return out, err

    def send_signal(self, number):
        if self.returncode is not None:
            raise ProcessLookupError
        os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
