"""`crewline demo`."""

from typing import Annotated

import typer

from crewline.cli.output import say


def demo(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        str, typer.Option(metavar="NUMBER", help="The port; 0 takes any free one.")
    ] = "8471",
) -> None:
    """Watch a scripted fleet at work, on a database that is thrown away at Ctrl-C."""
    import signal

    import uvloop

    from crewline.cli.server.signals import until_signalled

    # Closing the terminal must delete the database too.
    uvloop.run(until_signalled(_show(host, port), signal.SIGHUP))


async def _show(host: str, port: str) -> None:
    from tempfile import TemporaryDirectory

    import aiohttp

    from crewline import AsyncClient
    from crewline.cli.server.settings import load_settings
    from crewline.client.endpoints import Endpoint
    from crewline.client.transports.async_io import AsyncHttpTransport
    from crewline.demo.opening import OWNER, set_the_scene
    from crewline.demo.routines import keep_working
    from crewline.server.run import running

    with TemporaryDirectory(prefix="crewline-demo-") as folder:
        # The environment may describe a real deployment, which the demo must never touch.
        apart = {"database_url": None, "redis_url": None, "public_url": None, "workers": 1}
        settings = load_settings(data_dir=folder, host=host, port=port).model_copy(update=apart)
        async with (
            running(settings) as server,
            aiohttp.ClientSession() as http,
        ):

            def connect(key: str | None) -> AsyncClient:
                transport = AsyncHttpTransport(Endpoint(server.url, key), http)
                return AsyncClient(transport=transport, retry_for=0)

            code = await server.services.first_sign_in_code()
            assert code is not None
            crew = await set_the_scene(connect, code)
            say(
                f"The demo is running at {server.url}\n\n"
                f"Open this link (it works once):\n  {crew.link}\n\n"
                f"Or sign in as {OWNER}, with the password {crew.password}\n\n"
                "Nothing is kept. Press Ctrl-C to stop."
            )
            await keep_working(crew)
