"""Reading, searching, posting and changing messages."""

from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID

from crewline.core.emoji import clean_emoji
from crewline.core.errors import invalid
from crewline.core.kinds import SearchOrder
from crewline.core.names import at_most, message_text, not_negative, parse_id, parse_optional_id
from crewline.schema.channels import Channel
from crewline.schema.context import Info
from crewline.schema.declare import (
    After,
    ByAuthor,
    ChannelId,
    First,
    InTopic,
    MessageId,
    about,
    resolved,
)
from crewline.schema.messages.messages import Message, SearchHit
from crewline.schema.messages.posts import PostMessageInput, StreamMessageInput
from crewline.schema.pages import Connection
from crewline.schema.topics import Topic
from crewline.store import rows
from crewline.store.messages import (
    editing,
    messages,
    pins,
    posting,
    reactions,
    search,
    streaming,
    unread,
)
from crewline.store.paging import MAX_PAGE_SIZE, Page, Window

AllTopics = Annotated[bool, about("In the whole channel, not just its topic.")]


@strawberry.type
class Query:
    @resolved(Message | None)
    @staticmethod
    async def message(info: Info, id: MessageId) -> rows.Message | None:
        """A message in a channel where the caller takes part."""
        return await info.context.read(messages.find, parse_id(id))

    @resolved(Message | None)
    @staticmethod
    async def posted_message(
        info: Info, idempotency_key: Annotated[str, about("As given to `postMessage`.")]
    ) -> rows.Message | None:
        """The caller's post with this key, if it was stored. For when its reply was lost."""
        return await info.context.read(messages.find_by_key, idempotency_key)

    @resolved(Connection[Message])
    @staticmethod
    async def messages(
        info: Info,
        channel_id: ChannelId,
        topic: InTopic = None,
        first: First = 50,
        after: Annotated[str | None, about("Pages to older ones.")] = None,
        last: Annotated[int | None, about("The page size, counted from the far end.")] = None,
        before: Annotated[str | None, about("Pages to newer ones.")] = None,
        around: Annotated[ID | None, about("Centres the page on this message.")] = None,
        after_message: Annotated[ID | None, about("The page that follows this message.")] = None,
        from_unread: Annotated[bool, about("The page that starts at the first unread.")] = False,
        offset: Annotated[int | None, about("How many to skip. Cursors are steadier.")] = None,
    ) -> Page[rows.Message]:
        """Newest first, tombstones included."""
        channel, backwards = parse_id(channel_id), last is not None or before is not None
        jumps = (around is not None) + (after_message is not None) + from_unread
        if (after is not None) + backwards + jumps > 1 or (jumps and offset):
            raise invalid(
                "Page one way: with after, with last and before, or with around, afterMessage"
                " or fromUnread."
            )
        size = not_negative(first, "first") if last is None else not_negative(last, "last")
        size = min(size, MAX_PAGE_SIZE)
        if around is not None:
            centre = parse_id(around)
            return await info.context.read(messages.page_around, channel, topic, centre, size)
        if after_message is not None:
            last_read = parse_id(after_message)
            return await info.context.read(messages.page_after, channel, topic, last_read, size)
        if from_unread:
            return await info.context.read(messages.page_from_unread, channel, topic, size)
        cursor = before if backwards else after
        window = Window(size, cursor, backwards, not_negative(offset or 0, "offset"))
        return (await info.context.read(messages.pages, [channel], topic, window))[channel]

    @resolved(Connection[SearchHit], cost=2000)
    @staticmethod
    async def search_messages(
        info: Info,
        query: Annotated[
            str, about('All words must match; `"a phrase"`, `or`, `-word` work.')
        ] = "",
        channel_id: Annotated[ID | None, about("Only in this channel.")] = None,
        author: ByAuthor = None,
        since: Annotated[datetime | None, about("Only those posted at or after this.")] = None,
        until: Annotated[datetime | None, about("Only those posted before this.")] = None,
        order: Annotated[SearchOrder, about("How to sort them.")] = SearchOrder.NEWEST,
        first: First = 25,
        after: After = None,
    ) -> Page[search.SearchHit]:
        """Searches text, files, questions and answers wherever the caller takes part.

        With `author`, `since` or `until`, the query may be left out.
        """
        info.context.require_caller()
        if since and until and since >= until:
            raise invalid("`since` must be before `until`.")
        filters = search.Filters(parse_optional_id(channel_id), author, since, until)
        window = Window.forward(first, after)
        if query.strip():
            return await info.context.read(search.search, query, filters, order, window)
        if not (since or until or (author or "").strip()):
            raise invalid("`query` is blank. Give a word to search for, an author or a date.")
        return await info.context.read(search.without_words, filters, window)

    @resolved(list[Topic], cost=100, size=search.TOPICS_FOUND)
    @staticmethod
    async def search_topics(
        info: Info, name: Annotated[str, about("Part of a name, in any case.")]
    ) -> list[rows.Topic]:
        """The 20 best matches wherever the caller takes part, archived ones last."""
        return await info.context.read(search.topics_named, name)


