"""The manual's examples run, and its links lead somewhere."""

import json
import os
import re
from pathlib import Path
from unittest.mock import ANY

import pytest
from graphql import parse, validate

from tests.support.clients import printed_schema
from tests.support.manual import PAGES, ROOT, blocks, prose
from tests.support.processes import CREWLINE, environment, next_line, run, started
from tests.support.programs import require_program
from tests.support.waiting import eventually

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def links(page):
    """Each link within the project, as the file that it names and its anchor."""
    for target in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page.resolve(), anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_the_manual_stays_short():
    pages = [page for page in PAGES if page.name != "CHANGELOG.md"]
    assert sum(len(page.read_text().split()) for page in pages) <= 20_000


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert {page.resolve() for page in others} <= {file for file, _ in links(readme)}


@each_page
def test_graphql_examples_fit_the_schema(page):
    for example in blocks(page, "graphql"):
        assert validate(printed_schema(), parse(example)) == []


def test_the_source_designs_map_to_real_fields():
    schema = printed_schema()
    fields = schema.query_type.fields | schema.mutation_type.fields
    tables = prose(ROOT / "docs/source-designs.md").partition("## Where Crewline departs")[0]
    cells = re.findall(r"^\|.*?\|(.*?)\|", tables, re.MULTILINE)
    named = set(re.findall(r"`(\w+)`", "".join(cells)))
    assert named - set(fields) == set(schema.subscription_type.fields)


def shown_reply(text):
    def with_wildcards(fields):
        return {name: ANY if value == "…" else value for name, value in fields.items()}

    return json.loads(text, object_hook=with_wildcards)


async def reply_to(client, example, variables):
    """Its data or its errors. Of a subscription, the first reply."""
    async with client.http.post(
        f"{client.url}/graphql",
        json={"query": example, "variables": variables},
        headers=client.headers | {"Accept": "text/event-stream"},
    ) as response:
        async for line in response.content:
            if line.startswith(b"data:"):
                return line.removeprefix(b"data:")
    raise AssertionError(f"No reply to {example}")


async def test_the_api_examples_give_the_replies_shown(ana, scout):
    callers = {"ana": ana, "scout": scout}
    earlier = {}

    def remember(fields):
        earlier.update(fields)
        return fields

    examples, replies = (blocks("docs/api.md", language) for language in ("graphql", "json"))
    for example, shown in zip(examples, replies, strict=True):
        caller = callers[re.match(r"# as (\w+)", example)[1]]
        variables = {name: earlier[name] for name in re.findall(r"\$(\w+)", example)}
        reply = json.loads(await reply_to(caller, example, variables), object_hook=remember)
        errors = reply.get("errors")
        assert ({"errors": errors} if errors else reply["data"]) == shown_reply(shown), example


@pytest.fixture
def shell(tmp_path):
    """The variables of a new user's shell, with `crewline` on its path."""
    folders = dict.fromkeys(["HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"], str(tmp_path))
    return folders | {"PATH": f"{Path(CREWLINE).parent}:{os.environ['PATH']}"}


async def test_the_readme_connects_an_agent(server, ana, shell, tmp_path):
    connect, add, talk = blocks("README.md", "sh", "Connect an agent")
    script = f"cd; {connect}\n{add.splitlines()[0]}"
    added = await run(
        "sh", "-ec", script, env=environment(data_dir=server.settings.data_dir) | shell
    )
    assert "crewline run claude" in added.stdout, added.stderr
    assert (tmp_path / ".mcp.json").exists()
    url, key = re.search(r"CREWLINE_URL=(\S+) CREWLINE_KEY=(\S+)", added.stdout).groups()

    async with started("sh", "-ec", talk, env=environment(url=url, key=key) | shell) as script:
        [ask] = await eventually(lambda: ana.nodes("asks", "id channelId", forMe=True))
        answer = {"questionKey": "q1", "optionKeys": ["o1"]}
        await ana.mutate("respondToAsk", "id", askId=ask["id"], answers=[answer])
        while await next_line(script) != "yes":
            pass
    assert "The build is green" in await ana.texts(ask["channelId"])


async def test_the_tasks_set_up_a_fleet_and_add_a_colleague(server, ana, shell):
    fleet, _, morning = blocks("docs/tasks.md", "sh", "Run a fleet overnight")
    [colleague] = blocks("docs/tasks.md", "sh", "Add a colleague")
    script = f"echo {ana.token} | crewline login {server.url}\n{fleet}{morning}{colleague}"
    variables = environment(data_dir=server.settings.data_dir) | shell
    done = await run("sh", "-ec", script, env=variables)
    assert done.returncode == 0, done.stderr

    channels = await ana.nodes("channels", "name members { nodes { account { handle } } }")
    members = {
        channel["name"]: [member["account"]["handle"] for member in channel["members"]["nodes"]]
        for channel in channels
    }
    assert members["port"] == ["ana", "builder", "lead", "tester"]
    assert members["release"] == ["ana", "bo", "lead"]
    assert await ana.nodes("workItems", "assignee { handle }") == [
        {"assignee": {"handle": "builder"}}
    ]


async def test_the_manual_uploads_an_attachment(ana, tmp_path):
    require_program("curl", "apt-get install curl")
    (tmp_path / "shot.png").write_bytes(bytes(range(256)))
    [upload] = blocks("docs/attachments.md", "sh", "Over HTTP")
    variables = environment(url=ana.url, key=ana.token)
    reply = json.loads((await run("sh", "-ec", upload, env=variables, cwd=tmp_path)).stdout)
    assert (reply["name"], reply["size"]) == ("shot.png", 256)
