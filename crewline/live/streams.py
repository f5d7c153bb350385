"""One caller's stream of events: the log up to now, then live."""

from collections.abc import AsyncGenerator

from crewline.live.hub import Hub
from crewline.store import event_log
from crewline.store.callers import Caller
from crewline.store.events import Event, Place


async def follow(
    hub: Hub, caller: Caller, after: Place | None, channel_ids: frozenset[int] | None
) -> AsyncGenerator[Event]:
    only = event_log.Filter(channel_ids)
    wants = None if channel_ids is None else lambda event: event.about_id in channel_ids
    announced = False
    with hub.listening(caller, wants) as listener:
        while True:
            # The queue fills from before the head is read, so the two overlap and leave no gap.
            listener.catch_up()
            head = await hub.head()
            place = after or head
            while place != head:
                batch = await hub.database.run(event_log.replay, caller, only, place, head)
                if batch is None:
                    yield Event.marker("ResyncRequired", head)
                    return
                for event in batch.events:
                    if listener.ended:
                        raise listener.ended
                    yield event
                place = batch.end
                del batch  # an idle subscriber should not hold its last batch
            if not announced:
                announced = True
                yield Event.marker("CaughtUp", head)

            queue = listener.queue
            while not listener.fell_behind:
                if not queue:
                    await listener.news()
                elif (event := queue.popleft()).place > place:
                    place = event.place
                    yield event
            after = place
