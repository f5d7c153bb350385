import pytest

from crewline import Refusal
from crewline.store.events.positions import LogPosition
from tests.client.conftest import call, step, stop


async def next_post(events):
    while (event := await step(events))["type"] != "MessagePosted":
        pass
    return event


async def test_events_go_on_from_their_cursor_after_a_restart(crew, server, ana, scout):
    ops, home = await ana.channel("ops", scout), await scout.home()
    events = crew.events(channels=["#ops"])
    assert (await step(events))["type"] == "CaughtUp"
    await ana.post(ops, "one")
    first = await next_post(events)

    await server.restart()
    for channel, text in [(ops, "two"), (home, "elsewhere"), (ops, "three")]:
        await ana.post(channel, text)
    later = [await next_post(events), await next_post(events)]
    assert [event["message"]["text"] for event in [first, *later]] == ["one", "two", "three"]

    resumed = crew.events(after=first["cursor"], channels=["#ops"])
    assert await next_post(resumed) == later[0]
    await stop(resumed)

    await ana.mutate("retireAgent", "id", handle="scout")
    with pytest.raises(Refusal, match="does not accept this credential"):
        await next_post(events)


async def test_a_lost_cursor_is_reported_and_the_stream_goes_on(crew, ana, scout):
    present = LogPosition.of(await call(crew.event_cursor))
    events = crew.events(after=present._replace(number=present.number + 1_000).cursor)
    assert (await step(events))["type"] == "ResyncRequired"
    await ana.post(await scout.home(), "meanwhile")
    assert (await next_post(events))["message"]["text"] == "meanwhile"
    await stop(events)
