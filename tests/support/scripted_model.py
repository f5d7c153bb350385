"""A model on loopback that does as a test says, over the Messages and Responses APIs."""

import asyncio
import itertools
import json
from dataclasses import dataclass

from aiohttp import web

SHELL_TOOLS = {"Bash", "exec_command"}


@dataclass
class Run:
    """A shell command that needs permission: in Codex, it asks to leave the sandbox."""

    command: str


@dataclass
class Call:
    """Any other tool. Codex has an MCP server's tools in a `namespace`."""

    name: str
    arguments: dict
    namespace: str | None = None


class ScriptedModel:
    """`async with` it. `requests` has the body of each request that was a step of a turn."""

    def __init__(self):
        self.requests = []
        self._steps = asyncio.Queue()
        self._ids = itertools.count(1)

    def will(self, *steps):
        """Each answers one request, which waits for it. A string is text, and ends the turn."""
        for step in steps:
            self._steps.put_nowait(step)

    def was_told(self, words):
        """Whether the conversation, as last sent, holds these words."""
        return bool(self.requests) and json.dumps(words)[1:-1] in json.dumps(self.requests[-1])

    async def __aenter__(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/v1/messages", self._messages)
        app.router.add_post("/v1/responses", self._responses)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _step_for(self, request):
        body = await request.json()
        # Both programs also ask for such things as a title, and then offer no shell.
        if not SHELL_TOOLS & {tool.get("name") for tool in body.get("tools", ())}:
            return "Untitled"
        self.requests.append(body)
        return await self._steps.get()

    async def _messages(self, request):
        step, number = await self._step_for(request), next(self._ids)
        if isinstance(step, Run):
            step = Call("Bash", {"command": step.command})
        if isinstance(step, Call):
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
        ending = {"stop_reason": "tool_use" if isinstance(step, Call) else "end_turn"}
        return _event_stream(
            ("message_start", {"message": message | {"model": "scripted", "usage": usage}}),
            ("content_block_start", {"index": 0, "content_block": block}),
            ("content_block_delta", {"index": 0, "delta": delta}),
            ("content_block_stop", {"index": 0}),
            ("message_delta", {"delta": ending, "usage": usage}),
            ("message_stop", {}),
        )

    async def _responses(self, request):
        step, number = await self._step_for(request), next(self._ids)
        if isinstance(step, Run):
            asking = {"sandbox_permissions": "require_escalated", "justification": "It is needed."}
            step = Call("exec_command", {"cmd": step.command, "login": False} | asking)
        if isinstance(step, Call):
            item = {"type": "function_call", "call_id": f"call_{number}", "name": step.name}
            item |= {"arguments": json.dumps(step.arguments), "namespace": step.namespace}
            pieces = []
        else:
            empty = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": []}
            item = empty | {"content": [{"type": "output_text", "text": step}]}
            pieces = [
                ("response.output_item.added", {"item": empty}),
                ("response.output_text.delta", {"item_id": item["id"], "delta": step}),
            ]
        response = {"id": f"resp_{number}"}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        return _event_stream(
            ("response.created", {"response": response}),
            *pieces,
            ("response.output_item.done", {"item": item}),
            ("response.completed", {"response": response | {"usage": usage}}),
        )


def _event_stream(*events):
    text = "".join(
        f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n" for kind, data in events
    )
    return web.Response(text=text, content_type="text/event-stream")
