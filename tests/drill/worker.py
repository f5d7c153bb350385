"""The script that every worker follows, through the MCP tools.

Run as a module, it is an agent for `crewline run`. Like `scripted_agent`, it needs only the
standard library.
"""

import http.client
import json
import sys
import time
import urllib.request
from pathlib import Path

from tests.support.scripted_agent import Agent

SCOPE = "shop"
JOURNAL = "journal.jsonl"
OUTAGE_SECONDS = 120


class Refused(Exception):
    pass


class Worker:
    """Claims an item, leases its paths, edits for some rounds, releases them and finishes it.

    `address` gives the URL and the headers for a call. Replies go into the journal in `folder`.
    """

    def __init__(self, handle, folder, address):
        self.handle = handle
        self.folder = folder
        self.address = address
        self.item = None
        self.is_unsure = True  # of what it holds: it has just started, or has lost a reply

    def step(self):
        """One round's work. Returns whether it goes on without being woken."""
        deadline = time.monotonic() + OUTAGE_SECONDS
        while True:
            try:
                return self._step()
            except (OSError, http.client.HTTPException):
                if time.monotonic() > deadline:
                    raise
                self.is_unsure = True
                self._note("lost a reply")
                time.sleep(0.1)

    def _step(self):
        if self.is_unsure and not self.item:
            self._find_own_work()
        self.is_unsure = False
        if self.item and self.rounds_left <= 0:
            self._finish()
        if not self.item and not self._claim():
            return False
        lease = self._call("lease", action="take", scope=SCOPE, paths=self.paths, queue=True)
        if lease.get("queued"):
            self._note("queued")
            return False
        self._note("leased", lease=lease["id"], paths=self.paths)
        self.rounds_left -= 1
        return True

    def _find_own_work(self):
        own = self._call("work", action="list", assignee=self.handle)["items"]
        if held := [one for one in own if one["state"] == "claimed"]:
            self._begin(held[0])
        else:
            self._release()

    def _claim(self):
        item = self._call("work", action="claim")
        if "id" in item:
            self._begin(item)
        return self.item

    def _begin(self, item):
        self._note("claimed", item=item["id"])
        _, rounds, *self.paths = item["title"].split()
        self.item, self.rounds_left = item["id"], int(rounds)

    def _finish(self):
        self._release()
        self._note("finishing", item=self.item)
        try:
            self._call("work", action="done", id=self.item, note=f"By {self.handle}")
        except Refused:  # it has lost the item, or a try whose reply was lost has finished it
            self._note("was refused", item=self.item)
        else:
            self._note("finished", item=self.item)
        self.item = None

    def _release(self):
        for lease in self._call("lease", action="release", scope=SCOPE).get("released", ()):
            self._note("released", lease=lease)

    def _call(self, name, **arguments):
        url, headers = self.address()
        headers |= {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        params = {"name": name, "arguments": arguments}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        self.sent_at = time.monotonic()
        with urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers)) as reply:
            text = reply.read().decode()
        result = json.loads(text[text.index("{") :])["result"]
        said = result["content"][0]["text"]
        if result.get("isError"):
            raise (ConnectionError if "UNAVAILABLE" in said else Refused)(said)
        return json.loads(said)

    def _note(self, what, **details):
        """The monotonic clock is the same in all processes. `sent_at` is of the last call."""
        entry = {"agent": self.handle, "what": what, "sent_at": self.sent_at}
        with (self.folder / JOURNAL).open("a") as journal:
            journal.write(json.dumps(entry | {"at": time.monotonic()} | details) + "\n")


def journal_in(folder):
    file = folder / JOURNAL
    # What follows the last line end is still being written.
    return [*map(json.loads, file.read_text().split("\n")[:-1])] if file.exists() else []


class HostedWorker(Agent):
    """A turn lasts while it has something to do. It steps when the file with the round changes."""

    def __init__(self, handle, round_file):
        super().__init__()
        self.round_file = round_file
        self.worker = Worker(handle, Path(), self._address)

    def _address(self):
        [server] = self.servers
        return server["url"], {one["name"]: one["value"] for one in server["headers"]}

    def work(self, given):
        while True:
            this_round = self.round_file.stat().st_size
            if not self.worker.step():
                return
            while self.round_file.stat().st_size == this_round:
                if self.cancelled.wait(0.02):
                    return


if __name__ == "__main__":
    HostedWorker(sys.argv[1], Path(sys.argv[2])).serve()
