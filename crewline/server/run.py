"""One whole server: its parts are started in order, and stopped in reverse."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from crewline.core.settings import Settings
from crewline.schema.services import Services
from crewline.server.data_folder import ADMIN_SOCKET_NAME, locked_data_folder
from crewline.server.postgres import embedded_postgres
from crewline.server.serving import Serving
from crewline.server.socket_paths import connectable
from crewline.server.sockets import listen_on_path, listen_on_tcp, url_of
from crewline.server.workers import workers

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    url: str
    public_url: str
    data_dir: Path
    socket_path: Path
    serving: Serving

    @property
    def services(self) -> Services:
        return self.serving.services


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Running]:
    """Serves until the block ends. Raises StartupError when it cannot start."""
    async with AsyncExitStack() as stack:
        data_dir = stack.enter_context(locked_data_folder(settings.data_dir))
        tcp = stack.enter_context(
            listen_on_tcp(settings.host, settings.port, settings.slow_client_seconds)
        )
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
        # With workers, this process serves only admin.sock, so no caller's load can end it.
        own = [local, tcp] if settings.workers == 1 else [local]
        serving = await stack.enter_async_context(Serving(settings, database_url, own).running())
        if settings.workers > 1:
            await stack.enter_async_context(workers(settings, database_url, tcp))
        logger.info("Serving at %s.", url)
        stack.callback(logger.info, "Stopping.")
        yield Running(url, public_url, data_dir, socket_path, serving)
