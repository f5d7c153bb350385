"""Running a subscription, and rendering each event once for all who would see the same."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from hashlib import blake2b
from inspect import isawaitable
from typing import Any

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


class Subscription:
    __slots__ = ("_choose", "_context", "_field", "_key", "_request", "_shared_types")

    def __init__(self, request: Request, context: object) -> None:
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
                rendering = event.renderings.get(key)
                if type(rendering) is not str:
                    rendering = await (
                        asyncio.shield(rendering) if rendering else self._render(event)
                    )
                await deliver(rendering)

    async def _open(self) -> AsyncGenerator[Any, None]:
        call = resolver_call(self._request.engine.schema, self._field)
        events = call(None, self._request.start(self._context))
        opened: AsyncGenerator[Any, None] = await events if isawaitable(events) else events
        return opened

    async def _render(self, event: Any) -> str:
        run = self._request.start(self._context)
        shares = (
            self._choose(event, run) in self._shared_types
            and len(event.renderings) < MOST_RENDERINGS
        )
        [(complete, _)] = self._request.plan.stages
        data = complete(event, run, None, None)
        finishing = self._finish(run, data, event.renderings if shares else {})
        if not (shares and run.waiting):
            return await finishing
        # Others wait for this rendering, so it must outlive this subscriber.
        task = event.renderings[self._key] = asyncio.create_task(finishing)
        return await asyncio.shield(task)

    async def _finish(self, run: Run, data: Json, renderings: dict[bytes, object]) -> str:
        try:
            await run.settle()
        finally:
            renderings.pop(self._key, None)
        rendering = orjson.dumps(run.reply(run.finish(data, self._request.plan.fields))).decode()
        if is_unavailable(run.errors):
            # Going on would lose this event. The client resumes from the one before it.
            raise Refusal(Code.UNAVAILABLE, "The database cannot be reached. Subscribe again.")
        if not run.errors and len(rendering) <= LONGEST_KEPT:
            renderings[self._key] = rendering
        return rendering


def _is_shared(field: Field) -> bool:
    """Whether the field is the same for every caller."""
    return not field.declared or field.declared.is_basic_field or field.metadata("shared", False)
