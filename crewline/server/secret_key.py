"""The key to stored tokens and webhook secrets: a setting, or else a file in the data folder."""

import secrets

from crewline.core.errors import StartupError
from crewline.core.settings import SHORTEST_SECRET_KEY, Settings
from crewline.server.files import whole_file

KEY_FILE_NAME = "secret.key"


def with_secret_key(settings: Settings) -> Settings:
    if settings.secret_key:
        return settings
    path = settings.data_dir / KEY_FILE_NAME
    try:
        if not path.exists():
            with whole_file(path) as file:
                file.write(f"{secrets.token_urlsafe(32)}\n".encode())
        key = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise StartupError(f"Cannot use the key file {path}: {error.strerror}.") from error
    if len(key) < SHORTEST_SECRET_KEY:
        raise StartupError(f"{path} holds no key. Restore it, or delete it to get a new one.")
    return settings.model_copy(update={"secret_key": key})
