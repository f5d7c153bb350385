"""A script that serves Crewline's MCP tools on standard input, for agents that lack HTTP.

The server is stateless, so each line is one request of its own.
"""

import json
import os
import sys
import threading

import urllib3

_printing = threading.Lock()


def relay(url: str, line: str) -> None:
    headers = {
        "Authorization": f"Bearer {os.environ['CREWLINE_KEY']}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    try:
        response = urllib3.request("POST", url, body=line, headers=headers, timeout=None, retries=0)
        text, problem = response.data.decode(), f"Crewline answered with {response.status}."
        if response.status != 200:
            replies = []
        elif response.headers["Content-Type"].startswith("text/event-stream"):
            replies = [one[5:] for one in text.split("\n") if one.startswith("data:")]
        else:
            replies = [text]
    except urllib3.exceptions.HTTPError:
        replies, problem = [], "Crewline cannot be reached. Try again."
    if not replies and "id" in (request := json.loads(line)):
        error = {"code": -32603, "message": problem}
        replies = [json.dumps({"jsonrpc": "2.0", "id": request["id"], "error": error})]
    with _printing:
        for reply in replies:
            print(reply.strip(), flush=True)


if __name__ == "__main__":
    for received in filter(str.strip, sys.stdin):
        threading.Thread(target=relay, args=(sys.argv[1], received), daemon=True).start()
