"""For subscribers that want only what has changed in a streaming message."""

from dataclasses import dataclass
from os.path import commonprefix

from crewline.core.event_kinds import EventKind, Subject
from crewline.core.kinds import MessageState
from crewline.store.events.entries import Event

MOST_TRACKED = 500  # streams; the piece of one that was dropped arrives as a whole message


@dataclass(slots=True, eq=False)
class MessageGrew(Event):
    """Its subject is the text from `at` on."""

    at: int = 0


class PieceTracker:
    """Remembers the text that one subscriber last got of each streaming message."""

    __slots__ = ("_texts",)

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}

    def shortened(self, event: Event) -> Event:
        """A MessageGrew in place of a piece, if the subscriber has had the message."""
        known = self._texts.get(event.subject_id)
        if event.kind is not EventKind.MESSAGE_STREAMED or known is None:
            return event
        text = event.subject.text
        at = len(known if text.startswith(known) else commonprefix([known, text]))  # noqa: RUF071
        # Kept on the event, so that subscribers who are equally far share its rendering.
        if (grew := event.renderings.get(at)) is None:
            grew = event.renderings[at] = MessageGrew(
                position=event.position,
                type_name="MessageGrew",
                occurred_at=event.occurred_at,
                kind=event.kind,
                scope_id=event.scope_id,
                subject_id=event.subject_id,
                actor=event.actor,
                subject=text[at:],
                at=at,
            )
        shortened: Event = grew
        return shortened

    def sent(self, event: Event) -> Event:
        """Like `shortened`, and notes that the subscriber gets it."""
        outgoing = self.shortened(event)
        if event.kind is EventKind.CHANNEL_LEFT:
            self._texts.clear()  # the client drops that channel's messages
        elif event.kind and event.kind.subject is Subject.MESSAGE:
            self._texts.pop(event.subject_id, None)
            if event.subject.state == MessageState.STREAMING:
                self._texts[event.subject_id] = event.subject.text
                if len(self._texts) > MOST_TRACKED:
                    del self._texts[next(iter(self._texts))]
        return outgoing
