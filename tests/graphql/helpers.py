from tests.support.waiting import eventually

ANA = {"Authorization": "Bearer ana-key"}
EVENTS = "subscription { events { id } }"


async def until(check):
    async def checked():
        return check()

    await eventually(checked)


def code_of(reply):
    return reply["errors"][0]["extensions"]["code"]
