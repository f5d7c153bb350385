import json

from crewline.gateway.work_tools import TOOLS
from tests.support.clients import refused
from tests.support.mcp import use


def test_the_two_tools_are_small():
    listed = [
        {"name": t.name, "description": t.description, "inputSchema": t.schema} for t in TOOLS
    ]
    assert len(json.dumps(listed, separators=(",", ":"))) / 4 < 450


async def test_a_handover_and_a_turn_at_a_lease(ana, scout):
    tester = await ana.agent("tester")
    await ana.channel("port", scout, tester)
    item = await use(scout, "work", action="add", channel="port", title="Port", description="All")
    assert (await use(scout, "work", action="claim"))["description"] == "All"
    await use(scout, "lease", action="take", scope="api", paths="src")
    handed = await use(
        scout, "work", action="release", id=item["id"], assignee="tester", note="Half"
    )
    assert handed["told"] == "@tester"
    assert "ready for you" in (await use(tester, "inbox"))["items"][0]["notice"]
    notes = (await use(tester, "work", action="claim"))["notes"]
    assert notes == [{"from": "scout", "handed_over": "Half"}]
    assert "No item is ready" in (await use(tester, "work", action="claim"))["note"]

    with refused("FAILED_PRECONDITION", "@scout holds src"):
        await use(tester, "lease", action="take", scope="api", paths=["src/a.py"])
    queued = await use(tester, "lease", action="take", scope="api", paths=["src/a.py"], queue=True)
    assert queued["queued"]
    await use(scout, "lease", action="release")
    [held] = (await use(scout, "lease"))["leases"]
    assert (held["holder"], held.get("queued")) == ("tester", None)
    with refused("INVALID_ARGUMENT", "takes no note"):
        await use(tester, "work", id=item["id"], note="done")
    await use(tester, "work", action="done", id=item["id"])
    assert await use(scout, "work") == {"items": []}
