"""A stand-in for GitHub, written from its REST API reference (version 2022-11-28).

It serves the endpoints that Crewline calls, under /api/v3 as GitHub Enterprise Server does, with
the documented paging, ETags and errors.
"""

import hashlib
import json
import re

from aiohttp import web

from tests.integrations.helpers import REPOSITORY
from tests.integrations.receiver import Receiver

ISSUE, PULL = f"{REPOSITORY}#1", f"{REPOSITORY}#2"  # those of the `github` fixture
SHA = "6" * 40
ACTIONS_APP, OTHER_APP = 15368, 7
BY_ID = "/api/v3/repositories/4711"


def error(status, message, **headers):
    named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return web.json_response({"message": message}, status=status, headers=named)


class GitHub(Receiver):
    kind = "GITHUB"
    token = "github_pat_of_a_test"

    def __init__(self):
        super().__init__()
        self.issues = {}
        self.pulls = {}
        self.statuses = []
        self.check_runs = []
        self.workflow_runs = []
        self.name = REPOSITORY  # any other that is asked for is taken for an earlier one
        self.replies_to = {}  # the last word of a path, and how to answer it instead
        self.retired_versions = set()
        self.comments = {}
        self.counted = 0  # requests that count against the rate limit
        self.lose_next_post = False

    def add_issue(self, number, title, **fields):
        page = f"{self.url}/{REPOSITORY}/issues/{number}"
        self.issues[number] = {"html_url": page, "title": title, "state": "open"} | fields

    def add_pull(self, number, title):
        self.add_issue(number, title, html_url=f"{self.url}/{REPOSITORY}/pull/{number}")
        self.pulls[number] = self.issues[number] | {"draft": False, "merged": False}
        self.pulls[number]["head"] = {"sha": SHA}
        self.issues[number]["pull_request"] = {"html_url": self.pulls[number]["html_url"]}

    def add_check_run(self, conclusion, name=None, app=OTHER_APP, suite=1):
        id = len(self.check_runs) + 1
        run = {"id": id, "name": name or f"check {id}", "conclusion": conclusion}
        self.check_runs.append(run | {"app": {"id": app}, "check_suite": {"id": suite}})

    def add_workflow_run(self, conclusion, jobs, workflow=1, event="pull_request", second=None):
        """Each has a suite of its own, with a check run for each of `jobs`."""
        id = len(self.workflow_runs) + 10
        run = {"id": id, "workflow_id": workflow, "event": event, "conclusion": conclusion}
        started = f"2026-01-01T00:00:{second or id}Z"
        self.workflow_runs.append(run | {"check_suite_id": id, "run_started_at": started})
        for name, result in jobs.items():
            self.add_check_run(result, name, ACTIONS_APP, id)

    def refuse(self, *words):
        """As for a fine-grained token without their permissions."""
        self.replies_to = dict.fromkeys(
            words, lambda: error(403, "Resource not accessible by personal access token")
        )

    def add_comment(self, number, body):
        id = 5_000_000_000 + len(self.requests) * 1000 + len(self.comments)
        page = f"{self.issues[number]['html_url']}#issuecomment-{id}"
        self.comments[id] = {"id": id, "html_url": page, "body": body, "issue": number}
        return self.comments[id]

    def bodies(self, number):
        return [one["body"] for one in self.comments.values() if one["issue"] == number]

    async def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return error(401, "Bad credentials")
        if request.headers.get("X-GitHub-Api-Version") in self.retired_versions:
            return error(410, "This API version is no longer supported")
        name, path = re.fullmatch(
            f"(?:{BY_ID}|/api/v3/repos/([^/]+/[^/]+))(.*)", request.path
        ).groups()
        if name not in (None, self.name):
            status = 301 if request.method == "GET" else 307
            return error(status, "Moved Permanently", location=f"{self.url}{BY_ID}{path}")
        if instead := self.replies_to.get(path.rpartition("/")[2]):
            return instead()
        headers = {}
        try:
            found = await self._route(request, path, headers)
        except KeyError:
            return error(404, "Not Found")
        if request.method == "POST" and self.lose_next_post:
            self.lose_next_post = False
            return error(502, "Server Error")
        headers["ETag"] = f'W/"{hashlib.sha256(json.dumps(found).encode()).hexdigest()}"'
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304, headers={"ETag": headers["ETag"]})
        self.counted += 1
        status = 201 if request.method == "POST" else 200
        return web.json_response(found, status=status, headers=headers)

    async def _route(self, request, path, headers):
        def page_of(items):
            size = min(int(request.query.get("per_page", 30)), 100)
            page = int(request.query.get("page", 1))
            if page * size < len(items):
                headers["Link"] = f'<{request.url.update_query(page=page + 1)}>; rel="next"'
            return items[(page - 1) * size : page * size]

        parts = [int(one) if re.fullmatch(r"\d{1,20}", one) else one for one in path.split("/")[1:]]
        match request.method, *parts:
            case ["GET"]:
                return {"full_name": self.name, "default_branch": "main"}
            case "GET", "issues", number:
                return self.issues[number]
            case "GET", "pulls", number:
                return self.pulls[number]
            case "GET", "commits", sha, "status" if sha == SHA:
                statuses = page_of([{"id": id} for id, _ in enumerate(self.statuses)])
                total = len(self.statuses)
                return {"state": self._combined(), "total_count": total, "statuses": statuses}
            case "GET", "commits", sha, "check-runs" if sha == SHA:
                runs = self.check_runs[::-1]
                return {"total_count": len(runs), "check_runs": page_of(runs)}
            case "GET", "actions", "runs":
                runs = self.workflow_runs[::-1] if request.query["head_sha"] == SHA else []
                return {"total_count": len(runs), "workflow_runs": page_of(runs[:1000])}
            case "GET", "issues", number, "comments":
                return page_of([one for one in self.comments.values() if one["issue"] == number])
            case "POST", "issues", number, "comments":
                return self.add_comment(number, (await request.json())["body"])
            case "PATCH", "issues", "comments", id:
                self.comments[id]["body"] = (await request.json())["body"]
                return self.comments[id]
        raise KeyError(path)

    def _combined(self):
        if {"error", "failure"} & set(self.statuses):
            return "failure"
        return "success" if set(self.statuses) == {"success"} else "pending"
