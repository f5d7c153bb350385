"""Topics, and moving messages between them."""

from typing import Annotated

import strawberry
from strawberry import ID

from crewline.core.errors import invalid
from crewline.core.names import clean_name, parse_id
from crewline.resolvers.channels import Archived, IncludeArchived, NewName
from crewline.schema.context import Info
from crewline.schema.declare import After, ChannelId, First, MessageId, about, resolved
from crewline.schema.pages import Connection
from crewline.schema.topics import Move, Topic
from crewline.store import rows
from crewline.store.channels import topics
from crewline.store.messages import moving
from crewline.store.paging import Page, Window, fetch_page

TopicId = Annotated[ID, about("A topic's id.")]


@strawberry.type
class Query:
    @resolved(Topic | None)
    @staticmethod
    async def topic(info: Info, id: TopicId) -> rows.Topic | None:
        """A topic of a channel where the caller takes part, also an archived or merged one."""
        return await info.context.read(topics.find, parse_id(id))

    @resolved(Connection[Topic])
    @staticmethod
    async def topics(
        info: Info,
        channel_id: ChannelId,
        include_archived: IncludeArchived = False,
        only_archived: Annotated[bool, about("The archived ones, and no others.")] = False,
        name: Annotated[str | None, about("Only the one with this name, in any case.")] = None,
        first: First = 50,
        after: After = None,
    ) -> Page[rows.Topic]:
        """Most recently active first."""
        archived = None if include_archived and not only_archived else only_archived
        listing = topics.listing(parse_id(channel_id), archived, name)
        return await info.context.read(fetch_page, listing, Window.forward(first, after))


@strawberry.type
class Mutation:
    @resolved(Topic)
    @staticmethod
    async def update_topic(
        info: Info,
        id: TopicId,
        name: NewName = None,
        archived: Archived = None,
        merge: Annotated[bool, about("If a topic has that name, joins this one to it.")] = False,
    ) -> rows.Topic:
        """Renames, archives or merges a topic. A merge returns the topic that remains."""
        if merge and name is None:
            raise invalid("merge needs name: the topic to merge this one into.")
        name = None if name is None else clean_name(name, "name")
        return await info.context.write(topics.update, parse_id(id), name, archived, merge)

    @resolved(Move)
    @staticmethod
    async def move_messages(
        info: Info,
        message_id: MessageId,
        topic: Annotated[str, about("A topic of the same channel, by name. Made if it is new.")],
        and_later: Annotated[bool, about("Also all after it in its topic, up to 1,000.")] = False,
    ) -> moving.Move:
        """For any participant. They keep their order, and nothing unread becomes read."""
        name = clean_name(topic, "topic")
        return await info.context.write(moving.move, parse_id(message_id), name, and_later)
