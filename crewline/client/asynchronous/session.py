"""Running requests on a transport, with retries."""

from collections.abc import Callable
from typing import TypeVar

from crewline.client.requests import Connection, Request, data_of
from crewline.client.retries import Backoff, Deadline, OnRetry
from crewline.client.transports.async_io import AsyncAttempt, AsyncTransport, sleep
from crewline.core.errors import Refusal

T = TypeVar("T")
Node = TypeVar("Node")


class AsyncSession:
    """A call is retried for `retry_for` seconds, or in a session made by `until` up to its end."""

    def __init__(
        self,
        transport: AsyncTransport,
        retry_for: float | None,
        on_retry: OnRetry,
        deadline: Deadline | None = None,
    ) -> None:
        self.transport = transport
        self.retry_for = retry_for
        self.on_retry = on_retry
        self._deadline = deadline

    def until(self, deadline: Deadline) -> "AsyncSession":
        """A session for a wait. Its calls last through outages and pauses, up to the deadline."""
        return AsyncSession(self.transport, self.retry_for, self.on_retry, deadline)

    def new_backoff(self) -> Backoff:
        if self._deadline and self.retry_for != 0:
            return Backoff(self._deadline, self.on_retry, through_pauses=True)
        return Backoff(Deadline(self.retry_for), self.on_retry, self.retry_for is None)

    async def execute(self, request: Request[T], *, repeatable: bool = False) -> T:
        """`repeatable` marks a mutation that does no harm if it arrives twice."""
        return await self._post(lambda: request, repeatable or request.is_query)

    async def long_poll(self, request_for: Callable[[int], Request[T]]) -> T:
        """`request_for` is given the seconds that the server may wait, anew for each try."""
        deadline = self._deadline or Deadline(0)
        held = Deadline(deadline.poll_seconds - 1)
        data = await self._post(lambda: request_for(deadline.poll_seconds), repeatable=True)
        if held.seconds_left and self.retry_for == 0:
            # A server that is stopping replies early. To ask it again would be a retry.
            deadline.end_now()
        return data

    async def all_pages(
        self, request: Request[T], page_of: Callable[[T], Connection[Node] | None]
    ) -> list[Node]:
        """The request's document takes the cursor to go on from as `$after`."""
        nodes: list[Node] = []
        while page := page_of(await self.execute(request)):
            nodes += page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                break
            cursor = {"after": page["pageInfo"]["endCursor"]}
            request = Request(request.document, request.variables | cursor)
        return nodes

    async def retried(self, attempt: AsyncAttempt[T], repeatable: bool = True) -> T:
        """Calls `attempt` until it succeeds, or its refusal is final."""
        backoff = self.new_backoff()
        while True:
            try:
                return await attempt()
            except Refusal as refusal:
                delay = backoff.delay_after(refusal, repeatable)
            await sleep(delay)

    async def _post(self, request: Callable[[], Request[T]], repeatable: bool) -> T:
        async def attempt() -> T:
            data: T = data_of(await self.transport.post(request().body))
            return data

        return await self.retried(attempt, repeatable)
