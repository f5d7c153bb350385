"""Making and listing asks."""

from tests.support.clients import refused
from tests.support.talk import SHIP_IT, answer, ask, ask_block, from_now, post_asks


async def listed(client, **arguments):
    return [one["id"] for one in await client.nodes("asks", "id", **arguments)]


async def test_an_ask_holds_questions_with_options_free_text_or_both(bo, scout, room):
    targets = {
        "key": "targets",
        "text": "Where?",
        "options": [{"key": "eu", "label": "Europe", "description": "Slower"}, {"label": "US"}],
        "allowMultiple": True,
        "recommended": "EU",
    }
    made = await ask(scout, room, targets, {"text": "Why?"}, to=["@BO", "bo"], ref="Acme/API#12")
    assert await bo.query(
        "ask",
        """state ref to { handle } author { handle } mirrorState mirrorUrl answeredAt
        questions { key allowMultiple recommended options { key description } answer { text } }""",
        id=made,
    ) == {
        "state": "PENDING",
        "ref": "acme/api#12",
        "to": [{"handle": "bo"}],
        "author": {"handle": "scout"},
        "mirrorState": "NONE",
        "mirrorUrl": None,
        "answeredAt": None,
        "questions": [
            {
                "key": "targets",
                "allowMultiple": True,
                "recommended": "eu",
                "options": [
                    {"key": "eu", "description": "Slower"},
                    {"key": "o2", "description": None},
                ],
                "answer": None,
            },
            {
                "key": "q2",
                "allowMultiple": False,
                "recommended": None,
                "options": [],
                "answer": None,
            },
        ],
    }


async def test_a_malformed_ask_is_refused(database, scout, room):
    for fields, naming in (
        ({"questions": []}, "questions"),
        ({"questions": [SHIP_IT] * 11}, "10"),
        ({"questions": [{"text": " "}]}, "text"),
        ({"questions": [{"text": "?", "options": [{"label": "a"}] * 21}]}, "20"),
        ({"questions": [{"key": "a", "text": "?"}, {"key": "A", "text": "?"}]}, "key"),
        ({"questions": [SHIP_IT | {"recommended": "o3"}]}, "recommended"),
        ({"ref": "the login bug"}, "ref"),
        ({"expiresAt": from_now(database, seconds=-1)}, "expiresAt"),
    ):
        with refused("INVALID_ARGUMENT", naming):
            await scout.post(room, blocks=[ask_block(**fields)])
    assert await listed(scout) == []


async def test_an_ask_that_nobody_may_answer_is_refused(server, ana, scout, room):
    await server.user("cy")
    for client, channel, to, code in (
        (ana, await scout.home(), [], "FAILED_PRECONDITION"),
        (scout, room, ["scout"], "FAILED_PRECONDITION"),
        (scout, room, ["ana", "cy"], "FAILED_PRECONDITION"),
        (scout, room, ["reveiwer"], "NOT_FOUND"),
    ):
        with refused(code):
            await ask(client, channel, to=to)
    assert await listed(ana) == await ana.texts(room) == []


async def test_asks_are_listed_by_state_author_and_who_may_answer(server, ana, bo, scout, room):
    anyone, for_bo = await ask(scout, room), await ask(scout, room, to=["bo"])
    for_scout, answered = await ask(bo, room, to=["scout"]), await ask(ana, room)
    at_home = await ask(scout, await scout.home())
    await answer(bo, answered)

    assert await listed(bo) == [answered, for_scout, for_bo, anyone]
    assert await listed(bo, state="ANSWERED") == [answered]
    assert await listed(ana, state="PENDING", author="@Scout") == [at_home, for_bo, anyone]
    assert await listed(ana, forMe=True) == [anyone, at_home]
    assert await listed(bo, forMe=True) == [anyone, for_bo]
    assert await listed(scout, forMe=True) == [for_scout]
    may = [one["mayAnswer"] for one in await bo.nodes("asks", "mayAnswer")]
    assert may == [False, False, True, True]

    page = await bo.query("asks", "totalCount pageInfo { endCursor }", forMe=True, first=1)
    assert page["totalCount"] == 2
    assert await listed(bo, forMe=True, after=page["pageInfo"]["endCursor"]) == [for_bo]

    outsider = await server.user("cy")
    assert await listed(outsider) == []
    assert await outsider.query("ask", "id", id=anyone, waitSeconds=300) is None


async def test_the_asks_of_a_deleted_message_are_in_no_list(ana, scout, room):
    message, answered, _ = await post_asks(scout, room, ask_block(), ask_block())
    await answer(ana, answered)
    await ana.mutate("deleteMessage", "id", id=message)
    assert await ana.query("asks", "totalCount nodes { id }") == {"totalCount": 0, "nodes": []}
    assert await ana.nodes("agentBoards", "asks { id }") == [{"asks": []}]
