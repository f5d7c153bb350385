"""What is selected of each kind of object, and what the model says that this gives."""

GROUP = "id parent { id parent { id } }"
CHANNEL = f"""
    id name archived deserted reclaimable joined group {{ {GROUP} }} anchor {{ handle }}
    members(first: 30) {{ nodes {{ account {{ handle }} }} }}
"""
MESSAGE = """
    id channelId text state pinned topic { id } reactions { emoji accounts { handle } }
    blocks { ... on Ask { id state cancelReason } ... on Attachment { id size } }
    replyTo { id text state } channel { id name anchor { handle } }
"""
ASK = f"state cancelReason message {{ {MESSAGE} }} channel {{ id }}"
BOARD = "agent { handle } tasks { key }"
ENTRY = "agent { handle } parent { handle }"
# These show another object, whose changes come in no event about this one.
NESTED = ("anchor", "replyTo", "channel")


def _if_seen(world, who, handle):
    return {"handle": handle} if handle and world.sees_account(who, handle) else None


def shown_group(world, who, group_id, levels=2):
    if not (group_id and world.sees_group(who, world.groups[group_id])):
        return None
    if not levels:
        return {"id": group_id}
    parent = shown_group(world, who, world.groups[group_id].parent, levels - 1)
    return {"id": group_id, "parent": parent}


def shown_channel(world, who, channel):
    participants = world.participants(channel)
    return {
        "id": channel.id,
        "name": channel.name,
        "archived": channel.archived,
        "deserted": channel.deserted,
        "reclaimable": world.may_take_back(who, channel),
        "joined": who in participants,
        "group": shown_group(world, who, channel.group),
        "anchor": _if_seen(world, who, channel.anchor),
        "members": {"nodes": [{"account": {"handle": each}} for each in sorted(participants)]},
    }


def shown_message(world, who, message):
    asks = [
        {"id": ask.id, "state": ask.state, "cancelReason": ask.cancel_reason}
        for ask in world.asks.values()
        if ask.message == message.id
    ]
    files = [
        {"id": file.id, "size": len(file.content)}
        for file in world.uploads.values()
        if file.message == message.id
    ]
    reacted = {}
    for emoji, handle in message.reactions:
        reacted.setdefault(emoji, []).append({"handle": handle})
    channel, quoted = world.channels[message.channel], world.messages.get(message.reply_to)
    anchor = _if_seen(world, who, channel.anchor)
    return {
        "id": message.id,
        "channelId": message.channel,
        "text": message.text,
        "state": message.state,
        "pinned": message.pinned,
        "topic": {"id": message.topic},
        "reactions": [{"emoji": emoji, "accounts": by} for emoji, by in reacted.items()],
        "blocks": [] if message.state == "DELETED" else [{}, *asks, *files],
        "replyTo": quoted and {"id": quoted.id, "text": quoted.text, "state": quoted.state},
        "channel": {"id": channel.id, "name": channel.name, "anchor": anchor},
    }


def shown_ask(world, who, ask):
    return {
        "state": ask.state,
        "cancelReason": ask.cancel_reason,
        "message": shown_message(world, who, world.messages[ask.message]),
        "channel": {"id": ask.channel},
    }


def shown_board(world, agent):
    tasks = [{"key": key} for key in world.accounts[agent].tasks]
    return {"agent": {"handle": agent}, "tasks": tasks}


def shown_entry(world, who, agent):
    parent = _if_seen(world, who, world.accounts[agent].parent)
    return {"agent": {"handle": agent}, "parent": parent}


def without_nested(shown):
    kept = {field: value for field, value in shown.items() if field not in NESTED}
    return kept | {"group": kept["group"]["id"]} if kept.get("group") else kept
