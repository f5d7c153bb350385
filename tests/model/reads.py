"""Every query, held against what the model says that one account sees."""

from contextlib import nullcontext

from tests.model.shown import (
    ASK,
    BOARD,
    CHANNEL,
    ENTRY,
    GROUP,
    MESSAGE,
    shown_ask,
    shown_board,
    shown_channel,
    shown_entry,
    shown_group,
    shown_message,
)
from tests.model.steps import MISSING_HANDLE, MISSING_ID, NOT_FOUND
from tests.support.clients import refused
from tests.support.files import download

LISTS = f"""{{
    viewer {{ organizations {{ id members {{ nodes {{ account {{ handle }} role }} }} }} }}
    accounts(first: 200) {{ totalCount nodes {{ handle }} }}
    channelGroups {{ id channels {{ nodes {{ id }} }} }}
    channels(first: 200, includeArchived: true) {{ totalCount nodes {{ {CHANNEL} }} }}
    agentBoards(first: 100) {{ totalCount nodes {{ board {{ {BOARD} }} asks {{ id }} }} }}
    asks(first: 200) {{ totalCount nodes {{ id state mayAnswer }} }}
    forMe: asks(first: 200, forMe: true) {{ totalCount nodes {{ id }} }}
    searchMessages(query: "words", first: 200) {{ totalCount nodes {{ message {{ id state }} }} }}
    inbox(first: 200) {{ totalCount nodes {{ reason message {{ id channelId }} ask {{ id }} }} }}
    blockers {{ reason ask {{ id }} }}
}}"""


def same(found, expected, what):
    assert found == expected, f"{what}: found {found}, but the model has {expected}"


def same_by_id(found, expected, what):
    same(sorted(found), sorted(expected), what)
    for id in found:
        same(found[id], expected[id], f"{what} {id}")


async def check_lists(world, client):
    who, data = client.handle, await client.execute(LISTS)
    joined = world.joined(who)

    def nodes(field):
        same(data[field]["totalCount"], len(data[field]["nodes"]), f"{who}'s count of {field}")
        return data[field]["nodes"]

    def check(what, found, expected):
        same(sorted(found), sorted(expected), f"{who}'s {what}")

    roles = {
        org["id"]: {m["account"]["handle"]: m["role"] for m in org["members"]["nodes"]}
        for org in data["viewer"]["organizations"]
    }
    same(roles, {org: world.roles[org] for org in world.orgs(who)}, f"{who}'s organizations")
    check("accounts", [a["handle"] for a in nodes("accounts")], world.seen_accounts(who))

    seen = world.seen_channels(who)
    expected = {channel.id: shown_channel(world, who, channel) for channel in seen}
    same_by_id({c["id"]: c for c in nodes("channels")}, expected, f"{who}'s channels")
    groups = [group.id for group in world.groups.values() if world.sees_group(who, group)]
    check("groups", [group["id"] for group in data["channelGroups"]], groups)
    for group in data["channelGroups"]:
        inside = [c.id for c in seen if c.group == group["id"] and not c.archived]
        check("channels of a group", [c["id"] for c in group["channels"]["nodes"]], inside)

    reachable = [ask for ask in world.asks.values() if ask.channel in joined]
    asks = [ask for ask in reachable if world.messages[ask.message].state != "DELETED"]
    pending = [ask for ask in asks if ask.state == "PENDING"]
    mine = [ask.id for ask in pending if world.may_answer(who, ask)]
    listed = [tuple(ask.values()) for ask in nodes("asks")]
    check("asks", listed, [(ask.id, ask.state, ask.id in mine) for ask in asks])
    check("asks to answer", [ask["id"] for ask in nodes("forMe")], mine)
    blocking = [ask.id for ask in pending if world.is_agent(ask.author)]
    asking = [one["ask"]["id"] for one in data["blockers"] if one["reason"] != "WORK"]
    check("blockers", asking, blocking)

    agents = sorted(world.seen_agents(who))
    boards = [view["board"] for view in nodes("agentBoards")]
    same(boards, [shown_board(world, agent) for agent in agents], f"{who}'s boards")
    shown = [a.id for a in asks if a.author in agents and a.state in ("PENDING", "ANSWERED")]
    check("asks on boards", [a["id"] for view in nodes("agentBoards") for a in view["asks"]], shown)

    messages = [message for message in world.messages.values() if message.channel in joined]
    hits = [hit["message"] for hit in nodes("searchMessages")]
    assert all(world.messages[hit["id"]].channel in joined for hit in hits), (who, hits)
    finished = [hit["id"] for hit in hits if hit["state"] != "STREAMING"]
    check("search", finished, [m.id for m in messages if m.state == "PUBLISHED"])

    # Only the notice that a lease was released has no message.
    items = [item for item in nodes("inbox") if item["message"] or item["reason"] != "WORK"]
    assert all(item["message"]["channelId"] in joined for item in items), (who, items)
    mentions = [item["message"]["id"] for item in items if item["reason"] == "MENTION"]
    check("mentions", mentions, [message.id for message in messages if message.mentioned == who])
    asked = {item["ask"]["id"] for item in items if item["reason"] == "ASK"}
    assert {a.id for a in pending if who in a.to} <= asked <= set(mine), (who, asked, mine)
    ended = {item["ask"]["id"] for item in items if item["reason"] == "ANSWER"}
    own = [ask for ask in reachable if ask.author == who]
    check("answers", ended, [ask.id for ask in own if ask.answer_unread])


