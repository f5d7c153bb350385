"""Checks that walk the schema, so that a field added later cannot escape them.

Arguments are made up from their names and types. A new kind of id fails here until `hidden` makes
one, and an argument that needs a special form gets it in `SAMPLES`.
"""

import json

import pytest
from graphql import (
    get_named_type,
    get_nullable_type,
    is_enum_type,
    is_input_object_type,
    is_leaf_type,
    is_list_type,
    is_required_argument,
)

from tests.integrations.helpers import add_webhook
from tests.support.clients import document_for, printed_schema
from tests.support.files import upload
from tests.support.signing_in import sign_in_by_code
from tests.support.streams import StreamEnded

OPEN_TO_ALL = {"signIn", "redeemSignInCode"}
SCALARS = {"String": "classified", "ID": "1", "Int": 1, "Long": 1, "Boolean": True}
# By argument, or by field and argument. These are sent even where they are optional.
SAMPLES = {
    "since": "2020-01-01T00:00:00Z",
    "password": "a good password",
    "handles": ["ana"],
    "answers": [{"questionKey": "q1", "text": "yes"}],
    "postMessage.text": "hello",
    "streamMessage.append": "hello",
}
# What an id names, by argument, or by field and argument.
KINDS = {
    "channel": ["channelId", "channelIds", "channel.id", "updateChannel.id"],
    "group": ["groupId", "parentId", "updateChannelGroup.id", "deleteChannelGroup.id"],
    "organization": ["organizationId"],
    "message": [
        "messageId",
        "messageIds",
        "replyTo",
        "around",
        "afterMessage",
        "repliesAfter",
        "message.id",
        "editMessage.id",
        "deleteMessage.id",
        "streamMessage.id",
    ],
    "attachment": ["attachment"],
    "ask": ["askId", "ask.id"],
    "topic": ["topic.id", "updateTopic.id"],
    "key": ["revokeApiKey.id"],
    "device": ["signOutDevice.id"],
    "challenge": ["answerChallenge.id"],
    "item": ["acknowledge.ids", "setAside.ids", "settleSetAside.ids"],
    "work": ["workItem.id", "claimWorkItem.id", "updateWorkItem.id", "after"],
    "lease": ["releaseLease.id"],
    "webhook": [
        "deleteWebhook.id",
        "testWebhook.id",
        "setWebhookMentions.id",
        "setWebhookLabel.id",
        "retryDeliveries.id",
    ],
    "link": ["unlinkRepository.id"],
}
KIND_OF = {name: kind for kind, names in KINDS.items() for name in names}
HANDLES = {
    "handle",
    "handles",
    "agent",
    "anchor",
    "parent",
    "owner",
    "vantage",
    "author",
    "actor",
    "members",
    "add",
    "remove",
    "assignee",
    "holder",
}


class Operation:
    def __init__(self, kind, name, field):
        self.kind, self.name, self.field = kind, name, field

    def inputs(self, scalar, fields=None, path=()):
        """The path of every argument or input field of this type."""
        for name, part in (fields or self.field.args).items():
            named = get_named_type(part.type)
            if is_input_object_type(named):
                yield from self.inputs(scalar, named.fields, (*path, name))
            elif named.name == scalar:
                yield (*path, name)

    def look_up(self, table, name):
        return table.get(f"{self.name}.{name}", table.get(name))

    def arguments(self, given, fields, path=()):
        """What is required, with the values `given` by path."""
        values = {}
        for name, part in fields.items():
            here = (*path, name)
            if here in given:
                values[name] = _shaped(given[here], part.type)
            elif any(wanted[: len(here)] == here for wanted in given):
                values[name] = self._made_up(given, part, here)
            elif name == "text" and any(wanted[-1] == "attachment" for wanted in given):
                continue  # or the post would be refused before the id is looked at
            elif (sample := self.look_up(SAMPLES, name)) is not None:
                values[name] = sample
            elif is_required_argument(part):
                values[name] = self._made_up(given, part, here)
        return values

    def _made_up(self, given, part, path):
        named = get_named_type(part.type)
        if is_input_object_type(named):
            return _shaped(self.arguments(given, named.fields, path), part.type)
        return _shaped(
            next(iter(named.values)) if is_enum_type(named) else SCALARS[named.name], part.type
        )

    async def reply(self, client, given=None, depth=1):
        arguments = self.arguments(given or {}, self.field.args)
        if self.kind == "subscription":
            try:
                async with client.subscribe(**arguments) as stream:
                    return {"data": stream.replayed}
            except StreamEnded as ended:
                return {"errors": ended.errors}
        selection = _everything(self.field.type, depth)
        document = document_for(self.kind, self.name, selection, arguments)
        return await client.send(document, **arguments)


