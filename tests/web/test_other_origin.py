"""Somebody else's web app, in a real browser, which is what enforces CORS."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

USE_THE_API = """async ({url, token}) => {
  const authorization = `Bearer ${token}`;
  const http = await fetch(`${url}/graphql`, {
    method: "POST",
    headers: {authorization, "content-type": "application/json"},
    body: JSON.stringify({query: "{ viewer { account { handle } } }"}),
  }).then(async (reply) => (await reply.json()).data.viewer.account.handle, () => "refused");

  const socket = new WebSocket(`${url.replace("http", "ws")}/graphql`, "graphql-transport-ws");
  const send = (message) => socket.send(JSON.stringify(message));
  socket.onopen = () => send({type: "connection_init", payload: {authorization}});
  const websocket = await new Promise((resolve) => {
    socket.onclose = () => resolve("refused");
    socket.onmessage = ({data}) => {
      const {type, payload} = JSON.parse(data);
      if (type === "next") resolve(payload.data.comms.__typename);
      else send({type: "subscribe", id: "1", payload: {query: "subscription{comms{__typename}}"}});
    };
  });
  return [http, websocket];
}"""


@pytest.fixture
async def other_origin():
    async def page(_):
        return web.Response(text="<title>Another app</title>", content_type="text/html")

    app = web.Application()
    app.router.add_get("/", page)
    async with TestServer(app) as site:
        yield str(site.make_url("/").origin())


async def test_it_works_once_its_origin_is_named(visit, other_origin, deployment, server, ana):
    naming = await deployment.start(allowed_origins=other_origin)
    page = await visit(path=other_origin)
    outcomes = [
        await page.evaluate(USE_THE_API, {"url": one.url, "token": ana.token})
        for one in (server, naming)
    ]
    assert outcomes == [["refused", "refused"], ["ana", "CaughtUp"]]
