"""Posting, reading and searching."""

from collections.abc import AsyncIterator, Sequence
from datetime import datetime

from crewline.client import operations
from crewline.client.asynchronous.attachments import AsyncAttachments
from crewline.client.asynchronous.channels import AsyncChannels
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.blocks import file_contents, parts_of
from crewline.client.channel_names import label
from crewline.client.drafts import Draft
from crewline.client.requests import Page
from crewline.client.results import Newer, Sent
from crewline.client.types import (
    ChannelName,
    Message,
    MessageWithFiles,
    Move,
    Reaction,
    WholeMessage,
)
from crewline.core.errors import invalid, not_found
from crewline.core.names import fold

WHOLE = 2**31 - 1  # as a number of characters: the largest that GraphQL has
_PAGE = 50
_SHORT_FILE = 2_000  # characters. A longer one is read apart from its page


class AsyncMessages:
    def __init__(self, session: AsyncSession, channels: AsyncChannels) -> None:
        self._session = session
        self._channels = channels
        self._attachments = AsyncAttachments(session)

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
        for body in draft.waiting_uploads:
            draft.attachment_ids.append((await self._attachments.upload_opened(body))["id"])
            draft.uploaded += 1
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
        channel = await self._joined(channel)
        request = operations.history(channel=channel["id"], topic=topic, first=limit, after=older)
        page = (await self._session.execute(request))["messages"]
        if topic and not page["nodes"]:
            await self._channels.require_topic(channel, topic)
        return Page(reversed(page["nodes"]), page["pageInfo"])

    async def whole_history(
        self, channel: str | ChannelName | None = None, *, topic: str | None = None
    ) -> AsyncIterator[WholeMessage]:
        """Every message up to the present one, oldest first, read a page at a time.

        The `parts` of each are its blocks, with all the content of its files.
        """
        channel = await self._joined(channel)
        end, cursor = await self._last_position(channel), None
        while True:
            request = operations.oldest_messages(
                channel=channel["id"], topic=topic, last=_PAGE, before=cursor, limit=_SHORT_FILE
            )
            found = await self._session.execute(request)
            # To an outsider the channel would seem to end here.
            if not (found["channel"] and found["channel"]["joined"]):
                raise not_found(f"The rest of {label(channel)}")
            for message in reversed(found["messages"]["nodes"]):
                if message["position"] > end:
                    return
                yield await self._with_long_files(message)
            if not found["messages"]["pageInfo"]["hasPreviousPage"]:
                return
            cursor = found["messages"]["pageInfo"]["startCursor"]

    async def after(
        self,
        message_id: str,
        channel: str | None = None,
        *,
        topic: str | None = None,
        limit: int = 20,
    ) -> Newer:
        """The messages that follow one in its channel, oldest first."""
        found = (await self._session.execute(operations.message_location(id=message_id)))["message"]
        if not found:
            raise not_found(f"The message {message_id}")
        if channel and (await self._channels.find(channel))["id"] != found["channel"]["id"]:
            raise invalid(f"Message {message_id} is in {label(found['channel'])}, not {channel}.")
        return await self._newer(found["channel"], topic, limit, message_id)

    async def unread(
        self, channel: str | ChannelName | None = None, *, topic: str | None = None, limit: int = 20
    ) -> Newer:
        """From the first unread message on, oldest first. They stay unread until `mark_read`."""
        return await self._newer(await self._joined(channel), topic, limit, None)

    async def mark_read(self, messages: Sequence[Message], topic: str | None = None) -> None:
        """Up to the last of them: in the whole channel, unless they were read from one `topic`.

        For a user, it also acknowledges their inbox items, but not asks.
        """
        if messages:
            request = operations.mark_read(id=messages[-1]["id"], all_topics=not topic)
            await self._session.execute(request, repeatable=True)

    async def mark_unread(self, message_id: str, *, all_topics: bool = True) -> None:
        """From this message on: in its whole channel, or only in its topic."""
        request = operations.mark_unread(id=message_id, all_topics=all_topics)
        await self._session.execute(request, repeatable=True)

    async def pins(self, channel: str | ChannelName | None = None) -> list[Message]:
        """A channel's pinned messages, oldest first."""
        request = operations.pins(channel=(await self._joined(channel))["id"])
        found = (await self._session.execute(request))["channel"]
        return found["pins"] if found else []

    async def pin(self, message_id: str, pinned: bool = True) -> bool:
        """Pins or unpins a message. False if it was so already."""
        before = (await self._session.execute(operations.is_pinned(id=message_id)))["message"]
        request = operations.set_pinned(id=message_id, pinned=pinned)
        await self._session.execute(request, repeatable=True)
        return not before or before["pinned"] != pinned

    async def move(self, message_id: str, topic: str, *, and_later: bool = False) -> Move:
        """To another topic of its channel, made if it is new. Or with all later in its topic."""
        request = operations.move_messages(id=message_id, topic=topic, and_later=and_later)
        return (await self._session.execute(request, repeatable=True))["moveMessages"]

    async def react(self, message_id: str, emoji: str, on: bool = True) -> bool:
        """Adds a reaction, which wakes nobody, or takes it back. False if it was so already."""
        before = await self._session.execute(operations.reactions(id=message_id))
        request = operations.set_reaction(id=message_id, emoji=emoji, on=on)
        after = (await self._session.execute(request, repeatable=True))["setReaction"]
        me, had = before["viewer"]["account"]["handle"], before["message"]
        return not had or _emoji_of(me, had["reactions"]) != _emoji_of(me, after["reactions"])

    async def search(
        self,
        query: str = "",
        *,
        channel: str | None = None,
        author: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int = 20,
        older: str | None = None,
    ) -> Page[Message]:
        """Newest first. All words must match; `"a phrase"`, `or` and `-word` work.

        With an author or a time, no words are needed. `until` is the first moment left out.
        """
        within = (await self._channels.find_joined(channel))["id"] if channel else None
        request = operations.search(
            query=query,
            channel=within,
            author=author,
            since=since.astimezone().isoformat() if since else None,
            until=until.astimezone().isoformat() if until else None,
            first=limit,
            after=older,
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

    async def _with_long_files(self, message: WholeMessage) -> WholeMessage:
        if all(file["length"] <= _SHORT_FILE for file in parts_of(message).files):
            return message
        request = operations.whole_message(id=message["id"], limit=WHOLE)
        if whole := (await self._session.execute(request))["message"]:
            return whole
        raise not_found(f"The message {message['id']}")

    async def _joined(self, channel: str | ChannelName | None) -> ChannelName:
        return channel if isinstance(channel, dict) else await self._channels.find_joined(channel)

    async def _newer(
        self, channel: ChannelName, topic: str | None, limit: int, message_id: str | None
    ) -> Newer:
        request = operations.newer_messages(
            channel=channel["id"],
            topic=topic,
            first=limit,
            message=message_id,
            unread=not message_id,
        )
        page = (await self._session.execute(request))["messages"]
        if topic and not page["nodes"]:
            await self._channels.require_topic(channel, topic)
        return Newer(channel, page["nodes"][::-1], page["pageInfo"]["hasPreviousPage"])

    async def _last_position(self, channel: ChannelName) -> int:
        request = operations.last_position(channel=channel["id"])
        last = (await self._session.execute(request))["messages"]["nodes"]
        return last[0]["position"] if last else 0


def _emoji_of(handle: str, reactions: list[Reaction]) -> set[str]:
    return {one["emoji"] for one in reactions for by in one["accounts"] if by["handle"] == handle}