def _shaped(value, type_):
    return [value] if is_list_type(get_nullable_type(type_)) else value


def _everything(type_, depth):
    if is_leaf_type(named := get_named_type(type_)):
        return ""
    parts = ["__typename"]
    for name, field in getattr(named, "fields", {}).items():
        if is_leaf_type(get_named_type(field.type)):
            parts.append(name)
        elif depth > 1 and name != "edges":
            parts.append(f"{name} {{ {_everything(field.type, depth - 1)} }}")
    return " ".join(parts)


OPERATIONS = [
    Operation(kind, name, field)
    for kind in ("query", "mutation", "subscription")
    for name, field in printed_schema().type_map[kind.capitalize()].fields.items()
]


def code_of(reply):
    return reply["errors"][0]["extensions"]["code"] if "errors" in reply else "OK"


async def codes(client, but):
    return {one.name: code_of(await one.reply(client)) for one in OPERATIONS if one.name not in but}


@pytest.fixture
async def hidden(server, ana, bo, receiver):
    """One id of each kind, from an organization that ana and bo are not in."""
    lab = (await server.admin.mutate("createOrganization", "id", name="classified"))["id"]
    owner = await server.user("classified-user", organizationId=lab, role="ADMIN")
    agent = await owner.agent("classified-agent")
    group = await owner.group("classified", visibility="SHARED")
    channel = await owner.channel("classified", agent, groupId=group, access="PUBLIC")
    await agent.mutate("openDefaultChannel", "id", agent=agent.handle)
    await agent.mutate(
        "updateBoard", "writtenAt", patch={"halt": {"kind": "BLOCKED", "reason": "classified"}}
    )
    blocks = [{"text": "classified"}, {"ask": {"questions": [{"text": "classified?"}]}}]
    message = await agent.mutate(
        "postMessage",
        "id topic { id } blocks { ... on Ask { id } }",
        input={"channelId": channel, "blocks": blocks},
    )
    link = {"forge": "GITEA", "repository": "a/classified", "token": "t", "baseUrl": receiver.url}
    work = {"channelId": channel, "title": "classified"}
    lease = {"scope": "classified", "paths": ["classified"]}
    return {
        "work": (await agent.mutate("createWorkItem", "id", input=work))["id"],
        "lease": (await agent.mutate("acquireLease", "id", **lease))["id"],
        "link": (await owner.mutate("linkRepository", "id", input=link))["id"],
        "webhook": (await add_webhook(owner, receiver.url))["id"],
        "organization": lab,
        "group": group,
        "channel": channel,
        "message": message["id"],
        "topic": message["topic"]["id"],
        "ask": message["blocks"][1]["id"],
        "attachment": (await upload(agent, b"classified", "classified"))["id"],
        "key": agent.key_id,
        "device": (await (await sign_in_by_code(server, owner)).query("devices", "id"))[0]["id"],
        "challenge": (await agent.mutate("requestChallenge", "id"))["id"],
        "item": (await owner.nodes("inbox", "id"))[0]["id"],
    }


async def test_only_signing_in_needs_no_credential(server):
    found = await codes(server.client(), but=OPEN_TO_ALL)
    assert found == dict.fromkeys(found, "UNAUTHENTICATED")


