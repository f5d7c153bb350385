"""Run by check-wheel on the installed wheel. The server is killed when this prints `waiting`."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

from crewline import AsyncClient, Client, Code, Refusal


async def answer_as_owner() -> None:
    async with AsyncClient(key=os.environ["OWNER_KEY"]) as owner:
        [ask] = await owner.asks.pending()
        await owner.asks.answer(ask["id"], "yes")


def on_retry(refusal: Refusal) -> None:
    assert refusal.code is Code.UNAVAILABLE, refusal


crew = Client(on_retry=on_retry)
events = crew.events()
next(events)
ask = crew.ask("Deploy?", options=["yes", "no"], context="before")
with ThreadPoolExecutor() as threads, crew.stream() as writer:
    outcome = threads.submit(ask.wait, 120)
    writer.write("across ")
    posted = (event["message"]["text"] for event in events if event["type"] == "MessagePosted")
    assert [next(posted), next(posted)] == ["before", "across "]
    print("waiting", flush=True)
    input()  # the server is dead, and is about to be started again
    writer.write("the kill")
    crew.send("after")
    asyncio.run(answer_as_owner())

assert outcome.result().choice == "yes"
assert next(posted) == "after"
assert [one["text"] for one in crew.messages.history()] == ["before", "across the kill", "after"]
events.close()
print("The client outlived the server.")
