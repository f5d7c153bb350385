"""Puts one of a coding agent's prompts to its owner, and waits while the prompt is open."""

import fcntl
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import IO, NamedTuple

from crewline.client.results import Outcome
from crewline.client.retries import TEMPORARY, is_pause
from crewline.client.synchronous.client import Client
from crewline.client.types import QuestionInput
from crewline.connect.state import Connection
from crewline.core.errors import Refusal
from crewline.host import tool_calls
from crewline.host.tool_calls import Wording

# Where the terminal shows nothing meanwhile, a silent server holds it up for only so long.
POSTING_SECONDS = 3
OUTAGE_SECONDS = 45
POLL_SECONDS = 20
RECHECK_SECONDS = 2
USED = "used"  # in an ask's file: its outcome reached the agent


class Prompt(NamedTuple):
    questions: Sequence[QuestionInput]
    wording: Wording | None = None


def client_of(connection: Connection, retry_for: float | None) -> Client:
    url, key = connection.settings["url"], connection.settings["key"]
    return Client(url, key, retry_for=retry_for, on_retry=lambda _: None)


class Relay:
    """With `has_dialog` the terminal is asking too, so this can wait out any outage."""

    def __init__(self, connection: Connection, prompt: Prompt, has_dialog: bool) -> None:
        self._connection = connection
        self._prompt = prompt
        self._has_dialog = has_dialog
        self._give_up_at = time.monotonic() + POSTING_SECONDS
        self._outcome: Future[Outcome | None] = Future()
        self._is_over = threading.Event()
        self._posting = threading.Lock()
        self._files = ExitStack()
        self._record: IO[str] | None = None

    def wait(self, is_open: Callable[[], bool]) -> Outcome | None:
        """None if the prompt was closed first, or Crewline could not be asked.

        The watcher withdraws the ask once its file is unlocked, even if this process is killed.
        """
        threading.Thread(target=self._run, daemon=True).start()
        with self._files:
            try:
                while is_open() and (self._has_dialog or time.monotonic() < self._give_up_at):
                    with suppress(TimeoutError):
                        outcome = self._outcome.result(0.1)
                        if not is_open():  # the terminal was first, and the watcher will say so
                            break
                        if outcome is not None and self._record:
                            print(USED, *outcome.item_ids, file=self._record, flush=True)
                        return outcome
                return None
            finally:
                self._is_over.set()
                self._posting.acquire(timeout=1)  # lets an ask that is on its way get its file

    def _run(self) -> None:
        try:
            self._outcome.set_result(self._ask())
        except Exception as error:
            self._outcome.set_exception(error)

    def _ask(self) -> Outcome | None:
        ask_id = self._post()
        client = client_of(self._connection, POLL_SECONDS)
        while ask_id and not self._is_over.is_set():
            self._give_up_at = time.monotonic() + OUTAGE_SECONDS
            outcome = self._next_outcome(client, ask_id)
            if outcome is None or outcome.state != "PENDING":
                return outcome
            if any(reply["author"] in outcome.ask["to"] for reply in outcome.replies):
                return outcome
            if outcome.replies:  # of others, which decide nothing but end each wait at once
                self._is_over.wait(RECHECK_SECONDS)
        return None

    def _next_outcome(self, client: Client, ask_id: str) -> Outcome | None:
        while not self._is_over.is_set():
            try:
                return client.asks.wait(ask_id, POLL_SECONDS, acknowledge=False)
            except Refusal as refusal:
                if not may_pass(refusal):
                    raise
        return None

    def _post(self) -> str | None:
        client, draft = client_of(self._connection, 0), None
        while True:
            try:
                if draft is None:
                    limits = client.accounts.limits()
                    draft = client.asks.draft(self._prompt.questions)
                    if self._prompt.wording:
                        tool_calls.show_in(draft, self._prompt.wording, limits)
                with self._posting:
                    if self._is_over.is_set():
                        return None
                    ask_id = client.messages.post(draft).ask["id"]
                    self._hold_file(ask_id)
                return ask_id
            except Refusal as refusal:
                if not may_pass(refusal):
                    tell_of_prompt(client, refusal.message)
                if not (self._has_dialog and may_pass(refusal)):
                    raise
            if self._is_over.wait(2):
                return None

    def _hold_file(self, ask_id: str) -> None:
        self._connection.asks.mkdir(exist_ok=True)
        hidden = self._connection.asks / f".{ask_id}"
        self._record = self._files.enter_context(hidden.open("w"))
        fcntl.flock(self._record, fcntl.LOCK_EX)
        hidden.rename(hidden.with_name(ask_id))


def tell_of_prompt(client: Client, why: str) -> None:
    """A prompt that cannot be shown whole is not offered, but must not wait unknown."""
    with suppress(Refusal):
        if owner := client.accounts.me()["account"]["owner"]:
            client.send(
                f"@{owner['handle']} I am waiting at a prompt in my terminal, which I could not"
                f" put to you here: {why}"
            )


def may_pass(refusal: Refusal) -> bool:
    return refusal.code in TEMPORARY or is_pause(refusal)
