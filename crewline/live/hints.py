"""Tells other servers to look at the log. The only module that touches the retired `broadcaster`.

A hint carries nothing and may be lost: every server also polls.
"""

import asyncio
import logging
import secrets
from collections.abc import Callable
from typing import Any

from broadcaster import Broadcast, BroadcastBackend, Event
from cachetools import TTLCache
from redis.asyncio import Redis
from redis.exceptions import AuthenticationError, NoPermissionError, ResponseError

log = logging.getLogger(__name__)

RIGHTS = "&crewline:* +subscribe +publish +ping +select"  # what Redis's ACL must allow

_PATIENCE = 2.0  # seconds before a silent Redis is pinged, and then given up on
_RETRY_SECONDS = 0.25
_REFUSED_RETRY_SECONDS = 5.0  # it takes an operator to change a refusal
_REMIND_SECONDS = 3600
_HINT_EVERY = 0.002  # seconds, at most


class RedisBackend(BroadcastBackend):
    """broadcaster's own backend stops for good when Redis restarts; this one reconnects.

    It lets no exception out, since one would stop the log reader that it runs beside.
    """

    def __init__(self, url: str, on_subscribed: Callable[[], None]) -> None:
        self.heard_by = 0  # how many servers got the last hint, this one included
        self._on_subscribed = on_subscribed
        self._redis = Redis.from_url(
            url, socket_timeout=_PATIENCE * 2, socket_connect_timeout=_PATIENCE
        )
        self._latest: asyncio.Queue[Event] = asyncio.Queue(maxsize=1)
        self._listening: asyncio.Task[None] | None = None
        self._was_up = True
        self._reported: TTLCache[str, bool] = TTLCache(8, _REMIND_SECONDS)

    async def connect(self) -> None:
        """Connections are made on use, so that a server starts while Redis is down."""

    async def disconnect(self) -> None:
        await self._redis.aclose()

    async def subscribe(self, channel: str) -> None:
        self._listening = asyncio.create_task(self._keep_listening(channel))

    async def unsubscribe(self, channel: str) -> None:
        if self._listening:
            self._listening.cancel()
            await asyncio.wait([self._listening])

    async def publish(self, channel: str, message: Any) -> None:
        self.heard_by = 0
        try:
            self.heard_by = await self._redis.publish(channel, message)
        except Exception as error:
            self._report_refusal(error)

    async def next_published(self) -> Event:
        return await self._latest.get()

    async def _keep_listening(self, channel: str) -> None:
        while True:
            is_refused = False
            try:
                async with self._redis.pubsub() as pubsub:
                    await pubsub.subscribe(channel)
                    await self._listen(pubsub, channel)
            except Exception as error:
                is_refused = self._report_refusal(error)
                if self._was_up and not is_refused:
                    log.warning(
                        "Redis is unreachable (%s); polling for events", type(error).__name__
                    )
                    self._was_up = False
            await asyncio.sleep(_REFUSED_RETRY_SECONDS if is_refused else _RETRY_SECONDS)

    def _report_refusal(self, error: Exception) -> bool:
        """Returns whether Redis answered with one. Each kind is logged once an hour."""
        match error:
            case NoPermissionError():
                problem = f"Redis denies this user a channel or a command. Grant it {RIGHTS}"
            case AuthenticationError():
                problem = "Redis refuses the user name or password in its URL"
            case ResponseError():
                problem = "Redis refuses a command. It must allow SUBSCRIBE, PUBLISH and PING"
            case _:
                return False
        if problem not in self._reported:
            self._reported[problem] = True
            log.warning("%s. Meanwhile, events arrive by polling.", problem)
        return True

    async def _listen(self, pubsub: Any, channel: str) -> None:
        pinged = False
        while (received := await pubsub.get_message(timeout=_PATIENCE)) or not pinged:
            pinged = received is None
            if received is None:
                await pubsub.ping()
            elif received["type"] == "subscribe":
                self._was_up = True
                self._on_subscribed()
            elif received["type"] == "message":
                await self._latest.put(Event(channel, received["data"].decode(errors="replace")))


class Hints:
    """A server that finds itself alone sends none, until another says that it is there."""

    def __init__(self, redis_url: str | None, channel: str, on_hint: Callable[[], None]) -> None:
        self._backend = RedisBackend(redis_url, self._greet) if redis_url else None
        self._broadcast = Broadcast(backend=self._backend) if redis_url else Broadcast("memory://")
        self._channel = channel
        self._on_hint = on_hint
        self._sender = secrets.token_hex(8)
        self._wanted = asyncio.Event()
        self._alone = True
        self._greetings = 0

    def send(self) -> None:
        """Returns at once, so a slow Redis delays no request. Hints that pile up become one."""
        if not self._alone:
            self._wanted.set()

    async def run(self) -> None:
        async with (
            self._broadcast,
            self._broadcast.subscribe(self._channel) as subscriber,
            asyncio.TaskGroup() as tasks,
        ):
            tasks.create_task(self._keep_sending())
            while True:
                if (await subscriber.get()).message != self._sender:
                    self._note_company()
                    self._on_hint()

    def _greet(self) -> None:
        self._note_company()
        self.send()

    def _note_company(self) -> None:
        self._alone = False
        self._greetings += 1

    async def _keep_sending(self) -> None:
        while await self._wanted.wait():
            self._wanted.clear()
            greetings = self._greetings
            await self._broadcast.publish(self._channel, self._sender)
            if self._backend and self._backend.heard_by == 1 and greetings == self._greetings:
                self._alone = True
            await asyncio.sleep(_HINT_EVERY)
