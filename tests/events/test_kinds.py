"""Events are declared once, and one that cannot be shown holds up no other."""

import re

from crewline.core.event_kinds import EventKind
from tests.support.clients import printed_schema
from tests.support.manual import ROOT
from tests.support.talk import logged, posted_texts


def test_every_emitted_kind_is_declared_and_every_declared_one_is_emitted():
    sources = [*ROOT.glob("migrations/rules/*.sql"), *ROOT.glob("store/**/*.py")]
    text = "".join(path.read_text() for path in sources)
    in_sql = {name.upper() for name in re.findall(r"\bemit_(\w+)\(", text)}
    in_python = set(re.findall(r"emit\(\s*db,\s*EventKind\.(\w+)", text))
    assert in_sql | in_python == set(EventKind.__members__)
    assert "INTO pending_events" not in text


def test_every_kind_that_somebody_hears_has_its_type():
    schema = printed_schema()
    types = {one.name for one in schema.get_possible_types(schema.type_map["CommsEvent"])}
    logged_types = {kind.type_name for kind in EventKind if kind.audience != "nobody"}
    assert types == logged_types | {"CaughtUp", "ResyncRequired", "MessageGrew"}


async def test_an_event_whose_subject_is_gone_is_skipped(database, ana, bo, room, caplog):
    caplog.set_level("INFO", "crewline.store.events")
    cursor = await bo.query("eventCursor")
    async with bo.subscribe() as live:
        async with database.connect() as connection:
            await connection.execute(f"SELECT emit_message_posted({room}::bigint, 1, NULL)")
        await ana.post(room, "after it")
        assert (await live.next("MessagePosted"))["message"]["text"] == "after it"
    async with bo.subscribe(after=cursor) as resumed:
        assert posted_texts(resumed.replayed) == ["after it"]
    assert posted_texts(await logged(bo, cursor)) == ["after it"]
    [first] = await bo.nodes("events", "__typename", after=cursor, first=1)
    assert first == {"__typename": "MessagePosted"}
    assert "Skipping event" in caplog.text


async def test_presence_goes_only_to_subscribers_that_select_it(ana, scout):
    home, cursor = await scout.home(), await ana.query("eventCursor")
    selecting = "__typename ... { ... on AgentPresenceChanged { cursor } }"
    async with ana.subscribe("__typename") as plain, ana.subscribe(selecting) as watching:
        await scout.mutate("setPresence", "presence", working=True)
        await scout.post(home, "done")
        heard = [await stream.until("MessagePosted") for stream in (plain, watching)]
    async with ana.subscribe("__typename", after=cursor) as resumed:
        heard.append(resumed.replayed)
    presence = [any(one["__typename"] == "AgentPresenceChanged" for one in some) for some in heard]
    assert presence == [False, True, False]
