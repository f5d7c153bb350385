"""Which server a command talks to, and as whom."""

import json
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from crewline.cli.connection import Connection
from crewline.core.errors import Code, Refusal, invalid, unauthenticated
from crewline.server.data_folder import ADMIN_SOCKET_NAME

DEFAULT_URL = "http://127.0.0.1:8470"
_ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(/[\w./~%-]*)?", re.A | re.I)


def as_account() -> Connection:
    """CREWLINE_KEY, else the saved sign-in. Never the local socket."""
    if key := _key_from_environment():
        return Connection(usual_url(), clean_key(key))
    url, saved = url_from_environment(), saved_login()
    # A saved credential goes only to the server that issued it.
    if saved and url in (None, saved.url):
        return saved
    raise unauthenticated(
        f"No credential{f' for {url}' if url else ''}."
        " Set CREWLINE_URL and CREWLINE_KEY, or run `crewline login`."
    )


def as_administrator(data_dir: Path | None) -> Connection:
    """The local socket, unless the environment names an account or another server."""
    if data_dir:
        return on_local_socket(data_dir)
    if _key_from_environment():
        return as_account()
    try:
        local = on_local_socket(None)
    except Refusal as refusal:
        if refusal.code is Code.UNAVAILABLE and saved_login():
            return as_account()
        raise
    url = url_from_environment()
    return local if url in (None, local.url, listening_url(local)) else as_account()


def on_local_socket(data_dir: Path | None) -> Connection:
    folder = data_folder(data_dir)
    socket_path = folder / ADMIN_SOCKET_NAME
    if not os.access(socket_path, os.W_OK):
        raise Refusal(
            Code.UNAVAILABLE,
            f"No server of this OS user is running on {folder}. Start `crewline serve`, name its"
            " folder with --data-dir, or sign in to another machine's with `crewline login`.",
        )
    addresses = Connection("The local socket", socket_path=socket_path).request("/addresses")
    return Connection(addresses["publicUrl"], socket_path=socket_path)


def listening_url(local: Connection) -> str:
    """Where this machine reaches the server behind a local socket, without any proxy."""
    return str(local.request("/addresses")["url"])


def data_folder(given: Path | None) -> Path:
    return (given or Path(_variable("DATA_DIR") or "~/.local/share/crewline")).expanduser()


def usual_url() -> str:
    return url_from_environment() or (saved_login() or Connection(DEFAULT_URL)).url


def url_from_environment() -> str | None:
    url = _variable("URL")
    return clean_url(url, "CREWLINE_URL") if url else None


def clean_url(text: str, source: str) -> str:
    """The server's address, also from that of one of its endpoints."""
    url = re.sub(r"(/graphql|/mcp)?/*$", "", text.strip(), count=1)
    with suppress(ValueError):  # of a port or a host that cannot be
        parts = urlsplit(url)
        if _ADDRESS.fullmatch(url) and parts.port != 0 and str(parts.hostname).encode("idna"):
            return f"{parts.scheme}://{parts.netloc.lower()}{parts.path}"
    raise invalid(f"{source} must be an address such as {DEFAULT_URL}.")


def clean_key(text: str) -> str:
    key = re.sub(r"(?i)^bearer\s+", "", text.strip())
    if not re.fullmatch(r"[!-~]+", key):
        raise invalid("That is not an API key: a key is one word of ASCII, starting with clk_.")
    return key


def login_file() -> Path:
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return home / "crewline" / "login.json"


def saved_login() -> Connection | None:
    try:
        saved = json.loads(login_file().read_text())
        return Connection(saved["url"], saved["key"])
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError):
        raise invalid(f"Cannot read {login_file()}. Delete it, and run `crewline login`.") from None


def save_login(connection: Connection) -> None:
    write_private(login_file(), json.dumps({"url": connection.url, "key": connection.key}))


def write_private(file: Path, text: str) -> None:
    """All or nothing, and with mode 0600 from its first byte."""
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
            draft.write(text + "\n")
        Path(draft.name).replace(file)
    except OSError as error:
        raise invalid(f"Cannot write {file}: {error.strerror}.") from None


def _key_from_environment() -> str:
    """A key that failed to expand must not leave an agent with its owner's or the admin's power."""
    key = _variable("KEY")
    if not key and "CREWLINE_KEY" in os.environ:
        raise unauthenticated("CREWLINE_KEY is set but blank. Give it a key, or unset it.")
    return key


def _variable(name: str) -> str:
    return os.environ.get(f"CREWLINE_{name}", "").strip()
