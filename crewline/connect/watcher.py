"""The process that speaks for a connected folder's sessions, for as long as one is open."""

import shutil
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from crewline.client.synchronous.client import Client
from crewline.connect import state, turns
from crewline.connect.relay import USED, client_of, may_pass
from crewline.connect.state import Connection, Session
from crewline.core.errors import Code, Refusal
from crewline.host.tool_calls import one_line

TICK_SECONDS = 0.25
HEARTBEAT_SECONDS = 30
PAUSE_CHECK_SECONDS = 1
IDLE_PAUSE_CHECK_SECONDS = 10
# After the last session, it goes on trying to deliver what is left for this long.
LINGER_SECONDS = 600
TOO_LATE = "This prompt had already ended at the terminal, so your answer had no effect."


class Watcher:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._client = client_of(connection, retry_for=0)
        self._shown: tuple[str | None, float] | None = None  # the activity, and when
        self._last_problem = ""
        self._pause_checked_at = 0.0

    def run(self) -> None:
        threading.Thread(target=self._wake_sessions, daemon=True).start()
        last_open = time.monotonic()
        while state.read(self._connection.settings_file) == self._connection.settings:
            is_open = _has_open_session(self._connection)
            has_delivered = self._attempt(self._tick)
            if is_open:
                last_open = time.monotonic()
            elif has_delivered or time.monotonic() > last_open + LINGER_SECONDS:
                return
            time.sleep(TICK_SECONDS)

    def _wake_sessions(self) -> None:
        client = client_of(self._connection, retry_for=0)
        while True:
            self._attempt(lambda: turns.wake_for_items(self._connection, client))
            time.sleep(TICK_SECONDS)

    def _tick(self) -> None:
        sessions = self._connection.sessions()
        self._note_pause(sessions)
        is_asking = False
        for file in self._connection.open_asks():
            with state.locked(file) as is_over:
                if is_over:
                    _settle_ask(self._client, file)
                is_asking |= not is_over
        for session in sessions:
            was_open = session.is_open
            turns.finish(self._client, session)
            if not was_open and not session.is_open:
                shutil.rmtree(session.path, ignore_errors=True)
        statuses = [
            status for one in sessions if (status := one.status) and one.is_open and one.is_busy
        ]
        working = [one for one in statuses if one["activity"] and not is_asking]
        latest = max(working, key=lambda one: one["at"], default=None)
        self._show(one_line(latest["activity"], 200) if latest else None)

    def _note_pause(self, sessions: list[Session]) -> None:
        """Hooks wait for no server, so they learn of a pause from a file."""
        file = self._connection.paused_at
        is_urgent = file.exists() or any(one.is_busy for one in sessions)
        interval = PAUSE_CHECK_SECONDS if is_urgent else IDLE_PAUSE_CHECK_SECONDS
        if time.monotonic() < self._pause_checked_at + interval:
            return
        if self._client.accounts.me()["approved"]:
            file.unlink(missing_ok=True)
        elif not file.exists():
            state.write(file, time.time())
        self._pause_checked_at = time.monotonic()

    def _show(self, activity: str | None) -> None:
        now = time.monotonic()
        if (
            not self._shown
            or self._shown[0] != activity
            or now > self._shown[1] + HEARTBEAT_SECONDS
        ):
            self._client.fleet.set_activity(activity)
            self._shown = (activity, now)

    def _attempt(self, step: Callable[[], None]) -> bool:
        """Nothing that goes wrong ends the watcher: each step is tried again."""
        try:
            step()
        except Exception as error:
            problem = error.message if isinstance(error, Refusal) else traceback.format_exc()
            if problem != self._last_problem:
                print(time.strftime("%F %T"), problem, flush=True)
            self._last_problem = problem
            time.sleep(1)
            return False
        return True


def _settle_ask(client: Client, file: Path) -> None:
    """Withdraws the ask of a prompt that is over, and keeps its ending from waking the agent."""
    ask_id, record = file.name, file.read_text().split()
    try:
        try:
            client.asks.cancel(ask_id)
        except Refusal as refusal:
            if refusal.code is not Code.FAILED_PRECONDITION:  # it has ended already
                raise
        ask = client.asks.get(ask_id)
        if (answerer := ask["answeredBy"]) and USED not in record:
            client.send(
                f"@{answerer['handle']} {TOO_LATE}",
                reply_to=ask["message"]["id"],
                key=f"late-{ask_id}",
            )
        endings = client.inbox.items_about([ask_id], reasons=["ANSWER"])[ask_id]
        client.inbox.acknowledge(*endings, *record[1:])
    except Refusal as refusal:
        if may_pass(refusal):
            raise
    file.unlink()


def _has_open_session(connection: Connection) -> bool:
    return any(session.is_open for session in connection.sessions())


def main(path: str) -> None:
    connection = Connection(Path(path))
    with suppress(FileNotFoundError), state.locked(connection.watcher_lock) as is_first:
        if not (is_first and connection.settings):
            return
        Watcher(connection).run()
    # A session that opened just now found the lock taken, or the folder was connected anew.
    if connection.settings_file.exists() and _has_open_session(connection):
        connection.start("watcher")


if __name__ == "__main__":
    main(*sys.argv[1:])
