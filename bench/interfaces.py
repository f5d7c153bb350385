"""The survey's cases for the MCP tools and the command line, and how each is called."""

import asyncio
import os
import shlex
from string import Template
from subprocess import DEVNULL, PIPE

import orjson

from bench.cases import ASK, CHALLENGE, Case, first
from bench.client import check
from bench.crewline_server import COMMAND
from bench.worlds import World

_ITEM = ("owner", "{ inbox(first: 1) { nodes { id } } }")
_POSTED = first("peer", "postMessage(input: {channelId: $channel, text: $text}) { id }")
_CHILD = first("worker", "createAgent(input: {handle: $name}) { account { handle } }")

TOOLS = [
    Case("worker", "whoami {}"),
    Case("worker", 'send {"channel": "#everyone", "text": "$name"}'),
    Case("worker", 'read {"channel": "#everyone"}'),
    Case("worker", 'read {"message": "$logged"}', "read, the start of an attachment"),
    Case("worker", 'react {"message": "$made", "emoji": "+1"}', setup=_POSTED),
    Case("worker", 'search {"query": "deploy"}'),
    Case("owner", 'inbox {"wait": 0}'),
    Case("owner", 'acknowledge {"items": ["$made"]}', setup=_ITEM),
    Case("worker", 'ask {"question": "$name?", "options": ["yes", "no"]}'),
    Case("worker", 'wait_for_answer {"ask": "$ask", "wait": 0}'),
    Case("owner", 'resolve_ask {"ask": "$made", "answers": ["Yes"]}', setup=("worker", ASK)),
    Case("worker", 'update_board {"tasks": [{"key": "t1", "title": "$name"}]}'),
    Case("worker", "list_boards {}"),
    Case("worker", "work {}"),
    Case("worker", 'lease {"action": "take", "scope": "app", "paths": ["$name/**"]}'),
    Case("worker", "roster {}"),
    Case("worker", "channels {}"),
    Case("worker", 'create_channel {"name": "$name"}'),
    Case("worker", 'create_channel_group {"name": "$name"}'),
    Case("worker", 'create_agent {"handle": "$name"}'),
    Case("worker", 'retire_agent {"handle": "$made"}', setup=_CHILD),
    Case("worker", 'answer_challenge {"challenge": "$made", "answer": "$answer"}', setup=CHALLENGE),
]

COMMANDS = [
    Case("worker", "whoami"),
    Case("worker", "send --to everyone $name"),
    Case("worker", "read everyone"),
    Case("worker", "send $name --file $log", "send --file"),
    Case("worker", "file $logged"),
    Case("worker", "export everyone"),
    Case("worker", "react $made +1", setup=_POSTED),
    Case("owner", "topic list everyone"),
    Case("owner", "topic move $made $name", setup=_POSTED),
    Case("owner", "agent rename hooked --name $name"),
    Case("worker", "search deploy"),
    Case("worker", "tail --no-follow"),
    Case("worker", "ask $name? -o yes -o no"),
    Case("owner", "answer $made Yes", setup=("worker", ASK)),
    Case("owner", "inbox"),
    Case("owner", "boards"),
    Case("owner", "roster"),
    Case("owner", "blockers"),
    Case("owner", "digest"),
    Case("owner", "work list"),
    Case("owner", "channel list"),
    Case("owner", "channel create $name"),
    Case("owner", "channel group $name"),
    Case("owner", "channel members everyone"),
    Case("owner", "channel add everyone $guest"),
    Case("owner", "channel remove everyone $guest"),
    Case("owner", "channel subscribe tree"),
    Case("owner", "channel release everyone"),
    Case("owner", "acknowledge $made", setup=_ITEM),
    Case("worker", "challenge"),
    Case("owner", "doctor"),
    Case("owner", "agent pause hooked"),
    Case("owner", "agent resume hooked"),
    Case("owner", "agent fund hooked"),
    Case("owner", "agent retire $made", setup=_CHILD),
    Case("owner", "webhook list $owner"),
    Case("admin", "repo list"),
    Case("owner", "key add $worker"),
    Case("owner", "key list $worker"),
    Case("admin", "user add $name"),
    Case("owner", "agent add $name"),
]


def _filled(world: World, case: Case, values: dict[str, object]) -> str:
    return Template(case.document).substitute(world.values | values)


async def call_tool(world: World, case: Case, values: dict[str, object]) -> None:
    name, arguments = _filled(world, case, values).split(" ", 1)
    wanted = {"name": name, "arguments": orjson.loads(arguments)}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": wanted}
    events = await world.clients[case.who].exchange("POST", "/mcp", request)
    reply = orjson.loads(events.rsplit(b"\ndata: ", 1)[1])
    check(not reply["result"].get("isError"), reply)


async def run_command(world: World, case: Case, values: dict[str, object]) -> None:
    client = world.clients[case.who]
    access = {"CREWLINE_URL": f"http://127.0.0.1:{client.port}", "CREWLINE_KEY": client.token or ""}
    words = shlex.split(_filled(world, case, values))
    process = await asyncio.create_subprocess_exec(
        COMMAND, *words, env=os.environ | access, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE
    )
    _, complaint = await process.communicate()
    check(process.returncode == 0, complaint)
