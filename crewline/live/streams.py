"""One caller's stream of events: the log up to now, then live."""

from collections.abc import AsyncGenerator, Callable

from crewline.live.hub import Hub
from crewline.live.pieces import PieceTracker
from crewline.store.accounts.callers import Caller
from crewline.store.events import replay
from crewline.store.events.entries import Event
from crewline.store.events.positions import LogPosition


async def follow(
    hub: Hub,
    caller: Caller,
    after: LogPosition | None,
    only: replay.Filter,
    *,
    as_pieces: bool = False,
    send_now: Callable[[Event], bool] | None = None,
) -> AsyncGenerator[Event]:
    """While the stream is idle, a live event goes to `send_now`, and is yielded if that fails."""
    channel_ids = only.channel_ids
    wants = None if channel_ids is None else lambda event: event.about_id in channel_ids
    pieces = PieceTracker() if as_pieces else None
    announced = False
    position: LogPosition

    def outgoing(event: Event) -> Event:
        return pieces.sent(event) if pieces else event

    def push(event: Event) -> bool:
        nonlocal position
        if event.position > position:
            if not send_now or not send_now(pieces.shortened(event) if pieces else event):
                return False
            position = outgoing(event).position
        return True

    with hub.listening(caller, wants, only.with_presence) as listener:
        listener.push = push
        while True:
            # The queue fills from before the head is read, so the two overlap and leave no gap.
            listener.catch_up()
            head = await hub.head()
            position = after or head
            while position != head:
                batch = await hub.database.run_for(
                    caller.id, replay.replay, caller, only, position, head
                )
                if batch is None:
                    yield Event.marker("ResyncRequired", head)
                    return
                for event in batch.events:
                    if listener.ended:
                        raise listener.ended
                    yield outgoing(event)
                position = batch.end
                del batch  # an idle subscriber should not hold its last batch
            if not announced:
                announced = True
                yield Event.marker("CaughtUp", head)

            queue = listener.queue
            while not listener.fell_behind:
                if not queue:
                    await listener.news()
                elif (event := queue.popleft()).position > position:
                    position = event.position
                    yield outgoing(event)
            after = position