@strawberry.type
class Mutation:
    @resolved(Message, batched=True)
    @staticmethod
    async def post_message(
        info: Info, input: Annotated[PostMessageInput, about("The message.")]
    ) -> rows.Message:
        """Posts in a channel where the caller takes part. It is on disk when this returns."""
        context, services = info.context, info.context.services
        context.require_caller()
        draft = input.cleaned(services.settings)
        if attached := draft.attachments:
            await context.read(posting.describe_attachments, attached)
        terms = await posting.find_terms(draft)
        return await context.write_in_batch(posting.post, draft, terms, services.secret)

    @resolved(Message, batched=True)
    @staticmethod
    async def stream_message(
        info: Info, input: Annotated[StreamMessageInput, about("The step.")]
    ) -> rows.Message:
        """For its author: grows, finishes or cancels a streaming message."""
        context, caller = info.context, info.context.caller
        piece = input.cleaned()
        if piece.done or piece.cancel or not caller.is_agent:
            return await context.write(streaming.end, parse_id(input.id), piece)
        pacer = context.services.stream_pacer
        return await context.write_piece(streaming.grow, pacer, parse_id(input.id), piece)

    @resolved(Message)
    @staticmethod
    async def edit_message(
        info: Info, id: MessageId, text: Annotated[str, about("The whole new text.")]
    ) -> rows.Message:
        """For a user's own text message. The old text is kept nowhere; new mentions are told."""
        info.context.require_caller()
        message_text(text, "text", info.context.services.settings.max_message_characters)
        return await info.context.write(editing.edit, parse_id(id), text)

    @resolved(Message)
    @staticmethod
    async def delete_message(info: Info, id: MessageId) -> rows.Message:
        """For its author, the channel's creator or an admin, if users. Leaves a tombstone."""
        return await info.context.write(editing.delete, parse_id(id))

    @resolved(Message)
    @staticmethod
    async def set_reaction(
        info: Info,
        message_id: MessageId,
        emoji: Annotated[str, about("One emoji, or a name such as `+1`, `eyes` or `check`.")],
        on: Annotated[bool, about("False takes it back.")] = True,
    ) -> rows.Message:
        """For any participant. It wakes nobody. A repeat changes nothing, and is free."""
        info.context.require_caller()
        message = parse_id(message_id)
        return await info.context.write(reactions.set_reaction, message, clean_emoji(emoji), on)

    @resolved(Message)
    @staticmethod
    async def set_pinned(
        info: Info, message_id: MessageId, pinned: Annotated[bool, about("False unpins.")] = True
    ) -> rows.Message:
        """For any participant. A repeat changes nothing, and is free."""
        return await info.context.write(pins.set_pinned, parse_id(message_id), pinned)

    @resolved(Channel)
    @staticmethod
    async def mark_read(
        info: Info,
        message_id: MessageId,
        all_topics: AllTopics = False,
    ) -> rows.Channel:
        """Up to this message. For a user it also acknowledges their items, but not asks."""
        return await info.context.write(unread.mark_read, parse_id(message_id), all_topics)

    @resolved(Channel)
    @staticmethod
    async def mark_seen(
        info: Info,
        channel_id: ChannelId,
        message_ids: Annotated[list[ID], about("1 to 200 of its messages. Others are ignored.")],
    ) -> rows.Channel:
        """As `markRead`, but for just these messages: those before them stay unread."""
        info.context.require_caller()
        at_most(message_ids, "messageIds", MAX_PAGE_SIZE)
        if not message_ids:
            raise invalid("`messageIds` is empty. Give at least one.")
        ids = list(map(parse_id, message_ids))
        return await info.context.write(unread.mark_seen, parse_id(channel_id), ids)

    @resolved(Channel)
    @staticmethod
    async def mark_unread(
        info: Info, message_id: MessageId, all_topics: AllTopics = False
    ) -> rows.Channel:
        """From this message on. Inbox items that were acknowledged stay so."""
        return await info.context.write(unread.mark_unread, parse_id(message_id), all_topics)
