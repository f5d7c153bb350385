"""Clients that behave as the docs tell them to: retry with a key, and resume after a cursor."""

import asyncio
from contextlib import suppress
from itertools import pairwise
from sys import intern
from time import monotonic

import aiohttp
import orjson

from tests.faults.ledger import ANY_WRITE, BYSTANDER, STREAM_STEPS, Answer, Delivery, Post, Visit
from tests.support.clients import Refused
from tests.support.races import outcome

ATTEMPTS = 400
REPLY_SECONDS = 60
WAIT_SECONDS = 30
REPEAT_EVERY = 20  # posts
STREAM_PIECES = 3
EVENTS = """subscription($after: String) { comms(after: $after) {
    __typename cursor
    ... on MessagePosted { message { id } }
    ... on MessageUpdated { message { id } }
    ... on ChannelLeft { channelId }
} }"""
ASK = "state questions { answer { text } }"


class GaveUp(Exception):
    pass


class Actor:
    def __init__(self, rig, ledger, random):
        self.rig = rig
        self.ledger = ledger
        self.random = random
        self.first_choice = None  # the server of each first attempt

    async def call(self, client, method, field, selection, **arguments):
        """Tries any server until one gives a definite reply."""
        for attempt in range(ATTEMPTS):
            self.retried = attempt > 0
            here = self.rig.client_on_any(client, self.random)
            if self.first_choice and not attempt:
                here = client.on(self.first_choice)
            sent, strike = monotonic(), self.rig.strike
            try:
                async with asyncio.timeout(REPLY_SECONDS):
                    return await getattr(here, method)(field, selection, **arguments)
            except aiohttp.ClientError:
                self.ledger.counts["retries after a broken connection"] += 1
            except Refused as refusal:
                if refusal.code == "INTERNAL":
                    self.ledger.surprises.append(f"{field} gave {refusal}")
                elif refusal.code == "UNAVAILABLE":
                    self.ledger.counts["retries after UNAVAILABLE"] += 1
                else:
                    raise
            finally:
                if method == "mutate" and strike and here.url == strike.spared.url:
                    self.ledger.note_wait(strike.name, ANY_WRITE, monotonic() - sent)
            await self.back_off(attempt)
        raise GaveUp(f"{field} got no reply in {ATTEMPTS} attempts")

    async def back_off(self, attempt):
        await asyncio.sleep(self.random.uniform(0.5, 1) * min(0.05 * (attempt + 1), 0.5))


class Writer(Actor):
    posted = 0

    async def post(self, author, room, text, ask=None, first_piece=None):
        fields = {"channelId": room.id, "idempotencyKey": text}
        if first_piece:
            fields |= {"text": first_piece, "streaming": True}
        else:
            fields["blocks"] = [{"text": text}, *([{"ask": ask}] if ask else [])]
        request = (author, "mutate", "postMessage", "id position blocks { ... on Ask { id } }")
        sent = monotonic()
        made = await self.call(*request, input=fields)
        post = Post(intern(made["id"]), room.id, made["position"], author.handle, text, sent)
        self.ledger.posts[post.id] = post
        # A kill seldom falls between a commit and its reply, so some replies count as lost.
        self.posted += 1
        if self.posted % REPEAT_EVERY == 1:
            self.ledger.counts["posts sent again on purpose"] += 1
            if (again := await self.call(*request, input=fields)) != made:
                self.ledger.surprises.append(f"A repeat of {made} gave {again}")
        return post, made["blocks"][-1].get("id")

    async def stream(self, author, room, text):
        # The first piece has no space at its end, which a post would lose.
        cuts = [3, *sorted(self.random.sample(range(4, len(text)), STREAM_PIECES - 1)), len(text)]
        post, _ = await self.post(author, room, text, first_piece=text[: cuts[0]])
        pieces = [{"append": text[start:end], "at": start} for start, end in pairwise(cuts)]
        for step in [*pieces, {"done": True}]:
            await self.call(author, "mutate", "streamMessage", "id", input={"id": post.id, **step})
            post.later_steps += 1
            self.ledger.counts[STREAM_STEPS] += 1

    async def ask_and_be_answered(self, asker, answerer, room, text):
        question = {"questions": [{"text": "Go on?"}], "to": [answerer.handle]}
        post, ask = await self.post(asker, room, text, question)
        answer = Answer(ask, post, answerer.handle, f"Answer to {text}")
        async with asyncio.TaskGroup() as both:
            both.create_task(Writer(self.rig, self.ledger, self.random)._wait(asker, answer))
            await self._answer(answerer, answer)

    async def _answer(self, answerer, answer):
        answers = [{"questionKey": "q1", "text": answer.text}]
        try:
            await self.call(
                answerer, "mutate", "respondToAsk", "id", askId=answer.ask, answers=answers
            )
        except Refused as refusal:
            # Nobody else may answer, so an earlier attempt did. The reconciliation checks that.
            if not (self.retried and refusal.code == "FAILED_PRECONDITION"):
                raise
            self.ledger.counts["answers whose first reply was lost"] += 1
        self.ledger.answers.append(answer)

    async def _wait(self, asker, answer):
        ask = await self.call(asker, "query", "ask", ASK, id=answer.ask, waitSeconds=WAIT_SECONDS)
        if ask and ask["state"] == "ANSWERED":
            answer.heard = ask["questions"][0]["answer"]["text"]


