"""Joins a Codex session through the background server that its terminal is a client of.

That server sends a prompt to all of a session's clients, takes the first response, and tells the
others. Run as a module, this relays the session's prompts until its turn ends.
"""

import itertools
import json
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, unix_connect

from crewline.client.drafts import new_key
from crewline.client.requests import Json
from crewline.connect import prompts, state
from crewline.connect.relay import OUTAGE_SECONDS, Prompt, Relay, client_of, tell_of_prompt
from crewline.connect.state import Connection, Session
from crewline.core.errors import Refusal
from crewline.host import tool_calls

RELAYED_TOOLS = ("Bash", "apply_patch", "mcp__")  # by how their names start
REPLY_SECONDS = 10
_COMMAND = "item/commandExecution/requestApproval"
_EDIT = "item/fileChange/requestApproval"
_MCP_TOOL = "mcpServer/elicitation/request"
_QUESTIONS = "item/tool/requestUserInput"
_PROMPTS = (_COMMAND, _EDIT, _MCP_TOOL, _QUESTIONS, "item/permissions/requestApproval")
_COMMAND_DETAILS = ("command", "cwd", "reason", "networkApprovalContext", "additionalPermissions")


class CodexError(Exception):
    pass


FAILURES = (CodexError, OSError, WebSocketException)


class Server:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._ids = itertools.count(1)
        self._unread: list[Json] = []

    def send(self, **message: object) -> None:
        self._socket.send(json.dumps(message))

    def send_request(self, method: str, **params: object) -> int:
        self.send(id=(number := next(self._ids)), method=method, params=params)
        return number

    def call(self, method: str, **params: object) -> Any:
        number = self.send_request(method, **params)
        while True:
            message = json.loads(self._socket.recv(REPLY_SECONDS))
            if "method" in message:
                self._unread.append(message)
            elif message["id"] == number and "error" in message:
                raise CodexError(message["error"]["message"])
            elif message["id"] == number:
                return message["result"]

    def receive(self) -> Json:
        message: Json = self._unread.pop(0) if self._unread else json.loads(self._socket.recv())
        return message


@contextmanager
def _server_of(session: Session) -> Iterator[Server]:
    path = Path(session.status["codex_home"], "app-server-control", "app-server-control.sock")
    with unix_connect(str(path.resolve()), compression=None, max_size=None) as socket:
        server = Server(socket)
        me = {"name": "crewline", "version": "1"}
        server.call("initialize", clientInfo=me, capabilities={"experimentalApi": True})
        server.send(method="initialized")
        if session.status["id"] not in server.call("thread/loaded/list")["data"]:
            raise CodexError("The session does not use Codex's background server.")
        yield server


def has_session(session: Session) -> bool:
    with suppress(*FAILURES), _server_of(session):
        return True
    return False


def queue(session: Session, text: str) -> bool:
    """Starts a turn. False if the session is not in the background server."""
    with ExitStack() as stack:
        try:
            server = stack.enter_context(_server_of(session))
        except FAILURES:
            return False
        server.call(
            "thread/queue/add",
            threadId=session.status["id"],
            clientUserMessageId=new_key(),
            input=[{"type": "text", "text": text}],
        )
    return True


