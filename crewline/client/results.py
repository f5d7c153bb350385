"""What became of a message, an ask, or another change."""

from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from crewline.client.blocks import parts_of
from crewline.client.questions import chosen_labels
from crewline.client.types import (
    Ask,
    AskInContext,
    AskState,
    AskWithReplies,
    Channel,
    ChannelName,
    Member,
    Message,
    MissReason,
    RecipientStatus,
    SentMessage,
    SentMessageDelivery,
)
from crewline.core.errors import wrong_state
from crewline.core.names import handle_key, handle_keys

NOBODY_TOLD = "This is in nobody's inbox. To tell someone, @mention them."


class Sent:
    """A posted message, and whom it reached."""

    def __init__(
        self, message: SentMessage, warnings: Sequence[str] = (), is_repeat: bool = False
    ) -> None:
        delivery: SentMessageDelivery
        delivery = message["delivery"] or {"told": [], "missed": [], "warnings": []}
        statuses = {one["account"]["handle"]: one["status"] for one in delivery["told"]}
        self.message = message
        self.id = message["id"]
        self.is_repeat = is_repeat
        """Whether its key had been used before, so that nothing new was posted."""
        self.told = [handle for handle, status in statuses.items() if status == "TOLD"]
        """The handles of those who have it in their inbox, and can read it now."""
        self.not_reached: dict[str, RecipientStatus | MissReason] = {
            **{handle: status for handle, status in statuses.items() if status != "TOLD"},
            **{one["handle"]: one["reason"] for one in delivery["missed"]},
        }
        """By handle, why each of the others that it addressed cannot read it now."""
        self.warnings = [*warnings, *(delivery["warnings"] or ([] if self.told else [NOBODY_TOLD]))]
        """A sentence for each thing that did not simply arrive."""

    @property
    def ask(self) -> Ask:
        """The ask that the message holds."""
        for ask in parts_of(self.message).asks:
            return ask
        raise wrong_state("The ask with this key was deleted. To ask again, give a new key.")

    def __repr__(self) -> str:
        return f"<Sent {self.id}, told={self.told}, not_reached={self.not_reached}>"


class Outcome:
    """How a wait for an ask ended. `choice`, `choices` and `text` are of its first question."""

    def __init__(self, ask: AskWithReplies, replies: list[Message], item_ids: list[str]) -> None:
        question = ask["questions"][0] if ask["state"] == "ANSWERED" else None
        self.ask = ask
        self.state: AskState = ask["state"]
        """PENDING after a reply or a timeout."""
        self.choices = chosen_labels(question) if question else []
        """The labels of the options that were chosen."""
        self.choice = self.choices[0] if len(self.choices) == 1 else None
        """The one option that was chosen. None for anything else, such as free text or silence."""
        self.text = question["answer"]["text"] if question and question["answer"] else None
        """Free text, on its own or as a note beside a choice."""
        self.replies = replies
        """New replies to an ask that is still pending. They answer nothing."""
        self.item_ids = item_ids
        """The caller's inbox items that tell of this ending, or of these replies."""

    def __bool__(self) -> NoReturn:
        # `if ask.wait():` would otherwise go ahead after a no.
        raise TypeError('An outcome is neither true nor false. Test `outcome.choice == "yes"`.')

    def __repr__(self) -> str:
        return f"<Outcome {self.state}, choices={self.choices}, text={self.text!r}>"


class Newer(NamedTuple):
    """A stretch of a channel, oldest first."""

    channel: ChannelName
    messages: list[Message]
    has_more: bool


class Joined(NamedTuple):
    channel: Channel
    changed: bool  # false if the caller was already in it, and subscribed as asked


class Cancelled(NamedTuple):
    ask: AskInContext
    changed: bool  # false if it was cancelled already


class Acknowledged(NamedTuple):
    items: int  # how many were taken out of the inbox
    missing: list[str]  # the ids that led to no item


class MemberChanges(NamedTuple):
    """Who really came and went, which includes the owners and agents who follow."""

    added: list[str]
    removed: list[str]
    notes: list[str]  # a sentence for each wish that changed nothing


def member_changes(
    before: list[Member], after: list[Member], add: Sequence[str], remove: Sequence[str]
) -> MemberChanges:
    adding, removing = handle_keys(add), handle_keys(remove)
    was, now = ({handle_key(one["account"]["handle"]): one for one in s} for s in (before, after))
    if not after:  # the caller has left, and sees no more
        now = {key: one for key, one in was.items() if key not in removing}
    notes = [f"@{key} was already in it." for key in adding if was.get(key) == now.get(key)]
    for key in removing:
        if key in now:
            notes.append(f"@{key} stays as an overseer until their agents here are removed.")
        elif key not in was:
            notes.append(f"@{key} was not in it.")
    added = [
        one["account"]["handle"]
        for key, one in now.items()
        if key not in was or (key in adding and one != was[key])
    ]
    removed = [one["account"]["handle"] for key, one in was.items() if key not in now]
    return MemberChanges(added, removed, notes)
