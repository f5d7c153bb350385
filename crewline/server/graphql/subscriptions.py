"""Running a subscription, and rendering each event once for all who would see the same."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from hashlib import blake2b
from inspect import isawaitable
from typing import Any, NamedTuple

import orjson

from crewline.core.errors import Code, Refusal
from crewline.server.graphql.calls import resolver_call
from crewline.server.graphql.compiler import type_chooser
from crewline.server.graphql.documents import variables_in
from crewline.server.graphql.engine import Request
from crewline.server.graphql.errors import Json, is_unavailable
from crewline.server.graphql.execution import Run
from crewline.server.graphql.plan import Field, descendants

# An event lives on in buffers, so what may be kept on it is bounded.
MOST_RENDERINGS = 32
LONGEST_KEPT = 256 * 1024

Deliver = Callable[[str], Awaitable[object]]
TryDeliver = Callable[[str], bool]


class _Loaded(NamedTuple):
    """A rendering with fields that were loaded after its event, and who may see those."""

    text: str
    context: object  # of the subscriber that loaded them
    audience: frozenset[int]


class Subscription:
    __slots__ = ("_choose", "_complete", "_context", "_field", "_key", "_request", "_shared_types")

    def __init__(self, request: Request, context: Any) -> None:
        self._request = request
        self._context = context
        [self._field] = request.plan.fields
        [(self._complete, _)] = request.plan.stages
        self._choose = type_chooser(self._field)
        selections = self._field.selections
        self._shared_types = [
            type_
            for type_, fields in selections.items()
            if all(map(_is_shared, descendants(fields)))
        ]
        # The root field's own arguments choose the events, and have no say in how they look.
        names = {
            name
            for fields in selections.values()
            for field in descendants(fields)
            for argument in field.nodes[0].arguments or ()
            for name in variables_in(argument)
        }
        values = [item for item in request.variables.coerced.items() if item[0] in names]
        self._key = blake2b(repr((request.key, values)).encode(), digest_size=16).digest()

    async def stream(self, deliver: Deliver, try_deliver: TryDeliver | None = None) -> None:
        """Delivers each event as the JSON of a reply. The next is not pulled until then.

        `try_deliver` is for a transport that can send without waiting while its reader keeps up.
        """

        def send_now(event: Any) -> bool:
            shared = event.renderings.get(self._key) or self._share(event)
            return type(shared) is str and try_deliver is not None and try_deliver(shared)

        self._context.send_now = send_now if try_deliver else None
        try:
            async with aclosing(await self._open()) as events:
                async for event in events:
                    shared = event.renderings.get(self._key) or self._share(event)
                    await deliver(
                        shared if isinstance(shared, str) else await self._text(event, shared)
                    )
        finally:
            self._context.send_now = None  # or the cycle would wait for the garbage collector

    async def _open(self) -> AsyncGenerator[Any, None]:
        call = resolver_call(self._request.engine.schema, self._field)
        events = call(None, self._request.start(self._context))
        opened: AsyncGenerator[Any, None] = await events if isawaitable(events) else events
        return opened

    def _share(self, event: Any) -> "str | asyncio.Task[_Loaded] | None":
        """Renders the event for all who have this document. None if each needs its own."""
        run = self._request.start(self._context.for_all_subscribers())
        if (
            self._choose(event, run) not in self._shared_types
            or len(event.renderings) >= MOST_RENDERINGS
        ):
            return None
        data = self._complete(event, run, None, None)
        if run.waiting or run.failed:
            # Others wait for this rendering, so it must outlive this subscriber.
            task = asyncio.create_task(self._load_for_all(event, run, data))
            event.renderings[self._key] = task
            return task
        text = orjson.dumps(run.reply(data)).decode()
        if len(text) <= LONGEST_KEPT:
            event.renderings[self._key] = text
        return text

    async def _text(self, event: Any, shared: "asyncio.Task[_Loaded] | None") -> str:
        if shared:
            loaded = await asyncio.shield(shared)
            if loaded.context is self._context or self._context.is_in(loaded.audience):
                return loaded.text
        run = self._request.start(self._context)
        return await self._finish(run, self._complete(event, run, None, None))

    async def _load_for_all(self, event: Any, run: Run, data: Json) -> _Loaded:
        """Loads with this subscriber's access, and then asks who else has that access."""
        audience: frozenset[int] = frozenset()
        try:
            text = await self._finish(run, data)
            if not run.errors and len(text) <= LONGEST_KEPT:
                entitled = await self._context.audience_of(event)
                # One who has just lost access has loaded nulls, which are wrong for the rest.
                audience = entitled if self._context.is_in(entitled) else audience
        finally:
            if not audience:
                del event.renderings[self._key]
        return _Loaded(text, self._context, audience)

    async def _finish(self, run: Run, data: Json) -> str:
        await run.settle()
        text = orjson.dumps(run.reply(run.finish(data, self._request.plan.fields))).decode()
        if is_unavailable(run.errors):
            # Going on would lose this event. The client resumes from the one before it.
            raise Refusal(Code.UNAVAILABLE, "The database cannot be reached. Subscribe again.")
        return text


def _is_shared(field: Field) -> bool:
    """Whether the field is the same for everyone who may hear the event."""
    return not field.declared or field.declared.is_basic_field or field.metadata("shared", False)
