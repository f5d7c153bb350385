"""What a comparison needs of a chat server. Every method checks its reply."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from bench.measure import Cpu

PAGE = 50
HITS = 25

Client = TypeVar("Client")  # one account's connection


class ChatServer(Protocol[Client]):
    name: str

    def cpu_seconds(self) -> Cpu: ...

    async def settle(self) -> None: ...

    async def accounts(self, count: int) -> list[Client]: ...

    async def channel(self, members: Sequence[Client]) -> str: ...

    async def post(self, author: Client, channel: str, text: str) -> None: ...

    async def read_newest(self, reader: Client, channel: str) -> None: ...

    async def listen(
        self, reader: Client, on_ready: Callable[[], None], on_text: Callable[[str], None]
    ) -> None:
        """Reports each new message until it is cancelled."""


class SearchServer(ChatServer[Client], Protocol):
    async def search(self, reader: Client, word: str) -> None: ...
