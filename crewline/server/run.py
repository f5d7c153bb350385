"""One whole server: its parts are started in order, and stopped in reverse."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from crewline.core.settings import Settings
from crewline.migrations.runner import migrate
from crewline.schema.context import Services
from crewline.server.app import create_app
from crewline.server.data_folder import ADMIN_SOCKET_NAME, locked_data_folder
from crewline.server.http import serving
from crewline.server.listeners import listen_on_path, listen_on_tcp, url_of
from crewline.server.postgres import embedded_postgres
from crewline.server.services import open_services
from crewline.server.socket_paths import connectable


@dataclass(frozen=True)
class Running:
    url: str
    public_url: str
    data_dir: Path
    socket_path: Path
    services: Services


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Running]:
    """Serves until the block ends. Raises StartupError when it cannot start."""
    async with AsyncExitStack() as stack:
        data_dir = stack.enter_context(locked_data_folder(settings.data_dir))
        tcp = stack.enter_context(listen_on_tcp(settings.host, settings.port))
        socket_path = stack.enter_context(connectable(data_dir / ADMIN_SOCKET_NAME))
        local = stack.enter_context(listen_on_path(socket_path))

        port = tcp.getsockname()[1]
        url = url_of(settings.host, port)
        public_url = settings.public_url or url
        settings = settings.model_copy(
            update={"data_dir": data_dir, "port": port, "public_url": public_url}
        )

        database_url = settings.database_url or await stack.enter_async_context(
            embedded_postgres(data_dir)
        )
        await migrate(database_url)
        services = await stack.enter_async_context(open_services(settings, database_url))

        for listener in (local, tcp):
            app = create_app(services, local=listener is local)
            await stack.enter_async_context(serving(app, listener, settings))
        # First to run on the way out: subscriptions and waits would keep their requests open.
        stack.callback(services.hub.close)
        yield Running(url, public_url, data_dir, socket_path, services)
