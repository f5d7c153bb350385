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


class _Loaded(NamedTuple):
    """A rendering with fields that were loaded after its event, and who may see those."""

    text: str
    audience: frozenset[int]


class Subscription:
    __slots__ = ("_choose", "_context", "_field", "_key", "_request", "_shared_types")

    def __init__(self, request: Request, context: Any) -> None:
        self._request = request
        self._context = context
        [self._field] = request.plan.fields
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

    async def stream(self, deliver: Deliver) -> None:
        """Delivers each event as the JSON of a reply. The next is not pulled until then."""
        key = self._key
        async with aclosing(await self._open()) as events:
            async for event in events:
                kept = event.renderings.get(key)
                await deliver(kept if type(kept) is str else await self._render(event, kept))

    async def _open(self) -> AsyncGenerator[Any, None]:
        call = resolver_call(self._request.engine.schema, self._field)
        events = call(None, self._request.start(self._context))
        opened: AsyncGenerator[Any, None] = await events if isawaitable(events) else events
        return opened

    async def _render(self, event: Any, begun: "asyncio.Task[_Loaded] | None") -> str:
        if begun:
            loaded = await asyncio.shield(begun)
            if self._context.is_in(loaded.audience):
                return loaded.text
        run = self._request.start(self._context)
        shares = (
            not begun
            and self._choose(event, run) in self._shared_types
            and len(event.renderings) < MOST_RENDERINGS
        )
        [(complete, _)] = self._request.plan.stages
        data = complete(event, run, None, None)
        if shares and run.waiting:
            # Others wait for this rendering, so it must outlive this subscriber.
            task = asyncio.create_task(self._load_for_all(event, run, data))
            event.renderings[self._key] = task
            return (await asyncio.shield(task)).text
        text = await self._finish(run, data)
        if shares and not run.errors and len(text) <= LONGEST_KEPT:
            event.renderings[self._key] = text
        return text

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
        return _Loaded(text, audience)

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
