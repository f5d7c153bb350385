"""Every kind of stored thing, and how it must still work after an upgrade."""

import base64
import hmac
import json
from datetime import UTC, datetime, timedelta

from aiohttp import web

from tests.integrations import helpers as outside
from tests.support.clients import refused
from tests.support.processes import next_line, started
from tests.support.puzzles import solve
from tests.support.talk import (
    acknowledge_all,
    answer,
    ask,
    ask_block,
    ask_state,
    found,
    patch_board,
    post_asks,
    posted_texts,
    stream,
)
from tests.support.waiting import eventually
from tests.upgrade.cases import case, new_code, redeemed, signed_in

AWKWARD = "tab\tline\n\\.\nback\\slash \\N 'quote' \"double\" Café 日本語の文 🙂"
LOOP_GUARD_ITEMS = 4


@case()
async def accounts_and_credentials(old):
    ida, ivo = await old.users("Accounts", "ida", "ivo", password="correct horse", role="ADMIN")
    lead = await ida.agent("lead", displayName="The Léad")
    paused = await ida.agent("paused", parent="lead", approved=False)
    below = await ida.agent("below", parent="paused")
    poor, retired = await ivo.agent("poor", funded=False), await ivo.agent("retired")
    await retired.post(await retired.home(), "last words")
    await ivo.mutate("retireAgent", "id", handle="retired")
    await ida.mutate("createApiKey", "id", handle="ida", label="laptop")
    challenge = await poor.mutate("requestChallenge", "id question")
    session = await signed_in(old.server, "ida", "correct horse")
    code = (await ivo.mutate("createSignInCode", "code", handle="ivo"))["code"]
    with refused("UNAUTHENTICATED"):
        await signed_in(old.server, "ivo", "a wrong guess")
    old.readers += [session, ivo, lead, below, poor]

    async def check(server, _):
        assert await signed_in(server, "ida", "correct horse")
        assert (await redeemed(server, code)).handle == "ivo"
        solved = {"id": challenge["id"], "answer": solve(challenge["question"])}
        assert await poor.on(server).mutate("answerChallenge", **solved) > 0
        with refused("UNAUTHENTICATED"):
            await retired.on(server).balance()
        await ida.on(server).mutate("setAgentApproval", "id", handle=paused.handle, approved=True)
        assert await below.on(server).post(await below.on(server).home(), "awake")

    return check


@case()
async def channels_and_messages(old):
    ana, bo = await old.users("Talk", "ana", "bo")
    scout, rover = await ana.agent("scout"), await bo.agent("rover")
    shared = await ana.group("eng", visibility="SHARED")
    await ana.channel("svc", groupId=await ana.group("inner", parentId=shared), access="PUBLIC")
    await ana.channel("mine", groupId=await ana.group("own"))
    await ana.channel("tree", anchor="scout", membership="TREE")
    await rover.post((await rover.mutate("openDefaultChannel", "id", agent="rover"))["id"], "hi")
    await scout.post(await scout.direct(rover), "between agents, and their overseers")
    shelved = await bo.channel("shelved", displayName="On the shelf")
    await bo.post(shelved, "rollback plan")
    await bo.mutate("updateChannel", "id", id=shelved, archived=True)

    log = await ana.channel("log", scout, bo, rover)
    await rover.mutate("setSubscribed", "id", channelId=log, subscribed=True)
    first = await scout.post(log, f"@ana {AWKWARD}", idempotencyKey="once")
    cursor = await ana.query("eventCursor")
    await bo.post(log, "We deployed a green build", replyTo=first)
    edited = await ana.post(log, "on Monday", topic="Release")
    await ana.mutate("editMessage", "id", id=edited, text="on Friday, with parse_config.py")
    await bo.mutate("deleteMessage", "id", id=await bo.post(log, "taken back", topic="old"))
    topics = {one["name"]: one["id"] for one in await bo.nodes("topics", "id name", channelId=log)}
    await bo.mutate("updateTopic", "id", id=topics["old"], archived=True)
    content = "a line\r\n\tof a file \\N\n" * 2000
    blocks = [{"text": "attached"}, {"file": {"name": "a.txt", "content": content}}, ask_block()]
    attached = await scout.post(log, blocks=blocks, idempotencyKey="blocks")
    streaming = await rover.post(log, "half a", streaming=True)
    await bo.mutate("markRead", "id", messageId=first)
    page = await ana.query("messages", "pageInfo { endCursor }", channelId=log, first=5)
    old.readers += [ana, bo, scout, rover]

    async def check(server, _):
        user, agent = ana.on(server), scout.on(server)
        assert await agent.post(log, f"@ana {AWKWARD}", idempotencyKey="once") == first
        assert await agent.post(log, blocks=blocks, idempotencyKey="blocks") == attached
        with refused("ALREADY_EXISTS"):
            await agent.post(log, "other words", idempotencyKey="once")
        whole = "blocks { ... on FileBlock { content(limit: 100000) } }"
        assert (await user.query("message", whole, id=attached))["blocks"][1]["content"] == content
        assert await user.texts(log, after=page["pageInfo"]["endCursor"]) == [f"@ana {AWKWARD}"]
        assert await found(user, "cafe 日本語") == [first]
        assert await found(user, "friday config") == [edited]
        finished = await stream(rover.on(server), streaming, append=" thought", done=True)
        assert finished == {"text": "half a thought", "state": "PUBLISHED"}
        async with user.subscribe(after=cursor) as events:
            assert events.opening["__typename"] == "CaughtUp"
            assert posted_texts(events.replayed)[0] == "We deployed a green build"
            await agent.post(log, "after the upgrade")
            assert posted_texts([await events.next("MessagePosted")]) == ["after the upgrade"]

    return check


