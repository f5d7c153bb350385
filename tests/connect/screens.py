"""An interactive program in a terminal of its own, which a test reads and types into."""

import asyncio
import tempfile
from contextlib import asynccontextmanager

from tests.support.programs import require_program
from tests.support.waiting import eventually


class Screen:
    def __init__(self, socket, environment):
        self._socket = socket
        self._environment = environment

    async def tmux(self, *arguments):
        process = await asyncio.create_subprocess_exec(
            *("tmux", "-u", "-f", "/dev/null", "-S", self._socket, *arguments),
            env=self._environment,
            stdout=asyncio.subprocess.PIPE,
        )
        return (await process.communicate())[0].decode()

    async def text(self):
        return await self.tmux("capture-pane", "-p")

    async def shows(self, words, present=True):
        async def check():
            await asyncio.sleep(0.1)
            return (words in await self.text()) == present

        await eventually(check)

    async def press(self, *keys):
        await self.tmux("send-keys", *keys)

    async def select(self, number):
        """Chooses from Codex's menu, which drops keys that come just after it is drawn."""

        async def is_taken():
            await self.press(number)
            await asyncio.sleep(0.3)
            return "› 1." not in await self.text()

        await eventually(is_taken)
        await self.press("Enter")

    async def submit(self, text):
        await self.press("-l", text)
        await self.shows(text)
        await asyncio.sleep(0.3)  # an Enter that follows text at once is taken as pasted
        await self.press("Enter")


@asynccontextmanager
async def running(program, folder, environment):
    require_program("tmux", "apt-get install tmux")
    with tempfile.TemporaryDirectory() as short:
        screen = Screen(f"{short}/tmux", environment)
        await screen.tmux("new-session", "-d", "-x", "160", "-y", "70", "-c", folder, program)
        try:
            yield screen
        except BaseException:
            print(await screen.text())
            raise
        finally:
            await screen.tmux("kill-server")
