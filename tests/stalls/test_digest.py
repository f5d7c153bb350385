"""`digest` and `blockers`, in the API and on the command line."""

from datetime import datetime

from tests.fleet.test_blockers import wait_for
from tests.fleet.test_work_items import add, claim, update
from tests.support.talk import answer, ask, from_now

COUNTS = "decisionCount finishedCount failedCount blockers { what } stalls { kind }"


async def test_the_digest_says_what_was_decided_done_and_is_stuck(
    database, later, terminal, ana, bo, scout
):
    home = await scout.home()
    await answer(ana, await ask(scout, home, {"text": "Old?", "options": [{"label": "Yes"}]}))
    await database.advance_clock(minutes=1)
    left = from_now(database)
    await answer(ana, await ask(scout, home))
    await ask(scout, home, {"text": "Deploy?"}, expiresAt=from_now(database, seconds=30))
    for title, state in (("Port it", "DONE"), ("Test it", "FAILED")):
        item = await add(scout, home, title)
        await claim(scout, id=item)
        await update(scout, item, state=state, note=f"{state}\nFinished (9)")
    await wait_for(scout, {"on": "AGENT", "agent": "reveiwer", "what": "A review"})
    await later(scout, minutes=6)

    found = await ana.query("digest", "decisions { state answeredBy { handle } }", since=left)
    assert [tuple(one.values()) for one in found["decisions"]] == [
        ("EXPIRED", None),
        ("ANSWERED", {"handle": "ana"}),
    ]
    assert not any((await bo.query("digest", COUNTS, since=left)).values())

    shell = terminal.of(ana)
    text = await shell.text("digest", "--since", " 8H")
    headings = [line for line in text.splitlines()[1:] if line and not line.startswith(" ")]
    assert headings == ["Stalled (1)", "Blocked (1)", "Failed (1)", "Decisions (3)", "Finished (1)"]
    for words in ("@ana answered @scout", "Answer: Yes", "Nobody answered", "@reveiwer (unknown)"):
        assert words in text
    shown = await shell.json("digest", "--since", "2020-01-31")
    assert [shown[part][0]["title"] for part in ("finished", "failed")] == ["Port it", "Test it"]
    assert (await shell.json("blockers"))["blockers"][0]["on_unknown"] == "reveiwer"
    assert await terminal.of(bo).text("blockers") == "Nobody is blocked.\n"

    since = datetime.fromisoformat((await shell.json("digest", "--since", "23:59"))["since"])
    assert 0 <= (datetime.now().astimezone() - since).total_seconds() <= 25 * 3600
    for wrong in ("8", "soon", "25:00", "2999-01-01", "99999999d"):
        assert "Write a past time" in (await shell.run("digest", "--since", wrong)).stderr
