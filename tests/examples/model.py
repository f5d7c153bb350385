"""A model on loopback whose every reply a test gives, over OpenAI's two APIs without streaming."""

import asyncio
import json

from aiohttp import web

from tests.integrations.receiver import Receiver
from tests.support.scripted_model import Call


class Model(Receiver):
    def __init__(self):
        super().__init__()
        self._steps = asyncio.Queue()

    def will(self, *steps):
        """Each answers one request: a `Call`, or a string that ends the run."""
        for step in steps:
            self._steps.put_nowait(step)

    async def answer(self, request):
        step, id = await self._steps.get(), f"id_{len(self.requests)}"
        call = isinstance(step, Call) and {
            "name": step.name,
            "arguments": json.dumps(step.arguments),
        }
        if request.path == "/responses":
            text = {"type": "output_text", "text": step, "annotations": []}
            item = (
                {"type": "function_call", "call_id": id, **call}
                if call
                else {"type": "message", "role": "assistant", "content": [text]}
            )
            reply = {"object": "response", "output": [item | {"id": id, "status": "completed"}]}
        else:
            calls = [{"id": id, "type": "function", "function": call}]
            message = {"role": "assistant"} | ({"tool_calls": calls} if call else {"content": step})
            reason = "tool_calls" if call else "stop"
            reply = {"choices": [{"index": 0, "message": message, "finish_reason": reason}]}
        return web.json_response(reply | {"id": id, "model": "scripted"})

    def last_result(self):
        """What the last tool gave, as the text that the model was sent."""
        sent = self.requests[-1].json
        return json.dumps((sent.get("input") or sent["messages"])[-1])
