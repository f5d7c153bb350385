"""What the owner does in Crewline."""

from tests.support.talk import answer, ask_state
from tests.support.waiting import eventually

ASK = "id message { id text } questions { key text options { key label description } }"


async def next_ask(owner):
    return (await eventually(lambda: owner.nodes("asks", ASK, state="PENDING")))[0]


async def choose(owner, ask, label=None, text=None):
    [question] = ask["questions"]
    keys = [one["key"] for one in question["options"] if one["label"] == label]
    await answer(
        owner, ask["id"], {"questionKey": question["key"], "optionKeys": keys, "text": text}
    )


async def withdrawn(owner, ask):
    async def check():
        return await ask_state(owner, ask["id"]) == "CANCELLED"

    await eventually(check)


async def home_of(owner, handle="coder"):
    workspace = await owner.mutate("openAgentWorkspace", "homeChannel { id }", agent=handle)
    return workspace["homeChannel"]["id"]


async def said(owner, channel, words):
    async def check():
        return any(words in text for text in await owner.texts(channel))

    await eventually(check)


async def shown_as(owner, presence, activity=None):
    async def check():
        [entry] = await owner.nodes("roster", "presence activity")
        return entry == {"presence": presence, "activity": activity}

    await eventually(check)
