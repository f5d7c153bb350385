"""The API's enum values, from words such as `awaiting-user`."""

from typing import Generic, TypeVar, get_args, overload

from crewline.client import types
from crewline.core.errors import invalid

T = TypeVar("T", bound=str)


class Vocabulary(Generic[T]):
    def __init__(self, literal: object) -> None:
        self._values: tuple[T, ...] = get_args(literal)

    @overload
    def parse(self, word: str, source: str = ...) -> T: ...
    @overload
    def parse(self, word: str | None, source: str = ...) -> T | None: ...
    def parse(self, word: str | None, source: str = "The value") -> T | None:
        """In any case, and with - or _. `source` names the option, for the error."""
        if word is None:
            return None
        for value in self._values:
            if value == word.strip().upper().replace("-", "_"):
                return value
        choices = ", ".join(self._values).lower().replace("_", "-")
        raise invalid(f"{source} must be one of: {choices}.")


CHANNEL_ACCESS = Vocabulary[types.ChannelAccess](types.ChannelAccess)
FORGE = Vocabulary[types.Forge](types.Forge)
HALT_KIND = Vocabulary[types.HaltKind](types.HaltKind)
INBOX_REASON = Vocabulary[types.InboxReason](types.InboxReason)
ROSTER_SCOPE = Vocabulary[types.RosterScope](types.RosterScope)
TASK_STATE = Vocabulary[types.TaskState](types.TaskState)
WAITING_ON = Vocabulary[types.WaitingOn](types.WaitingOn)
WEBHOOK_FORMAT = Vocabulary[types.WebhookFormat](types.WebhookFormat)
WORK_STATE = Vocabulary[types.WorkState](types.WorkState)