@case()
async def asks_boards_and_inboxes(old):
    [eva] = await old.users("Fleet", "eva")
    ping, pong = await eva.agent("ping"), await eva.agent("pong")
    work = await eva.channel("work", ping, pong)
    options = [{"key": "a", "label": "Café", "description": "first"}, {"key": "b", "label": "B"}]
    which = {"text": "Which?", "options": options, "allowMultiple": True, "recommended": "a"}
    both = {"questionKey": "q1", "optionKeys": ["a", "b"], "text": AWKWARD}
    await answer(eva, await ask(ping, work, which), both)
    await eva.mutate("cancelAsk", "id", askId=await ask(ping, work, to=["pong"]))
    await acknowledge_all(ping)
    soon = datetime.now(UTC) + timedelta(days=1)
    _, pending, _ = await post_asks(
        ping, work, ask_block(expiresAt=soon.isoformat(), ref="ENG-42"), ask_block(to=["pong"])
    )
    waiting = [{"on": "AGENT", "agent": "pong", "what": "a review"}]
    task = {"key": "t", "title": "Ship", "state": "WAITING", "note": "é", "waiting": waiting}
    await patch_board(ping, upsertTasks=[task], focusTaskKey="t", turn=7)
    await patch_board(pong, halt={"kind": "BLOCKED", "reason": "No access"})
    await pong.mutate("setPresence", "presence", working=True, activity="Reading")
    loop = await ping.direct(pong)
    for turn in range(LOOP_GUARD_ITEMS + 2):
        await ping.post(loop, f"turn {turn}")
    old.readers += [eva, ping, pong]

    async def check(server, _):
        await answer(eva.on(server), pending)
        assert await ask_state(ping.on(server), pending) == "ANSWERED"
        assert await eva.on(server).mutate("releaseHeld", channelId=loop) == 2

    return check


@case()
async def sealed_secrets(old):
    [oli] = await old.users("Outside", "oli", role="ADMIN")
    bot, receiver, forge = await oli.agent("bot"), old.receiver, old.forge
    forge.add_issue(7, "A broken build")
    await outside.link(oli, forge, mirrorAsks=True)
    await outside.name_refs(bot, f"{outside.REPOSITORY}#7")
    asked = await outside.ask(bot, await bot.home(), ref=f"{outside.REPOSITORY}#7")
    await outside.mirror(bot, asked, mirrorState="DONE")
    await outside.derived(bot, f"{outside.REPOSITORY}#7", title="A broken build")
    [comment] = forge.comments.values()
    unanswered = comment["body"]
    webhook = await outside.add_webhook(oli, f"{receiver.url}/secret-path", handle="bot")
    receiver.scripted.append(web.Response(status=429, headers={"Retry-After": "3600"}))
    await oli.post(await bot.home(), "still to be delivered")
    await outside.status(oli, webhook["id"], failureCount=1)
    old.readers += [oli, bot]

    async def check(server, _):
        receiver.requests.clear()
        assert await oli.on(server).mutate("retryDeliveries", id=webhook["id"]) == 1
        sent = (await receiver.received())[0]
        assert sent.path == "/secret-path" and b"still to be delivered" in sent.body
        signed = f"{sent.headers['webhook-id']}.{sent.headers['webhook-timestamp']}.".encode()
        key = base64.b64decode(webhook["secret"].removeprefix("whsec_"))
        signature = base64.b64encode(hmac.digest(key, signed + sent.body, "sha256")).decode()
        assert sent.headers["webhook-signature"] == f"v1,{signature}"

        async def is_edited():
            return comment["body"] != unanswered

        comment["body"] = unanswered
        await outside.answer(oli.on(server), asked)
        await eventually(is_edited)
        assert len(forge.comments) == 1

    return check


@case()
async def the_commands_files(old):
    [cleo] = await old.users("Commands", "cleo")
    await old.shell.text("login", f"{old.server.url}/#code={await new_code(old.server, 'cleo')}")

    # A pause between handling an item and acknowledging it leaves the item in the state file.
    listener = await cleo.agent("listener")
    home, go = await listener.home(), old.shell.home / "go"
    await cleo.post(home, "handled before")
    handler = f"echo handling; until [ -e '{go}' ]; do sleep 0.02; done"
    env = old.shell.environment(url=listener.url, key=listener.token)

    async def is_recorded():
        return any(file.stat().st_size for file in old.shell.home.glob(".local/state/crewline/*"))

    async with started(*old.shell.command, "listen", "--exec", handler, env=env) as listening:
        await next_line(listening)
        await cleo.mutate("setAgentApproval", "id", handle="listener", approved=False)
        go.touch()
        await eventually(is_recorded)
    await cleo.mutate("setAgentApproval", "id", handle="listener", approved=True)

    async def check(server, shell):
        assert json.loads(await shell.text("whoami", "--json"))["handle"] == "cleo"
        await cleo.on(server).post(home, "new since")
        agent = {"url": server.url, "key": listener.token}
        handed = await shell.text("listen", "--once", "--exec", "cat", **agent)
        assert "new since" in handed and "handled before" not in handed

    return check