class Bystander(Actor):
    async def keep_posting(self, client, channel):
        """During each fault, in a channel of its own and on a server that was spared."""
        while True:
            await asyncio.sleep(0.05)
            if strike := self.rig.strike:
                began = monotonic()
                while await outcome(client.on(strike.spared).post(channel, "Still here")) != "OK":
                    await asyncio.sleep(0.05)
                self.ledger.note_wait(strike.name, BYSTANDER, monotonic() - began)


class Doorkeeper(Actor):
    async def toggle(self, room, visitor):
        visits = self.ledger.visits[visitor.handle, room.id]
        leaves = visits and visits[-1].is_open
        change = {"remove" if leaves else "add": [visitor.handle]}
        sent = monotonic()
        await self.call(
            room.host, "mutate", "updateChannelMembers", "id", channelId=room.id, **change
        )
        if leaves:
            visits[-1].remove_sent, visits[-1].removed = sent, monotonic()
        else:
            visits.append(Visit(sent, monotonic()))
        self.ledger.counts["membership changes"] += 1


class Subscriber(Actor):
    async def follow(self, client, cursor):
        """Until it is cancelled. Now and then it hangs up, also in the middle of a replay."""
        self.cursor, self.failures = cursor, 0
        while self.failures < ATTEMPTS:
            with suppress(aiohttp.ClientError, ConnectionError):
                await self._listen(self.rig.client_on_any(client, self.random))
            self.ledger.counts["resumed subscriptions"] += 1
            await self.back_off(self.failures)
            self.failures += 1
        raise GaveUp(f"{client.handle} could not subscribe in {ATTEMPTS} attempts")

    async def _listen(self, client):
        deliveries = self.ledger.deliveries[client.handle]
        hang_up_at = len(deliveries) + self.random.randint(1, 1000)
        async with client.http.ws_connect(
            f"{client.url}/graphql", protocols=["graphql-transport-ws"], headers=client.headers
        ) as socket:
            await socket.send_json({"type": "connection_init"})
            async for received in socket:
                if received.type is not aiohttp.WSMsgType.TEXT:
                    return
                match orjson.loads(received.data):
                    case {"type": "next", "payload": {"data": {"comms": event}}}:
                        self._note(event, deliveries)
                    case {"type": "connection_ack"}:
                        request = {"query": EVENTS, "variables": {"after": self.cursor}}
                        await socket.send_json({"type": "subscribe", "id": "1", "payload": request})
                    case frame:
                        if b'"UNAVAILABLE"' not in orjson.dumps(frame):
                            self.ledger.surprises.append(f"{client.handle} was sent {frame}")
                        return
                if len(deliveries) == hang_up_at:
                    return

    def _note(self, event, deliveries):
        kind, self.cursor, self.failures = intern(event["__typename"]), intern(event["cursor"]), 0
        if kind == "ResyncRequired":
            self.ledger.surprises.append("A cursor that a server gave out was refused")
        elif subject := event.get("channelId") or event.get("message", {}).get("id"):
            deliveries.append(Delivery(kind, self.cursor, intern(subject), monotonic()))
