"""Topics."""

from typing import Annotated

from strawberry import ID

from crewline.schema.context import Info
from crewline.schema.declare import Loaded, field, id_field, later, output, resolved
from crewline.store import rows
from crewline.store.channels import topics
from crewline.store.messages import unread


@output()
class Topic:
    """A named thread in a channel."""

    id: ID = id_field()
    channel_id: ID = field("Its channel.")
    name: str = field("Unique in the channel.")
    archived: bool = field("Left out of lists until someone posts in it.")

    @resolved(int, cost=5)
    @staticmethod
    def unread_count(root: rows.Topic, info: Info) -> Loaded[int]:
        """Others' messages past the caller's read mark. Stops counting at 100."""
        return info.context.load(unread.counts, root.id, "topic_id")

    @resolved(Annotated["Topic", later("topics")] | None, shared=True)
    @staticmethod
    def merged_into(root: rows.Topic, info: Info) -> Loaded[rows.Topic]:
        """Where its messages are now. A merged topic is in no list, and its name is free."""
        return info.context.load(topics.merged_into, root.id)


@output()
class Move:
    """What `moveMessages` did."""

    topic: Topic = field("Where the messages are now.")
    count: int = field("How many moved. 0 if the message was there already.")
