"""What a request costs in SQL statements does not grow with what it returns."""

from tests.support.statements import count_statements
from tests.support.talk import answer, ask_block, patch_board, post_asks

ACCOUNT = "handle owner { handle }"
ASK = f"mayAnswer author {{ {ACCOUNT} }} to {{ handle }} message {{ text }} channel {{ name }}"
MESSAGE = f"""
    author {{ {ACCOUNT} }} topic {{ unreadCount }} channel {{ heldCount }} replyTo {{ text }}
    receipts {{ state }} blocks {{ ... on FileBlock {{ content }} ... on Ask {{ {ASK} }} }}
"""


async def test_a_post_is_one_statement(ana, bo, scout, room):
    async with bo.subscribe():
        for author in (ana, scout):
            post = author.post(room, blocks=[{"text": "@bo"}, ask_block()], idempotencyKey="k")
            assert await count_statements(post) == 1


async def test_no_list_runs_a_statement_for_each_row(ana, bo, room):
    async def add(number):
        agent = await ana.agent(f"agent-{number}")
        await ana.mutate("updateChannelMembers", "id", channelId=room, add=[agent.handle])
        first = await ana.post(room, "@bo word", topic=str(number))
        file = {"file": {"name": "a", "content": "b"}}
        _, ask, _ = await post_asks(
            agent, room, {"text": "word"}, file, ask_block(), ask_block(to=["ana"]), replyTo=first
        )
        await answer(bo, ask)
        waiting = [{"on": "AGENT", "agent": "scout"}]
        await patch_board(agent, upsertTasks=[{"key": "a", "title": "A", "waiting": waiting}])

    async def counts():
        lists = {
            "messages": (MESSAGE, {"channelId": room}),
            "topics": ("name unreadCount", {"channelId": room}),
            "searchMessages": (f"highlights message {{ {MESSAGE} }}", {"query": "word"}),
            "asks": (ASK, {}),
            "inbox": (f"from {{ {ACCOUNT} }} message {{ {MESSAGE} }} ask {{ {ASK} }}", {}),
            "roster": (f"agent {{ {ACCOUNT} }} parent {{ handle }} presence", {}),
            "events": (
                f"actor {{ handle }} ... on MessagePosted {{ message {{ {MESSAGE} }} }}",
                {},
            ),
        }
        requests = {
            field: ana.query(field, f"totalCount nodes {{ {selection} }}", first=100, **arguments)
            for field, (selection, arguments) in lists.items()
        }
        requests["blockers"] = ana.query("blockers", f"on {{ {ACCOUNT} }} ask {{ {ASK} }}")
        return {field: await count_statements(request) for field, request in requests.items()}

    await add(0)
    few = await counts()
    for number in range(1, 7):
        await add(number)
    many = await counts()
    # Batches that are ready at different moments may or may not be joined.
    assert {field: count for field, count in many.items() if count > few[field] + 3} == {}
