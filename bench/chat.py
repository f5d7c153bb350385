"""What the comparison needs of a chat server. Every method checks its reply."""

from collections.abc import Callable, Sequence
from typing import Protocol

from bench.client import Connection

PAGE = 50
HITS = 25


class ChatServer(Protocol):
    name: str

    def cpu_seconds(self) -> float: ...

    async def settle(self) -> None: ...

    async def accounts(self, count: int) -> list[Connection]: ...

    async def channel(self, members: Sequence[Connection]) -> str: ...

    async def post(self, author: Connection, channel: str, text: str) -> None: ...

    async def read_newest(self, reader: Connection, channel: str) -> None: ...

    async def search(self, reader: Connection, word: str) -> None: ...

    async def listen(
        self, reader: Connection, on_ready: Callable[[], None], on_text: Callable[[str], None]
    ) -> None:
        """Reports each new message until it is cancelled."""
