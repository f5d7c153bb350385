"""What an owner does with a hosted agent."""

from tests.support.waiting import eventually

ASK = """id messageId questions { key text options { key label description } }
    message { text blocks { ... on FileBlock { name content(limit: 100000) } } }"""


async def next_ask(owner):
    [ask] = await eventually(lambda: owner.nodes("asks", ASK, forMe=True))
    return ask


async def answer(owner, ask, label=None, text=None):
    """`label` is the start of an option's label or of its description."""
    [question] = ask["questions"]
    keys = [
        one["key"]
        for one in question["options"]
        if label and label in (one["label"], one["description"])
    ]
    assert bool(keys) == bool(label), question
    given = {"questionKey": question["key"], "optionKeys": keys[:1], "text": text}
    await owner.mutate("respondToAsk", "id", askId=ask["id"], answers=[given])


async def said(agent, channel):
    """The agent's messages, oldest first, but for its asks."""
    fields = (
        "position text state topic { name } replyTo { id } author { handle } blocks { __typename }"
    )
    messages = await agent.nodes("messages", fields, channelId=channel, first=100)
    return [
        one
        for one in sorted(messages, key=lambda one: one["position"])
        if one["author"]["handle"] == agent.handle and {"__typename": "Ask"} not in one["blocks"]
    ]


async def last_said(agent, channel):
    return (await said(agent, channel))[-1]["text"]


async def shows(owner, **wanted):
    """Waits until her one agent's roster entry has these values."""

    async def matches():
        return await owner.nodes("roster", " ".join(wanted)) == [wanted]

    await eventually(matches)
