"""The event stream, across lost connections."""

from collections.abc import AsyncGenerator

from crewline.client import operations
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.asynchronous.subscriptions import subscribe
from crewline.client.retries import Deadline
from crewline.client.transports.async_io import sleep
from crewline.client.types import Event
from crewline.core.errors import Code, Refusal

_RESUBSCRIBE_SECONDS = 0.1


async def follow_events(
    session: AsyncSession,
    cursor: str | None,
    channel_ids: list[str] | None,
    pieces: bool,
    presence: bool,
) -> AsyncGenerator[Event, None]:
    backoff = session.until(Deadline(None)).new_backoff()
    has_lost_access = False
    while True:
        try:
            request = operations.events(
                after=cursor, channels=channel_ids, pieces=pieces, presence=presence
            )
            async with subscribe(session.transport, request) as replies:
                async for reply in replies:
                    cursor, has_lost_access = reply["comms"]["cursor"], False
                    backoff.reset()
                    yield reply["comms"]
            # The server ends a stream with ResyncRequired, whose cursor is where to go on.
            delay = _RESUBSCRIBE_SECONDS
        except Refusal as refusal:
            if refusal.code is Code.NOT_FOUND and not has_lost_access:
                # Access went while the event was being read. A replay leaves that event out.
                has_lost_access, delay = True, 0
            else:
                delay = backoff.delay_after(refusal)
        await sleep(delay)
