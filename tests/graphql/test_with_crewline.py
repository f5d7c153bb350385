"""The door in front of Crewline's own schema."""

import re
from importlib.resources import files

import graphql
import pytest
from gql import Client, gql
from gql.transport.websockets import WebsocketsTransport

from crewline.core.settings import Settings
from crewline.resolvers.root import schema
from crewline.schema.context import Context
from crewline.server.graphql.engine import Engine
from tests.support.streams import EVENT_FIELDS, StreamEnded

FRAGMENTS = {
    "Who": "on Account { __typename id handle displayName kind }",
    "Asked": """on Ask {
        __typename id state ref createdAt expiresAt author { ...Who } to { ...Who }
        answeredBy { ...Who }
        questions {
            key text allowMultiple recommended options { key label description }
            answer { optionKeys text }
        }
    }""",
    "Said": """on Message {
        __typename id channelId state text createdAt editedAt author { ...Who } topic { id name }
        replyTo { id text author { ...Who } }
        blocks {
            __typename ...Asked
            ... on TextBlock { text html } ... on FileBlock { name length }
        }
    }""",
}
PAGING = "totalCount pageInfo { hasNextPage endCursor }"
ORDINARY = {
    "messages": f"messages(channelId: $id, first: 200) {{ {PAGING} nodes {{ ...Said }} }}",
    "inbox": "inbox(first: 200) { nodes { id reason message { ...Said } ask { ...Asked } } }",
    "events": f"events(first: 200) {{ nodes {{ {EVENT_FIELDS} }} }}",
    "search": 'searchMessages(query: "ship", first: 200) { nodes { message { ...Said } } }',
    "boards": """agentBoards(first: 100) { nodes {
        stale matchingTaskKeys asks { ...Asked } derivedRefs { ref title state checks url }
        board {
            agent { ...Who } focusTaskKey halt { kind reason }
            tasks { key title state note refs waiting { on agent what ref } }
        }
    } }""",
    "channels": """channels(first: 200) { edges { cursor node {
        id name kind access unreadCount createdAt group { id ref }
        members { totalCount nodes { overseer joinedAt account { ...Who } } }
    } } }""",
}


def document_of(*selections):
    text = f"{{ {' '.join(selections)} }}"
    for name, fragment in reversed(FRAGMENTS.items()):
        if f"...{name}" in text:
            text += f" fragment {name} {fragment}"
    return f"query($id: ID!) {text}" if "$id" in text else text


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_documents_fit_the_default_limits(name):
    settings = Settings()
    request = Engine(schema, settings).prepare(document_of(ORDINARY[name]), {"id": "1"}, None)
    assert 200 < request.plan.highest_cost < settings.max_query_cost


async def test_real_rows_are_rendered_as_graphql_core_renders_them(server, ana):
    agent = await ana.agent("builder")
    home = await agent.home()
    question = {"text": "Ship it?", "options": [{"label": "Yes"}, {"label": "No"}]}
    blocks = [
        {"text": "Ready to **ship**"},
        {"file": {"name": "log", "content": "ok"}},
        {"ask": {"questions": [question], "expiresAt": "2099-01-01T05:30:00+05:30"}},
    ]
    await ana.post(home, "On it", replyTo=await agent.post(home, blocks=blocks))
    await agent.mutate(
        "updateBoard", "focusTaskKey", patch={"upsertTasks": {"key": "a", "title": "A"}}
    )
    services = server.running.services
    context = Context(services, await services.identify(ana.token), "local")
    for selection in ORDINARY.values():
        document = document_of(selection)
        expected = await schema.execute(document, {"id": home}, context)
        assert await ana.execute(document, id=home) == expected.data


async def test_graphiql_opens_with_examples_that_work(ana):
    page = files("crewline.server.graphql").joinpath("graphiql.html").read_text()
    [examples] = re.findall(r'type="application/graphql">(.*?)</script>', page, re.DOTALL)

    async def run(name, **variables):
        body = {"query": examples, "operationName": name, "variables": variables}
        async with ana.http.post(f"{ana.url}/graphql", json=body, headers=ana.headers) as reply:
            answer = await reply.json()
        assert "errors" not in answer
        return answer["data"]

    channel = (await run("NewChannel"))["createChannel"]["id"]
    assert channel in [each["id"] for each in (await run("Me"))["channels"]["nodes"]]
    await run("Post", channel=channel)
    assert (await run("Read", channel=channel))["messages"]["nodes"][0]["text"] == "Hello"


async def test_a_stock_client_reads_the_schema_and_subscribes(ana):
    channel = await ana.channel("general")
    transport = WebsocketsTransport(f"ws{ana.url[4:]}/graphql", init_payload=ana.headers)
    async with Client(transport=transport, fetch_schema_from_transport=True) as session:
        assert not graphql.find_breaking_changes(
            graphql.build_schema(schema.as_str()), session.client.schema
        )
        events = session.subscribe(gql(f"subscription {{ comms {{ {EVENT_FIELDS} }} }}"))
        assert (await anext(events))["comms"]["__typename"] == "CaughtUp"
        await ana.post(channel, "Hello")
        assert (await anext(events))["comms"]["message"]["text"] == "Hello"
        await events.aclose()


async def test_a_socket_tells_a_stranger_and_a_paused_agent_why_not(server, ana):
    paused = await ana.agent("builder", funded=False, approved=False)
    for client, code in [
        (server.client("wrong"), "UNAUTHENTICATED"),
        (paused, "PERMISSION_DENIED"),
    ]:
        with pytest.raises(StreamEnded) as ended:
            await client.subscribe().__aenter__()
        assert ended.value.code == code


async def test_a_stopping_server_asks_subscribers_to_come_back(server, ana):
    async with ana.subscribe("__typename") as stream:
        await server.stop()
        assert (await stream.socket.receive()).data in (1012, 1013)
