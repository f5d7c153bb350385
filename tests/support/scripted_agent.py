"""A small agent that speaks the Agent Client Protocol, and does what its messages say.

Run it as a script. Each line of a message is a method of `Agent` whose name starts with `do_`, and
its argument: `say Hello`. A script of your own can override `work`. It notes what happens to it in
`agent.log`, as JSON lines. It uses only the standard library, so that many can start at once.
"""

import itertools
import json
import os
import queue
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path

OPTIONS = [
    {"optionId": "always", "name": "Always allow", "kind": "allow_always"},
    {"optionId": "yes", "name": "Allow", "kind": "allow_once"},
    {"optionId": "never", "name": "Never", "kind": "reject_always"},
    {"optionId": "no", "name": "Reject", "kind": "reject_once"},
]


class Agent:
    def __init__(self, has_http=True):
        self.has_http = has_http
        self.cancelled = threading.Event()
        self._ids = itertools.count(1)
        self._answers = {}
        self._writing = threading.Lock()

    def work(self, given):
        """One turn. `given` is the JSON that ends the prompt."""
        for answer in given.get("answers", ()):
            self.do_say(f"You said: {answer['text']}")
        for item in given.get("items", ()):
            for line in item.get("message", {}).get("text", "").splitlines():
                verb, _, argument = line.partition(" ")
                if not self.cancelled.is_set() and hasattr(self, f"do_{verb}"):
                    getattr(self, f"do_{verb}")(argument)

    def do_say(self, text):
        self.update("agent_message_chunk", content={"type": "text", "text": text})

    def do_count(self, last):
        for number in range(1, int(last) + 1):
            self.do_say(f"{number} ")

    def do_run(self, command):
        """Asks first. As real agents do, it gives the details only when it announces the call."""
        call = self.announce(title=command, kind="execute", rawInput={"command": command})
        if self.is_allowed(call):
            subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)
        self.update("tool_call_update", toolCallId=call, status="completed")

    def do_rewrite(self, path):
        """Asks to turn a file into capitals."""
        old = Path(path).read_bytes().decode()
        diff = {"type": "diff", "path": path, "oldText": old, "newText": old.upper()}
        if self.is_allowed(self.announce(title=f"Edit {path}", kind="edit", content=[diff])):
            Path(path).write_text(old.upper())

    def do_plan(self, steps):
        """The first step is done, and the second under way."""
        states = itertools.chain(["completed", "in_progress"], itertools.repeat("pending"))
        entries = [
            {"content": step, "status": state, "priority": "medium"}
            for step, state in zip(steps.split(), states, strict=False)
        ]
        self.update("plan", entries=entries)

    def do_await(self, file):
        """A tool call that lasts until the file exists, or the turn is cancelled."""
        self.announce(title=f"Waiting for {file}", status="in_progress")
        while not Path(file).exists() and not self.cancelled.wait(0.02):
            pass

    def do_detach(self, _):
        """Leaves a command running in a session of its own."""
        child = subprocess.Popen(
            ["sleep", "600"], start_new_session=True, stderr=subprocess.DEVNULL
        )
        self.note(child=child.pid)

    def do_hang(self, _):
        time.sleep(600)

    def do_fail(self, message):
        raise RuntimeError(message)

    def do_crash(self, _):
        """Only the first time in this folder."""
        if not Path("crashed").exists():
            Path("crashed").touch()
            os._exit(3)

    def do_whoami(self, _):
        self.do_say(f"I am {self.call_tool('whoami')['handle']}.")

    def call_tool(self, name, **arguments):
        """One of the MCP tools that the host has given it."""
        params = {"name": name, "arguments": arguments}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        [server] = self.servers
        given = {one["name"]: one["value"] for one in server.get("headers") or server["env"]}
        if self.has_http:
            given |= {
                "Content-Type": "application/json",
                "Accept": "application/json, text/event-stream",
            }
            request = urllib.request.Request(server["url"], body.encode(), given)
            reply = urllib.request.urlopen(request).read().decode()
        else:
            command, pipe = [server["command"], *server["args"]], subprocess.PIPE
            with subprocess.Popen(command, env=given, stdin=pipe, stdout=pipe, text=True) as relay:
                print(body, file=relay.stdin, flush=True)
                reply = relay.stdout.readline()
        result = json.loads(reply[reply.index("{") :])["result"]
        return json.loads(result["content"][0]["text"])

    def announce(self, **details):
        self.update("tool_call", toolCallId=(call := f"call-{next(self._ids)}"), **details)
        return call

    def is_allowed(self, call):
        answers = self._answers[id := next(self._ids)] = queue.Queue()
        params = {"sessionId": self.session, "toolCall": {"toolCallId": call}, "options": OPTIONS}
        self._send(id=id, method="session/request_permission", params=params)
        outcome = answers.get()["result"]["outcome"]
        self.note(permission=outcome.get("optionId", "cancelled"))
        return outcome.get("optionId") in ("yes", "always")

    def update(self, kind, /, **fields):
        params = {"sessionId": self.session, "update": {"sessionUpdate": kind, **fields}}
        self._send(method="session/update", params=params)

    def note(self, **entry):
        with Path("agent.log").open("a") as log:
            log.write(json.dumps(entry) + "\n")

    def serve(self):
        self.note(pid=os.getpid())
        for message in map(json.loads, sys.stdin):
            if "method" not in message:
                self._answers.pop(message["id"]).put(message)
            elif message["method"] == "session/cancel":
                self.cancelled.set()
            elif "id" in message:
                self.cancelled.clear()
                threading.Thread(target=self._answer, args=[message], daemon=True).start()

    def _answer(self, request):
        try:
            self._send(id=request["id"], result=self._result(request["method"], request["params"]))
        except RuntimeError as error:
            self._send(id=request["id"], error={"code": -32603, "message": str(error)})

    def _result(self, method, params):
        if method == "initialize":
            able = {"loadSession": True, "mcpCapabilities": {"http": self.has_http}}
            return {"protocolVersion": 1, "agentCapabilities": able}
        if method == "session/prompt":
            self.note(prompt=(prompt := params["prompt"][0]["text"]), session=self.session)
            self.work(json.loads(prompt.rpartition("\n")[2]))
            return {"stopReason": "cancelled" if self.cancelled.is_set() else "end_turn"}
        self.servers = params["mcpServers"]
        self.session = params.get("sessionId") or f"session-{os.getpid()}"
        if method == "session/load":
            self.do_say("This is history, which a load replays.")
            return {}
        return {"sessionId": self.session}

    def _send(self, **message):
        with self._writing:
            print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def noted(folder, name):
    """The values of this name in the log of the agent that runs in the folder."""
    log = folder / "agent.log"
    entries = map(json.loads, log.read_text().splitlines()) if log.exists() else []
    return [entry[name] for entry in entries if name in entry]


if __name__ == "__main__":
    Agent(has_http="--no-http" not in sys.argv).serve()
