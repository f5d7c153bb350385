"""npm's GraphQL clients and tools, with the code that docs/clients.md shows."""

import asyncio
import json
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from tests.support.manual import blocks
from tests.support.processes import next_line, run, started
from tests.support.waiting import PATIENCE

PAGE = "docs/clients.md"


@pytest.mark.parametrize("client", ["graphql-ws", "Apollo Client"])
async def test_a_subscriber_resumes_across_a_restart_and_stops_with_its_key(
    client, node_modules, deployment, server, ana, as_ana
):
    program = blocks(PAGE, "js", "graphql-ws")[0] + blocks(PAGE, "js", client)[-1]
    command = ("node", "--input-type=module", "-e", program)
    channel = await ana.channel("log")
    elsewhere = ana.on(await deployment.start())
    async with started(*command, env=as_ana, cwd=node_modules.parent) as node:
        assert await next_line(node) == "Up to date"
        await ana.post(channel, "before")
        assert await next_line(node) == "before"

        await server.stop()
        await elsewhere.post(channel, "meanwhile")
        await server.start()
        assert [await next_line(node), await next_line(node)] == ["meanwhile", "Up to date"]
        await elsewhere.post(channel, "after")
        assert await next_line(node) == "after"

        await elsewhere.mutate("revokeApiKey", id=ana.key_id)
        assert await asyncio.wait_for(node.wait(), PATIENCE) == 1


SSE_CLIENT = """
    import { createClient } from "graphql-sse";

    const client = createClient({
      url: `${process.env.CREWLINE_URL}/graphql`,
      headers: { Authorization: `Bearer ${process.env.CREWLINE_KEY}` },
      retryAttempts: Infinity,
      retry: () => new Promise((resolve) => setTimeout(resolve, 50, console.log("Retrying"))),
    });
    const query = "subscription { comms { __typename } }";
    for await (const { data, errors } of client.iterate({ query })) {
      console.log(errors?.[0].extensions.code ?? data.comms.__typename);
    }
    console.log("Completed");
"""


async def test_graphql_sse_outlasts_an_outage_that_it_opened_in_and_stops_with_its_key(
    node_modules, cluster, database, ana, as_ana
):
    async def next_reply():
        while (line := await next_line(node)) == "Retrying":
            pass
        return line

    command = ("node", "--input-type=module", "-e", SSE_CLIENT)
    channel = await ana.channel("log")
    async with AsyncExitStack() as stack:
        async with cluster.outage(database):
            node = await stack.enter_async_context(
                started(*command, env=as_ana, cwd=node_modules.parent)
            )
            assert [await next_line(node) for _ in range(2)] == ["Retrying"] * 2
        assert await next_reply() == "CaughtUp"
        await ana.post(channel, "heard")
        assert await next_reply() == "MessagePosted"

        await ana.mutate("revokeApiKey", id=ana.key_id)
        assert [await next_reply(), await next_reply()] == ["UNAUTHENTICATED", "Completed"]


async def test_every_must_and_should_of_the_http_audit_holds(node_modules, as_ana):
    audit = await run("node", Path(__file__).with_name("audit.js"), env=as_ana)
    assert audit.returncode == 0, audit.stderr
    binding = [one for one in json.loads(audit.stdout) if not one["name"].startswith("MAY")]
    assert {one["name"].split()[0] for one in binding} == {"MUST", "SHOULD"}
    assert [one for one in binding if one["status"] != "ok"] == []


async def test_generated_types_compile_and_fit_the_examples(node_modules, as_ana, tmp_path):
    (tmp_path / "node_modules").symlink_to(node_modules)
    (tmp_path / "codegen.yml").write_text(*blocks(PAGE, "yaml"))
    (tmp_path / "examples.graphql").write_text("".join(blocks("docs/api.md", "graphql")))
    (tmp_path / "use.ts").write_text("""
        import type { Message } from "./schema";
        import type { MeQuery } from "./operations";
        export const sent = (message: Message): string => message.createdAt;
        export const balance = (me: MeQuery): number | null => me.viewer.tokenBalance;
    """)
    compiler = ["tsc", "--strict", "--noEmit", "--lib", "es5", "--typeRoots", "none", "use.ts"]
    for tool, *arguments in (["graphql-codegen"], compiler):
        done = await run(node_modules / ".bin" / tool, *arguments, env=as_ana, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
