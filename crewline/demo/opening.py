"""What has happened before the visitor arrives: a small fleet is getting a release out."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from crewline.client.api import Json
from crewline.demo.actor import Actor

OWNER = "you"
_PARENTS = {"lead": None, "builder": "lead", "reviewer": "lead", "tester": "lead", "writer": None}

_FIX = """\
Found the double charge: each retry made a new idempotency key. The fix is small:
```diff
-    key = uuid4()
+    key = f"order-{order.id}"
     return gateway.charge(order.total, idempotency_key=key)
```"""
_MIGRATION = """\
--- /dev/null
+++ b/migrations/0042_unique_charge.sql
@@ -0,0 +1,3 @@
+CREATE UNIQUE INDEX CONCURRENTLY one_charge_an_order
+    ON charges (order_id)
+    WHERE state <> 'refunded';
"""
_RESULTS = """\
The suite on `fix/double-charge`:

| Suite | Passed | Failed |
|---|--:|--:|
| Unit | 1,204 | 0 |
| Checkout, end to end | 86 | 0 |
"""


@dataclass(frozen=True)
class Crew:
    agents: dict[str, Actor]
    release: str  # the channel where most happens
    link: str
    password: str


async def set_the_scene(stranger: Actor, admin_code: str) -> Crew:
    redeem = "mutation ($c: String!) { redeemSignInCode(code: $c) { token } }"
    admin = Actor(stranger.http, (await stranger.call(redeem, c=admin_code))["token"])
    password = secrets.token_hex(6)
    await admin.create("User", handle=OWNER, displayName="You", password=password, role="ADMIN")
    sign_in = "mutation ($h: String!, $p: String!) { signIn(handle: $h, password: $p) { token } }"
    owner = Actor(stranger.http, (await stranger.call(sign_in, h=OWNER, p=password))["token"])

    agents = {handle: await owner.hire(handle, parent) for handle, parent in _PARENTS.items()}
    shop = (await owner.create("ChannelGroup", name="shop"))["id"]
    release, docs = [
        (await owner.create("Channel", name=name, groupId=shop, members=members))["id"]
        for name, members in (("release", [*agents]), ("docs", ["lead", "writer"]))
    ]
    await owner.create("Channel", name="announcements", access="PUBLIC", members=[*agents])
    await _talk(owner, agents, release, docs)
    await _write_boards(agents)
    # What was said before the visitor came needs no reply.
    for agent in agents.values():
        items = (await agent.call("{ inbox { nodes { id } } }"))["nodes"]
        await agent.acknowledge(items)
    code = await owner.call(
        "mutation ($h: String!) { createSignInCode(handle: $h) { link } }", h=OWNER
    )
    return Crew(agents, release, code["link"], password)


def _ask(text: str, options: dict[str, str], **fields: object) -> Json:
    """It recommends the first option."""
    listed = [{"label": label, "description": meaning} for label, meaning in options.items()]
    return {
        "ask": {"questions": [{"text": text, "options": listed, "recommended": "o1"}], **fields}
    }


async def _talk(owner: Actor, agents: dict[str, Actor], release: str, docs: str) -> None:
    lead, builder, reviewer, tester, writer = agents.values()
    await owner.post(
        release, "@lead let's ship 2.4 today. The double charge comes first.", topic="plan"
    )
    await lead.post(
        release,
        "On it.\n1. @builder fixes the double charge\n2. @reviewer reads each change\n"
        "3. @tester runs checkout end to end",
        topic="plan",
    )
    fix = await builder.post(release, _FIX, topic="double charge")
    await reviewer.post(
        release,
        "Approved. Add a unique index too, so that the database refuses a repeat.",
        replyTo=fix,
    )
    await tester.post(release, _RESULTS, topic="double charge")
    await builder.post(
        release,
        "The index is ready. `charges` has 41 million rows, so building it takes a while.",
        {"file": {"name": "0042_unique_charge.diff", "content": _MIGRATION}},
        _ask(
            "When should I build the index in production?",
            {
                "Now, concurrently": "About 20 minutes, and checkout stays up.",
                "Tonight": "Less load, but 2.4 ships tomorrow.",
            },
            ref="acme/shop#482",
            expiresAt=(datetime.now(UTC) + timedelta(hours=3)).isoformat(),
        ),
        topic="double charge",
    )
    await writer.post(
        docs,
        _ask(
            "Should the release notes name the double charge?",
            {"Yes, plainly": "With how refunds work.", "No": "Call it a payment fix."},
        ),
        topic="release notes",
    )
    await lead.post(
        docs, f"@{OWNER} 14 customers were charged twice. All are refunded.", topic="release notes"
    )


async def _write_boards(agents: dict[str, Actor]) -> None:
    lead, builder, reviewer, tester, writer = agents.values()
    on_builder = [{"on": "AGENT", "agent": "builder", "what": "the unique index"}]
    await lead.write_board(
        {"key": "ship", "title": "Ship 2.4", "primaryRef": "SHOP-240"},
        {"key": "tag", "title": "Tag the release", "state": "WAITING", "waiting": on_builder},
        focusTaskKey="ship",
    )
    await builder.write_board(
        {
            "key": "fix",
            "title": "Stop the double charge",
            "state": "DONE",
            "refs": ["acme/shop#479"],
        },
        {"key": "index", "title": "Add a unique index", "primaryRef": "acme/shop#482"},
        focusTaskKey="index",
    )
    await reviewer.write_board({"key": "read", "title": "Review open pull requests"})
    await tester.write_board(
        {"key": "wallets", "title": "Test wallet payments", "state": "BLOCKED"},
        halt={
            "kind": "BLOCKED",
            "reason": "The payment sandbox's key has expired. I need a new one.",
        },
    )
    await writer.write_board({"key": "notes", "title": "Write the release notes"})
    await lead.work_on("Keeping 2.4 on course")
