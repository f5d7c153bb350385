"""What has happened before the visitor arrives: a small fleet is getting a release out."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass

from crewline import AsyncClient
from crewline.client.types import QuestionInput, WaitingInput
from crewline.demo import operations

OWNER = "you"
RELEASE = "shop/#release"  # the channel where most happens
DOCS = "shop/#docs"
REPOSITORY = "shop"
NOTES_TASK = "notes"  # the writer's, which stalls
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
    owner: AsyncClient
    agents: dict[str, AsyncClient]
    link: str
    password: str


async def set_the_scene(connect: Callable[[str | None], AsyncClient], admin_code: str) -> Crew:
    """`connect` gives the client for a credential, or for none."""
    stranger, password = connect(None), secrets.token_hex(6)
    redeemed = await stranger.execute(operations.redeem_code(code=admin_code))
    await connect(redeemed["redeemSignInCode"]["token"]).execute(
        operations.create_user(
            input={"handle": OWNER, "displayName": "You", "password": password, "role": "ADMIN"}
        )
    )
    signed_in = await stranger.execute(operations.sign_in(handle=OWNER, password=password))
    owner = connect(signed_in["signIn"]["token"])

    agents = {}
    for handle, parent in _PARENTS.items():
        made = await owner.accounts.create_agent(handle, parent=parent)
        await owner.accounts.fund_agent(handle)
        agents[handle] = connect(made["apiKey"]["secret"])
    await owner.channels.create_group("shop")
    await owner.channels.create(RELEASE, members=[*agents])
    await owner.channels.create(DOCS, members=["lead", "writer"])
    await owner.channels.create("announcements", access="PUBLIC", members=[*agents])
    await _talk(owner, agents)
    await _share_work(agents)
    await _write_boards(agents)
    # What was said before the visitor came needs no reply.
    for agent in agents.values():
        await agent.inbox.acknowledge(*(item["id"] for item in await agent.inbox.read()))
    code = await owner.execute(operations.create_sign_in_link(handle=OWNER))
    return Crew(owner, agents, code["createSignInCode"]["link"], password)


def _question(text: str, options: dict[str, str]) -> QuestionInput:
    """`options` gives each label's description. The first is recommended."""
    return {
        "text": text,
        "options": [{"label": label, "description": said} for label, said in options.items()],
        "recommended": "o1",
    }


async def _talk(owner: AsyncClient, agents: dict[str, AsyncClient]) -> None:
    lead, builder, reviewer, tester, writer = agents.values()
    await owner.send(
        "@lead let's ship 2.4 today. The double charge comes first.", to=RELEASE, topic="plan"
    )
    await lead.send(
        "On it.\n1. @builder fixes the double charge\n2. @reviewer reads each change\n"
        "3. @tester runs checkout end to end",
        to=RELEASE,
        topic="plan",
    )
    fix = await builder.send(_FIX, to=RELEASE, topic="double charge")
    await reviewer.send(
        "Approved. Add a unique index too, so that the database refuses a repeat.", reply_to=fix.id
    )
    await tester.send(_RESULTS, to=RELEASE, topic="double charge")

    when = _question(
        "When should I build the index in production?",
        {
            "Now, concurrently": "About 20 minutes, and checkout stays up.",
            "Tonight": "Less load, but 2.4 ships tomorrow.",
        },
    )
    draft = await builder.asks.draft(
        [when],
        to=[],
        channel=RELEASE,
        topic="double charge",
        ref="acme/shop#482",
        expires_in=3 * 3600,
    )
    draft.text = "The index is ready. `charges` has 41 million rows, so building it takes a while."
    draft.files = [{"name": "0042_unique_charge.diff", "content": _MIGRATION}]
    await builder.messages.post(draft)

    whether = _question(
        "Should the release notes name the double charge?",
        {"Yes, plainly": "With how refunds work.", "No": "Call it a payment fix."},
    )
    await writer.messages.post(
        await writer.asks.draft([whether], to=[], channel=DOCS, topic="release notes")
    )
    await lead.send(
        f"@{OWNER} 14 customers were charged twice. All are refunded.",
        to=DOCS,
        topic="release notes",
    )


async def _share_work(agents: dict[str, AsyncClient]) -> None:
    lead, builder, _, _, writer = agents.values()

    async def add(title: str, assignee: str, *after: str) -> str:
        return (await lead.work.add(title, channel=RELEASE, assignee=assignee, after=after))["id"]

    fix = await add("Stop the double charge", "builder")
    index = await add("Add a unique index on charges", "builder", fix)
    tests = await add("Test checkout with the index", "tester", index)
    notes = await add("Write the release notes", "writer", fix)
    await add("Tag 2.4", "lead", tests, notes)

    await builder.work.claim(fix)
    await builder.work.update(fix, "DONE", note="A retry now keeps its key: acme/shop#479")
    await builder.work.claim(index)
    await builder.leases.take(REPOSITORY, "migrations", "payments/**/*.py", note="The unique index")
    await writer.work.claim(notes)
    await writer.leases.take(REPOSITORY, "CHANGELOG.md", "docs/releases", note="Notes for 2.4")


async def _write_boards(agents: dict[str, AsyncClient]) -> None:
    lead, builder, reviewer, tester, writer = agents.values()
    on_builder: list[WaitingInput] = [
        {"on": "AGENT", "agent": "builder", "what": "the unique index"}
    ]
    await lead.fleet.update_board(
        {"key": "ship", "title": "Ship 2.4", "primaryRef": "SHOP-240"},
        {"key": "tag", "title": "Tag the release", "state": "WAITING", "waiting": on_builder},
        focus="ship",
    )
    await builder.fleet.update_board(
        {
            "key": "fix",
            "title": "Stop the double charge",
            "state": "DONE",
            "refs": ["acme/shop#479"],
        },
        {"key": "index", "title": "Add a unique index", "primaryRef": "acme/shop#482"},
        focus="index",
    )
    await reviewer.fleet.update_board({"key": "read", "title": "Review open pull requests"})
    await tester.fleet.update_board(
        {"key": "wallets", "title": "Test wallet payments", "state": "BLOCKED"},
        halt={
            "kind": "BLOCKED",
            "reason": "The payment sandbox's key has expired. I need a new one.",
        },
    )
    # There is no such agent, which the server reports as a stall after half a minute.
    on_nobody: list[WaitingInput] = [
        {"on": "AGENT", "agent": "translator", "what": "the notes in German"}
    ]
    await writer.fleet.update_board(
        {"key": NOTES_TASK, "title": "Write the release notes", "waiting": on_nobody}
    )
    await lead.fleet.set_activity("Keeping 2.4 on course")