class _Prompts:
    """The open prompts of one session, each relayed by a thread."""

    def __init__(self, connection: Connection, server: Server, session_id: str) -> None:
        self._connection = connection
        self._server = server
        self._session_id = session_id
        self._open: set[object] = set()
        self._changes: dict[str, list[Json]] = {}  # of each edit, by its item's id

    def follow_turn(self) -> None:
        latest = {"limit": 1, "itemsView": "full"}
        resumed = self._server.call(
            "thread/resume", threadId=self._session_id, excludeTurns=True, initialTurnsPage=latest
        )
        for turn in resumed["initialTurnsPage"]["data"]:
            self._remember(*turn["items"])
        try:
            while resumed["thread"]["status"]["type"] == "active" and self._take_next():
                pass
        finally:
            self._open.clear()

    def _take_next(self) -> bool:
        message = self._server.receive()
        method, params = message.get("method"), message.get("params") or {}
        if params.get("threadId") != self._session_id:
            return True
        if method == "item/started":
            self._remember(params["item"])
        elif method == "serverRequest/resolved":
            self._open.discard(params["requestId"])
        elif method in _PROMPTS and message["id"] not in self._open:
            self._open.add(message["id"])
            if prompt := self._prompt(method, params):
                threading.Thread(target=self._relay, args=(message, prompt)).start()
            else:
                threading.Thread(target=self._tell_owner).start()
        return method != "turn/completed"

    def _remember(self, *items: Json) -> None:
        self._changes |= {one["id"]: one["changes"] for one in items if "changes" in one}

    def _prompt(self, method: str | None, params: Json) -> Prompt | None:
        if method == _COMMAND:
            details = {name: params.get(name) for name in _COMMAND_DETAILS}
            return prompts.permission(tool_calls.describe("Network access", details, is_shell=True))
        if method == _EDIT and (changes := self._changes.get(params["itemId"])):
            notes = filter(None, [params.get("reason"), params.get("grantRoot")])
            return prompts.patch("".join(map(_diff, changes)), *notes)
        meta = params.get("_meta") or {}
        if method == _MCP_TOOL and meta.get("codex_approval_kind") == "mcp_tool_call":
            arguments = {"arguments": meta.get("tool_params")}
            return prompts.permission(tool_calls.describe(params["message"], arguments))
        # A secret is for the terminal alone: a channel would keep it.
        if method == _QUESTIONS and not any(one.get("isSecret") for one in params["questions"]):
            return prompts.own_questions(params["questions"])
        return None

    def _tell_owner(self) -> None:
        with client_of(self._connection, OUTAGE_SECONDS) as client:
            tell_of_prompt(client, "It can be answered only there.")

    def _relay(self, request: Json, prompt: Prompt) -> None:
        params = request["params"]
        try:
            relay = Relay(self._connection, prompt, has_dialog=True)
            outcome = relay.wait(lambda: request["id"] in self._open)
        except Refusal as refusal:
            print(f"A prompt was left to the terminal. {refusal.message}", flush=True)
            return
        if outcome is None:
            return
        if request["method"] == _QUESTIONS:
            given = zip(params["questions"], prompts.answers(outcome), strict=True)
            answers = {question["id"]: {"answers": labels} for question, labels in given}
            self._server.send(id=request["id"], result={"answers": answers})
            return
        verdict = prompts.verdict(outcome)
        if verdict.words:
            self._server.send_request(
                "turn/steer",
                threadId=self._session_id,
                expectedTurnId=params["turnId"],
                input=[{"type": "text", "text": f"{state.RELAYED} {verdict.words}"}],
            )
        decision = "accept" if verdict.allows else "decline"
        field = "action" if request["method"] == _MCP_TOOL else "decision"
        self._server.send(id=request["id"], result={field: decision})


def _diff(change: Json) -> str:
    """For a new or deleted file, Codex gives its content in place of a diff."""
    path, kind, text = change["path"], change["kind"], str(change["diff"])
    target = "/dev/null" if kind["type"] == "delete" else kind.get("move_path") or path
    if sign := {"add": "+", "delete": "-"}.get(kind["type"]):
        text = "\n".join(sign + line for line in text.removesuffix("\n").split("\n"))
    return f"--- {path}\n+++ {target}\n" + text.removesuffix("\n") + "\n"


def main(path: str, session_id: str) -> None:
    connection = Connection(Path(path))
    session = connection.session(session_id)
    with state.locked(session.path / "server.lock") as is_first:
        if not is_first:
            return
        try:
            with _server_of(session) as server:
                _Prompts(connection, server, session_id).follow_turn()
        except FAILURES as error:
            print(f"Codex's prompts were left to the terminal: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
