"""Posting, reading and searching."""

from crewline.client import operations
from crewline.client.asynchronous.channels import AsyncChannels
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.blocks import file_contents, parts_of
from crewline.client.drafts import Draft
from crewline.client.requests import Page
from crewline.client.results import Sent
from crewline.client.types import ChannelName, Message, MessageWithFiles
from crewline.core.errors import not_found
from crewline.core.names import fold

WHOLE = 2**31 - 1  # as a number of characters: the largest that GraphQL has


class AsyncMessages:
    def __init__(self, session: AsyncSession, channels: AsyncChannels) -> None:
        self._session = session
        self._channels = channels

    async def draft(
        self, to: str | None = None, topic: str | None = None, reply_to: str | None = None
    ) -> Draft:
        """An empty draft, to fill and `post`. A reply needs no channel, and keeps to its topic."""
        if not reply_to:
            return Draft(await self._channels.find_or_open(to), topic)
        found = await self._session.execute(operations.message_location(id=reply_to))
        # An ask's id stands for its message. No message has the same one.
        original = found["ask"]["message"] if found["ask"] else found["message"]
        if not original:
            raise not_found(f"The message {reply_to}")
        channel = await self._channels.find(to) if to else original["channel"]
        draft = Draft(channel, original["topic"]["name"], original["id"])
        if topic and fold(topic) != fold(original["topic"]["name"]):
            draft.warnings.append(
                f"A reply stays in its message's topic, which is {draft.topic!r}."
            )
        return draft

    async def post(self, draft: Draft, key: str | None = None) -> Sent:
        """Posts a draft once, however often it is tried. A `key` does so across processes."""
        # A message that comes back at or before this position was there already.
        last_position = await self._last_position(draft.channel) if key else 0
        request = operations.post_message(input=draft.as_input(draft.key if key is None else key))
        message = (await self._session.execute(request, repeatable=True))["postMessage"]
        return Sent(message, draft.warnings, is_repeat=message["position"] <= last_position)

    async def history(
        self,
        channel: str | ChannelName | None = None,
        *,
        topic: str | None = None,
        limit: int = 20,
        older: str | None = None,
    ) -> Page[Message]:
        """A channel's latest messages, oldest first. `older` takes a page's `next_cursor`."""
        if not isinstance(channel, dict):
            channel = await self._channels.find_joined(channel)
        request = operations.history(channel=channel["id"], topic=topic, first=limit, after=older)
        page = (await self._session.execute(request))["messages"]
        return Page(reversed(page["nodes"]), page["pageInfo"])

    async def search(
        self,
        query: str,
        *,
        channel: str | None = None,
        author: str | None = None,
        limit: int = 20,
        older: str | None = None,
    ) -> Page[Message]:
        """Newest first. All words must match; `"a phrase"`, `or` and `-word` work."""
        within = (await self._channels.find_joined(channel))["id"] if channel else None
        request = operations.search(
            query=query, channel=within, author=author, first=limit, after=older
        )
        page = (await self._session.execute(request))["searchMessages"]
        return Page((hit["message"] for hit in page["nodes"]), page["pageInfo"])

    async def get(
        self, message_id: str, *, offset: int = 0, limit: int = WHOLE
    ) -> MessageWithFiles:
        """A message, with `limit` characters of each of its files from `offset` on."""
        request = operations.message_with_files(id=message_id, offset=offset, limit=limit)
        message = (await self._session.execute(request))["message"]
        if not message:
            raise not_found(f"The message {message_id}")
        return message

    async def read_files(self, message_id: str) -> dict[str, str]:
        """The content of a message's files, by name. Of two with one name, the later."""
        return {file["name"]: file["content"] for file in file_contents(await self.get(message_id))}

    async def full_text(self, message: Message) -> str:
        """A message's `text`, and after it any documents, which hold text past the limit."""
        if not any(file["document"] for file in parts_of(message).files):
            return message["text"]
        files = file_contents(await self.get(message["id"]))
        documents = [file["content"] for file in files if file["document"]]
        return "\n\n".join(filter(None, [message["text"], *documents]))

    async def _last_position(self, channel: ChannelName) -> int:
        request = operations.last_position(channel=channel["id"])
        last = (await self._session.execute(request))["messages"]["nodes"]
        return last[0]["position"] if last else 0
