"""An npm registry of the test's own, on loopback, with packages made from node_modules."""

import os
import tarfile
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

from crewline.server.graphql.graphiql import ASSETS

TOKEN = "the-operators-token"


def pack_graphiql(modules, folder):
    """As `npm pack` would, but with only the files that Crewline takes."""
    folder.mkdir(exist_ok=True)
    for name, version in {(asset.package, asset.version) for asset in ASSETS}:
        with tarfile.open(folder / f"{name}-{version}.tgz", "w:gz", compresslevel=1) as package:
            for path in ["package.json", *(one.path for one in ASSETS if one.package == name)]:
                package.add(modules / name / path, f"package/{path}")
    return folder


@asynccontextmanager
async def registry(packed, terminal):
    """Gives the terminal, with a ~/.npmrc that names this registry. It wants a token."""

    async def answer(request):
        name = request.match_info["name"]
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise web.HTTPUnauthorized
        if name.endswith(".tgz"):
            return web.FileResponse(packed / name)
        version = next(asset.version for asset in ASSETS if asset.package == name)
        if not (packed / (file := f"{name}-{version}.tgz")).exists():
            raise web.HTTPNotFound
        release = {"name": name, "version": version, "dist": {"tarball": f"{url}{file}"}}
        return web.json_response({"name": name, "versions": {version: release}})

    app = web.Application()
    app.router.add_get("/{name}", answer)
    async with TestServer(app, host="127.0.0.1") as server:
        url = str(server.make_url("/"))
        terminal.home.mkdir(exist_ok=True)
        (terminal.home / ".npmrc").write_text(
            f"registry={url}\n{url.removeprefix('http:')}:_authToken={TOKEN}\n"
            "update-notifier=false\nnoproxy=127.0.0.1\n"
        )
        # These would win over the file.
        overriding = [name for name in os.environ if name.lower().startswith("npm_config_")]
        yield terminal.having(**dict.fromkeys(overriding))
