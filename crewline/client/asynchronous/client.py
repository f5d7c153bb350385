"""The object that users hold."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, aclosing, asynccontextmanager
from copy import copy
from typing import Any, Self, TypeVar

from crewline.client import operations, questions, uploads
from crewline.client.asynchronous.accounts import AsyncAccounts
from crewline.client.asynchronous.asks import AsyncAsks, AsyncPostedAsk
from crewline.client.asynchronous.attachments import AsyncAttachments
from crewline.client.asynchronous.channels import AsyncChannels
from crewline.client.asynchronous.events import follow_events
from crewline.client.asynchronous.fleet import AsyncFleet
from crewline.client.asynchronous.inbox import AsyncInbox
from crewline.client.asynchronous.leases import AsyncLeases
from crewline.client.asynchronous.messages import AsyncMessages
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.asynchronous.streaming import AsyncMessageWriter
from crewline.client.asynchronous.work import AsyncWork
from crewline.client.drafts import Draft
from crewline.client.endpoints import endpoint_for
from crewline.client.requests import Connection, Json, Request
from crewline.client.results import Sent
from crewline.client.retries import OnRetry, log_retry
from crewline.client.transports.async_io import AsyncHttpTransport, AsyncTransport
from crewline.client.types import ChannelName, Event

T = TypeVar("T")
Node = TypeVar("Node")
Files = Mapping[str, str | uploads.Source]


class AsyncClient:
    """One account's connection to a Crewline server.

    `url` and `key` default to CREWLINE_URL and CREWLINE_KEY; a `transport` replaces both. A call
    that fails raises `Refusal`. While the server is away, a call that is safe to repeat is tried
    again for `retry_for` seconds, and `on_retry` is told why. Waits and event streams outlast any
    outage, and a pause of the agent. So does every call with `retry_for=None`, and none with 0.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retry_for: float | None = 60,
        on_retry: OnRetry = log_retry,
        transport: AsyncTransport | None = None,
    ) -> None:
        self.transport = transport or AsyncHttpTransport(endpoint_for(url, key))
        self._use(AsyncSession(self.transport, retry_for, on_retry))

    def _use(self, session: AsyncSession) -> None:
        self._session = session
        self.accounts = AsyncAccounts(session)
        self.channels = AsyncChannels(session)
        self.messages = AsyncMessages(session, self.channels)
        self.attachments = AsyncAttachments(session)
        self.asks = AsyncAsks(session, self.messages)
        self.inbox = AsyncInbox(session)
        self.fleet = AsyncFleet(session)
        self.work = AsyncWork(session, self.channels)
        self.leases = AsyncLeases(session, self.channels)

    def retrying_for(self, seconds: float | None) -> Self:
        """The same client, on the same connections, with another `retry_for`."""
        other = copy(self)
        other._use(AsyncSession(self.transport, seconds, self._session.on_retry))
        return other

    async def send(
        self,
        text: str = "",
        *,
        to: str | None = None,
        topic: str | None = None,
        reply_to: str | None = None,
        files: Files | None = None,
        key: str | None = None,
    ) -> Sent:
        """Posts Markdown, as a document if it is past the limit. The result says whom it reached.

        `to` is such as #ops, eng/infra/#ops or @ana, and by default an agent's home channel.
        `reply_to` is a message's id, and needs no `to`. A `key` names the post, so that sending
        it again, even from another process, posts nothing new.

        `files` maps names to contents. A string goes as a file block, which is searched, if it
        fits. Bytes, a Path, a file opened in binary and a longer string go as attachments.
        """
        return await self._post(await self.messages.draft(to, topic, reply_to), text, files, key)

    async def ask(
        self,
        question: str,
        *,
        options: Sequence[str] = (),
        recommended: str | None = None,
        multiple: bool = False,
        context: str = "",
        files: Files | None = None,
        to: str | Sequence[str] | None = None,
        channel: str | None = None,
        topic: str | None = None,
        ref: str | None = None,
        expires_in: float | None = None,
        key: str | None = None,
    ) -> AsyncPostedAsk:
        """Puts a question to someone. Call `wait` on the result for the answer.

        `to` names who may answer. By default an agent asks its owner in its home channel, and
        anyone else in their direct channel. Free text is always allowed beside the `options`.
        `context` and `files` are shown first. `ref` is such as owner/repo#12 or ENG-42, and
        `expires_in` is in seconds. With the `key` of an earlier call, this gives that ask.
        """
        asked = [questions.question(question, options, recommended, multiple)]
        draft = await self.asks.draft(
            asked, to=to, channel=channel, topic=topic, ref=ref, expires_in=expires_in
        )
        return AsyncPostedAsk(self.asks, await self._post(draft, context, files, key))

    @asynccontextmanager
    async def stream(
        self, *, to: str | None = None, topic: str | None = None, reply_to: str | None = None
    ) -> AsyncIterator[AsyncMessageWriter]:
        """A writer for a message that is seen as it grows. Only agents may stream."""
        draft = await self.messages.draft(to, topic, reply_to)
        limit = (await self.accounts.limits())["maxMessageCharacters"]
        async with AsyncMessageWriter(self._session, draft, limit) as writer:
            yield writer

    async def events(
        self,
        *,
        after: str | None = None,
        channels: Sequence[str | ChannelName] = (),
        pieces: bool = False,
        presence: bool = False,
    ) -> AsyncGenerator[Event, None]:
        """Each event once and in order, for ever, also across lost connections.

        It starts after the `cursor` of an earlier event, or else when the first is asked for.
        `channels` keeps only those about these channels. CaughtUp comes after each replay.
        ResyncRequired says that events were missed, so read again what you hold; more follow it.
        With `pieces`, streamed text comes as MessageGrew, and not as the whole message each time.
        AgentPresenceChanged, of which a fleet causes many, comes only with `presence`.
        """
        ids = [
            (await self.channels.find_joined(one) if isinstance(one, str) else one)["id"]
            for one in ([channels] if isinstance(channels, str) else channels)
        ]
        async with aclosing(
            follow_events(self._session, after, ids or None, pieces, presence)
        ) as events:
            async for event in events:
                yield event

    async def event_cursor(self) -> str:
        """The present, as `after` for `events`. Take it before reading what the events change."""
        return (await self.execute(operations.event_cursor()))["eventCursor"]

    async def graphql(self, document: str, /, **variables: Any) -> Json:
        """The data of any query or mutation. A mutation that may have arrived is not retried."""
        return await self.execute(Request[Json](document, variables))

    async def execute(self, request: Request[T], *, repeatable: bool = False) -> T:
        """Runs a generated operation. `repeatable` marks a mutation that is safe to retry."""
        return await self._session.execute(request, repeatable=repeatable)

    async def all_pages(
        self, request: Request[T], page_of: Callable[[T], Connection[Node] | None]
    ) -> list[Node]:
        """Every node of the list that `page_of` picks from an operation that takes `$after`."""
        return await self._session.all_pages(request, page_of)

    async def close(self) -> None:
        """Closes its connections. Leaving a `with` block does so too."""
        await self.transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _post(self, draft: Draft, text: str, files: Files | None, key: str | None) -> Sent:
        limits = await self.accounts.limits()
        draft.write(text, limits)
        with ExitStack() as open_files:
            for name, content in (files or {}).items():
                if isinstance(content, str):
                    if draft.add_text_file({"name": name, "content": content}, limits):
                        continue
                    content = content.encode(errors="surrogateescape")
                opening = uploads.opened(name, content, limits["maxAttachmentBytes"])
                draft.uploads.append(open_files.enter_context(opening))
            draft.require_room(limits)
            return await self.messages.post(draft, key)