async def test_a_paused_agent_may_only_read_viewer(ana):
    await ana.agent("lead", approved=False)
    found = await codes(await ana.agent("worker", parent="lead"), but={*OPEN_TO_ALL, "viewer"})
    assert found == dict.fromkeys(found, "PERMISSION_DENIED")


async def test_an_outsider_reads_nothing_of_another_organization(ana, hidden):
    for client in (ana, await ana.agent("scout")):
        for operation in (one for one in OPERATIONS if one.kind == "query"):
            reply = await operation.reply(client, depth=3)
            assert code_of(reply) in {"OK", "PERMISSION_DENIED"}, (operation.name, reply)
            assert "classified" not in json.dumps(reply.get("data")), operation.name


async def test_a_hidden_id_and_a_made_up_id_in_every_operation(server, ana, hidden):
    scout = await ana.agent("scout")
    own, cursor = await ana.channel("own", scout), await server.admin.query("eventCursor")
    for operation in OPERATIONS:
        paths = list(operation.inputs("ID"))
        for path in paths:
            kind = operation.look_up(KIND_OF, path[-1])
            assert kind, f"Say in KINDS what {operation.name}'s {path[-1]} names."
            # The other ids are good ones, so that it is this one that decides the reply.
            others = {other: own for other in paths if other[-1] == "channelId"}
            depth = 1 if operation.kind == "mutation" else 2
            wrong_kind = hidden["group" if kind == "topic" else "topic"]
            for client in (ana, scout):
                first, *rest = [
                    await operation.reply(client, others | {path: id}, depth)
                    for id in (hidden[kind], "987654321", wrong_kind, "1; --", "9" * 30, "")
                ]
                assert rest == [first] * len(rest), (operation.name, path)
                assert code_of(first) != "INTERNAL"
                if operation.kind != "mutation":
                    assert code_of(first) in {"OK", "PERMISSION_DENIED"}, (operation.name, path)
    changes = [e for e in await ana.history(cursor) if e["__typename"] != "AgentPresenceChanged"]
    assert changes == []


async def test_a_hidden_handle_and_a_made_up_one_in_every_operation(ana, bo):
    await bo.agent("ghost-1")
    scout = await ana.agent("scout")
    own = await ana.channel("own", scout)
    # Handles are unique on the server, so taking one must tell whether it is free.
    for operation in (one for one in OPERATIONS if one.name not in {"createAgent", "createUser"}):
        channel = {path: own for path in operation.inputs("ID") if path[-1] == "channelId"}
        for path in (path for path in operation.inputs("String") if path[-1] in HANDLES):
            for client in (ana, scout):
                hidden, made_up = [
                    await operation.reply(client, channel | {path: handle}, depth=2)
                    for handle in ("ghost-1", "ghost-2")
                ]
                if "errors" in hidden or operation.kind == "query":
                    assert json.dumps(hidden).replace("ghost-1", "ghost-2") == json.dumps(made_up)
                assert code_of(hidden) == code_of(made_up) != "INTERNAL", (operation.name, path)


async def test_nul_or_a_lone_surrogate_in_any_string(ana):
    channel = await ana.channel("plans")
    async with ana.subscribe() as stream:
        for operation in OPERATIONS:
            for path in [*operation.inputs("String"), *operation.inputs("ID")]:
                for text in ("a\u0000b", "x\ud83d"):
                    reply = await operation.reply(ana, {path: text})
                    assert code_of(reply) == "INVALID_ARGUMENT", (operation.name, path)
        await ana.post(channel, "unharmed")
        assert (await stream.next())["message"]["text"] == "unharmed"


async def test_a_pile_of_accents_in_any_string_is_answered(server, ana):
    """Normalising this naively takes many seconds, in which the server answers nobody."""
    pile = "a" + "\u0301\u0316" * 60_000
    scout = await ana.agent("scout")
    own = await ana.channel("own", scout)
    for operation in OPERATIONS:
        channel = {path: own for path in operation.inputs("ID") if path[-1] == "channelId"}
        for path in operation.inputs("String"):
            reply = await operation.reply(scout, channel | {path: pile})
            assert code_of(reply) != "INTERNAL", (operation.name, path)