def _page(nodes):
    return {"totalCount": len(nodes), "nodes": nodes}


def _roster(world, who, vantage, scope):
    fleet = {a for a in world.seen_agents(who) if world.user_of(a) == world.user_of(vantage)}
    if not world.is_agent(vantage):
        return fleet
    centre = world.accounts[vantage]
    fleet = {a for a in fleet if world.accounts[a].org == centre.org}
    if scope == "SUBTREE":
        return {a for a in fleet if vantage in [a, *world.above(a)]}
    if scope == "NEIGHBORHOOD":
        near = (vantage, centre.parent)
        return {a for a in fleet if a == centre.parent or world.accounts[a].parent in near}
    return fleet


def lookups(world, who, random):
    """For each query with a target: a call, its target, whether that is hidden, and the reply."""
    joined = world.joined(who)

    def some(things):
        return random.sample(list(things.values()), min(len(things), 1))

    for channel in some(world.channels):
        seen = world.sees_channel(who, channel)
        yield "channel", CHANNEL, {"id": channel.id}, seen, shown_channel(world, who, channel)
        inside, target = channel.id in joined, {"channelId": channel.id}
        history = [m for m in world.messages.values() if m.channel == channel.id][::-1]
        page = _page([shown_message(world, who, message) for message in history])
        yield "messages", f"totalCount nodes {{ {MESSAGE} }}", target, inside, page
        count = sum(t.channel == channel.id and not t.archived for t in world.topics.values())
        yield "topics", "totalCount", target, inside, {"totalCount": count}
        said = sum(message.state == "PUBLISHED" for message in history)
        if all(message.state != "STREAMING" for message in history):
            search = target | {"query": "words"}
            yield "searchMessages", "totalCount", search, inside, {"totalCount": said}
        if seen:
            nested = {"messages": {"totalCount": len(history) * inside}}
            yield "channel", "messages { totalCount }", {"id": channel.id}, True, nested
    for message in some(world.messages):
        shown = shown_message(world, who, message)
        yield "message", MESSAGE, {"id": message.id}, message.channel in joined, shown
    for ask in some(world.asks):
        yield "ask", ASK, {"id": ask.id}, ask.channel in joined, shown_ask(world, who, ask)
    for group in some(world.groups):
        seen = world.sees_group(who, group)
        yield "channelGroup", GROUP, {"ref": group.name}, seen, shown_group(world, who, group.id)
        count = sum(c.group == group.id and not c.archived for c in world.seen_channels(who))
        yield "channels", "totalCount", {"groupId": group.id}, seen, {"totalCount": count}
    for agent in some({a: a for a in sorted(world.seen_agents(who)) if world.accounts[a].parent}):
        entries = [shown_entry(world, who, a) for a in sorted(_roster(world, who, agent, "OWNER"))]
        arguments = {"vantage": agent, "scope": "OWNER"}
        yield "roster", f"totalCount nodes {{ {ENTRY} }}", arguments, True, _page(entries)
    for account in some(world.accounts):
        handle, scope = account.handle, random.choice(["NEIGHBORHOOD", "SUBTREE", "OWNER"])
        seen = handle in world.seen_accounts(who)
        yield "account", "handle", {"handle": handle}, seen, {"handle": handle}
        entries = [shown_entry(world, who, a) for a in sorted(_roster(world, who, handle, scope))]
        arguments = {"vantage": handle, "scope": scope}
        yield "roster", f"totalCount nodes {{ {ENTRY} }}", arguments, seen, _page(entries)
        if not world.is_agent(who):
            is_master = who == "admin" and not account.retired
            holds = handle == who or world.in_owner_set(who, handle) or is_master
            yield "apiKeys", "__typename", {"handle": handle}, holds, [{"__typename": "ApiKey"}]


async def check_lookups(world, client, random):
    for field, selection, arguments, visible, expected in lookups(world, client.handle, random):
        found = await client.query(field, selection, **arguments)
        what = f"{client.handle}'s {field}({arguments})"
        if not visible:
            target = next(iter(arguments))
            missing = MISSING_ID if target in ("id", "channelId", "groupId") else MISSING_HANDLE
            expected = await client.query(field, selection, **arguments | {target: missing})
            assert not expected or expected["totalCount"] == 0, what
        same(found, expected, what)


async def check_downloads(world, client):
    who = client.handle
    for file in world.uploads.values():
        if message := world.messages.get(file.message):
            may = message.state != "DELETED" and world.takes_part(who, message.channel)
        else:
            may = who == file.uploader
        with nullcontext() if may else refused(NOT_FOUND):
            same(await download(client, {"id": file.id}), file.content, f"{who}'s {file}")
