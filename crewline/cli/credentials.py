"""Which server a command talks to, and as whom."""

import json
import os
from pathlib import Path

from crewline.cli.connection import CommandClient, LocalTransport
from crewline.client.endpoints import (
    DEFAULT_URL,
    clean_key,
    key_from_environment,
    url_from_environment,
)
from crewline.core.errors import Code, Refusal, invalid, unauthenticated
from crewline.server.data_folder import ADMIN_SOCKET_NAME


def as_account() -> CommandClient:
    """A client for the shell's own key, else for the saved sign-in. Never the local socket."""
    if own := _with_shells_key():
        return own
    url, saved = url_from_environment(), saved_login()
    # A saved credential goes only to the server that issued it.
    if saved and url in (None, saved.url):
        return saved
    raise unauthenticated(
        f"No credential{f' for {url}' if url else ''}."
        " Set CREWLINE_URL and CREWLINE_KEY, or run `crewline login`."
    )


def as_administrator(data_dir: Path | None) -> CommandClient:
    """A client on the local socket, unless the environment names an account or another server."""
    if data_dir:
        return on_local_socket(data_dir)
    if own := _with_shells_key():
        return own
    try:
        admin = on_local_socket(None)
    except Refusal as refusal:
        if refusal.code is Code.UNAVAILABLE and saved_login():
            return as_account()
        raise
    url = url_from_environment()
    is_named = not url or (admin.local and url in admin.local.addresses())
    return admin if is_named else as_account()


def _with_shells_key() -> CommandClient | None:
    """CREWLINE_KEY, or in a connected Codex's shell, where no hook can set that, its agent's."""
    if key := key_from_environment():
        return CommandClient(usual_url(), clean_key(key))
    if thread_id := os.environ.get("CODEX_THREAD_ID"):
        from crewline.connect.installation import connection_of_codex

        if connection := connection_of_codex(thread_id, Path.cwd()):
            return CommandClient(connection.settings["url"], connection.settings["key"])
    return None


def on_local_socket(data_dir: Path | None) -> CommandClient:
    folder = data_folder(data_dir)
    socket_path = folder / ADMIN_SOCKET_NAME
    if not os.access(socket_path, os.W_OK):
        raise Refusal(
            Code.UNAVAILABLE,
            f"No server of this OS user is running on {folder}. Start `crewline serve`, name its"
            " folder with --data-dir, or sign in to another machine's with `crewline login`.",
        )
    transport = LocalTransport(socket_path)
    public_url, _ = transport.addresses()
    return CommandClient(public_url, local=transport)


def data_folder(given: Path | None) -> Path:
    usual = os.environ.get("CREWLINE_DATA_DIR", "").strip() or "~/.local/share/crewline"
    return (given or Path(usual)).expanduser()


def usual_url() -> str:
    return url_from_environment() or (saved.url if (saved := saved_login()) else DEFAULT_URL)


def login_file() -> Path:
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return home / "crewline" / "login.json"


def saved_login() -> CommandClient | None:
    try:
        saved = json.loads(login_file().read_text())
        return CommandClient(saved["url"], saved["key"])
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError):
        raise invalid(f"Cannot read {login_file()}. Delete it, and run `crewline login`.") from None


def save_login(client: CommandClient) -> None:
    write_private(login_file(), json.dumps({"url": client.url, "key": client.key}))


def write_private(file: Path, text: str) -> None:
    """Replaces the file atomically. No other OS user can ever read it."""
    import tempfile

    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
            draft.write(text + "\n")
        Path(draft.name).replace(file)
    except OSError as error:
        raise invalid(f"Cannot write {file}: {error.strerror}.") from None
