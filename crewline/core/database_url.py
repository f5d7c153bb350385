"""Reads a PostgreSQL URL as libpq does.

asyncpg knows only some of libpq's parameters, and sends the rest to the server as settings. Here
each is honoured, ignored if that is harmless, or refused by name. Only a name that is not libpq's
goes to the server, which refuses one that it does not know either. No error quotes the URL.
"""

# pathlib's versions raise for a user who has no home folder, or may not enter it.
# ruff: noqa: PTH110, PTH111

import configparser
import os
import re
from dataclasses import dataclass
from os.path import exists, expanduser
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode

from crewline.core.errors import StartupError

SYSTEM_ROOTS = "system"

_URL = re.compile(
    r"""
    postgres(?:ql)?://
    (?: (?! [^@/?:]* (?::\d+)? \?\w+= )  # in HOST?user=ana@corp, the @ ends no login
        (?P<login> [^@/]* (?:@[^@/?]*)* ) @ )?
    (?P<hosts> [^/?]* )
    (?: / (?P<dbname> [^?]* ) )?
    (?: \? (?P<query> .* ) )?
    """,
    re.DOTALL | re.VERBOSE,
)
_HOST = re.compile(r"(\[[^\]]+\]|[^:\[\]]*)(?::(\d*))?")
_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
# With the name that each has in ~/.postgresql, if it is not given.
_FILES = {
    "sslrootcert": "root.crt",
    "sslcrl": "root.crl",
    "sslcert": "postgresql.crt",
    "sslkey": "postgresql.key",
}
_FOR_THE_DRIVER = {
    *("host", "port", "dbname", "user", "password", "passfile", "options", "target_session_attrs"),
    *("sslmode", "sslnegotiation", "sslpassword", *_FILES, "krbsrvname", "gsslib"),
    *("ssl_min_protocol_version", "ssl_max_protocol_version"),
}
_NUMBERS = (
    *("connect_timeout", "tcp_user_timeout"),
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"),
)
_HARMLESS = {
    # Crewline names its connections itself, so that a restore can find them, and speaks UTF-8.
    *("application_name", "fallback_application_name", "client_encoding"),
    *("load_balance_hosts", "max_protocol_version", "sslcompression", "sslkeylogfile"),
    # Not libpq's: providers add these for Supabase's pooler, Prisma and node-postgres.
    *("supa", "pgbouncer", "schema", "connection_limit", "pool_timeout", "uselibpqcompat"),
}
_VERIFY_INSTEAD = "Remove it, and set sslmode=verify-full to be sure of the server"
_USE_A_PASSWORD = "Remove it, and sign in with a password or a client certificate"
# The values that ask for what asyncpg does anyway, and what to do about any other.
_UNSUPPORTED: dict[str, tuple[tuple[str, ...], str]] = {
    "gssencmode": (("disable", "prefer"), _VERIFY_INSTEAD),
    "require_auth": ((), _VERIFY_INSTEAD),
    "requirepeer": ((), "Remove it, and keep the socket in a folder that only PostgreSQL writes"),
    "sslcertmode": (("allow",), "Remove it: a certificate is sent when the server asks for one"),
    "sslcrldir": ((), "Join the lists into one file, and name that with sslcrl"),
    "sslsni": (("1",), "Remove it, and give an IP address if the host's name must not be sent"),
    "hostaddr": ((), "Give the address as the host"),
    "gssdelegation": (("0",), "Remove it"),
    "min_protocol_version": (("3.0",), "Remove it"),
    "replication": (("0", "false", "no", "off"), "Remove it"),
    **dict.fromkeys(("scram_client_key", "scram_server_key"), ((), _USE_A_PASSWORD)),
    **{
        f"oauth_{name}": ((), _USE_A_PASSWORD)
        for name in ("issuer", "client_id", "client_secret", "scope")
    },
}
# asyncpg reads the variables for host, user and so on. These bear on what is decided here.
_VARIABLES = {
    name: f"PG{name.replace('_', '').upper()}"
    for name in (
        *("sslmode", "sslcertmode", "sslcrldir", "sslsni", *_FILES, "gssencmode", "require_auth"),
        *("ssl_min_protocol_version", "ssl_max_protocol_version", "channel_binding"),
    )
} | {"connect_timeout": "PGCONNECT_TIMEOUT"}
# Other drivers' words for TLS, and slips of the pen. A pooler might drop them in silence.
_ABOUT_TLS = re.compile("ssl|tls|cert|binding|require")


@dataclass(frozen=True, repr=False)
class DatabaseUrl:
    for_driver: dict[str, str]  # the parameters that asyncpg knows, and settings of the server
    numbers: dict[str, int]  # time limits and keepalives
    warning: str | None  # about a security option that does not do what it says

    @property
    def dsn(self) -> str:
        return f"postgresql://?{urlencode(self.for_driver)}"


def read_database_url(url: str) -> DatabaseUrl:
    given = _written_in(url)
    if service := given.pop("service", None):
        given = _service(service) | given
    # TLS does not apply to a Unix socket, so variables meant for another database do not either.
    is_local = all(host.startswith("/") for host in given.get("host", "").split(","))
    variables = {} if is_local else {n: v for n, v in _VARIABLES.items() if n not in given}
    inherited = {name: value for name, v in variables.items() if (value := os.environ.get(v))}
    given |= inherited
    if not is_local and os.environ.get("PGREQUIRESSL") == "1":
        given.setdefault("sslmode", "require")
    try:
        warning = _settle_tls(given, is_local)
        numbers = {name: _number(name, given.pop(name)) for name in _NUMBERS if name in given}
        for name in given.keys() & _UNSUPPORTED:
            _require_usual(name, given.pop(name))
        for name in filter(_ABOUT_TLS.search, given.keys() - _FOR_THE_DRIVER - _HARMLESS):
            raise _BadParameter(name, "is not a connection parameter. TLS is chosen with sslmode")
    except _BadParameter as bad:
        name, problem = bad.args
        source = _VARIABLES[name] if name in inherited else f"`{name}` in the database URL"
        raise StartupError(f"{source} {problem}.") from None
    return DatabaseUrl({n: v for n, v in given.items() if n not in _HARMLESS}, numbers, warning)


class _BadParameter(Exception):
    """Its name, and the rest of a sentence about it."""


def _written_in(url: str) -> dict[str, str]:
    parts = _URL.fullmatch(url)
    hosts = [_HOST.fullmatch(one) for one in parts["hosts"].split(",") if one] if parts else []
    if not parts or not all(hosts) or _has_slash_in_password(parts):
        raise StartupError(
            "The database URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/NAME."
            " In a password, write / as %2F and % as %25."
        )
    user, _, password = (parts["login"] or "").partition(":")
    found = {"user": user, "password": password, "dbname": parts["dbname"] or ""}
    found["host"] = ",".join(host[1] for host in hosts if host)
    if any(host and host[2] for host in hosts):
        found["port"] = ",".join(host[2] or "5432" for host in hosts if host)
    found = {name: unquote(value) for name, value in found.items() if value}
    for name, value in _parameters(parts["query"] or "").items():
        # libpq would take the later one and asyncpg the earlier, and a guess may open other data.
        if found.setdefault(name, value) != value:
            raise StartupError(f"The database URL gives two values for `{name}`. Keep one.")
    if "," in (listed := found.get("host", "")) and "" in listed.split(","):
        raise StartupError("The database URL's list of hosts has an empty entry. Remove it.")
    return found


def _has_slash_in_password(parts: re.Match[str]) -> bool:
    """Its first half would be taken for a host or a port, and the rest for the database's name."""
    _, at, rest = (parts["dbname"] or "").partition("@")
    return bool(at) and (parts["login"] is None or "/" in rest)


def _parameters(query: str) -> dict[str, str]:
    pairs = [pair for pair in query.split("&") if pair]
    if not all("=" in pair for pair in pairs):
        raise StartupError("The database URL's parameters must be NAME=VALUE, with & between.")
    found = {name.strip().lower(): value for name, value in parse_qsl("&".join(pairs))}
    if "database" in found:
        found.setdefault("dbname", found.pop("database"))
    for older_name in ("ssl", "requiressl"):
        if found.get(older_name, "").lower() in ("true", "1", "require"):
            del found[older_name]
            if found.get("sslmode", "").lower() not in ("verify-ca", "verify-full"):
                found["sslmode"] = "require"
    return found


def _service(name: str) -> dict[str, str]:
    path = expanduser(os.environ.get("PGSERVICEFILE") or "~/.pg_service.conf")
    services = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        services.read(path)
        return dict(services[name])
    except (KeyError, configparser.Error):
        raise StartupError(f"Cannot read the database URL's service {name} in {path}.") from None


def _settle_tls(given: dict[str, str], is_local: bool) -> str | None:
    """Leaves in `given` the mode and the roots to use. Returns a warning, if one is due."""
    mode = _choice("sslmode", given.get("sslmode", "prefer").replace("_", "-"), _SSL_MODES)
    binding = given.pop("channel_binding", "prefer")
    must_bind = _choice("channel_binding", binding, ("disable", "prefer", "require")) == "require"
    roots, warning = given.get("sslrootcert"), None
    if is_local or mode == "disable":
        if must_bind or (roots == SYSTEM_ROOTS and not is_local):
            name = "channel_binding" if must_bind else "sslrootcert"
            raise _BadParameter(name, "needs TLS, which this connection does not use. Remove it")
        given["sslmode"] = "disable"
        given.pop("sslrootcert", None)
        return None
    if must_bind:
        warning = (
            "The database driver cannot do channel_binding=require. To keep out a false server,"
            " Crewline verifies the certificate and host name instead. To accept that and end this"
            " warning, replace channel_binding with sslmode=verify-full."
        )
    if must_bind or roots == SYSTEM_ROOTS:
        mode = "verify-full"
    elif (roots or "sslcrl" in given) and not _checks_certificate(mode, roots):
        warning = (
            f"With sslmode={mode} the database's certificate is not checked against sslrootcert"
            " or sslcrl. Set sslmode=verify-full."
        )
    if mode == "verify-full":
        for name in _FILES:
            if exists(usual := _usual_file(name)):
                given.setdefault(name, usual)
        given.setdefault("sslrootcert", SYSTEM_ROOTS)
    given["sslmode"] = mode
    for name in _FILES if mode not in ("allow", "prefer") else ("sslcert", "sslkey"):
        if name in given and (name, given[name]) != ("sslrootcert", SYSTEM_ROOTS):
            given[name] = _readable(name, given[name])
    return warning


def _checks_certificate(mode: str, roots: str | None) -> bool:
    if mode == "require":
        return bool(roots) or exists(_usual_file("sslrootcert"))
    return mode.startswith("verify-")


def _usual_file(name: str) -> str:
    return expanduser(f"~/.postgresql/{_FILES[name]}")


def _choice(name: str, value: str, choices: tuple[str, ...]) -> str:
    if (chosen := value.strip().lower()) not in choices:
        raise _BadParameter(name, f"must be one of {', '.join(choices)}")
    return chosen


def _readable(name: str, path: str) -> str:
    file = Path(expanduser(path))
    try:
        file.open("rb").close()
    except OSError as error:
        raise _BadParameter(name, f"names {file}, which cannot be read: {error.strerror}") from None
    return str(file)


def _number(name: str, value: str) -> int:
    if not re.fullmatch(r"\s*-?\d{1,9}\s*", value):
        raise _BadParameter(name, "must be a whole number")
    return int(value)


def _require_usual(name: str, value: str) -> None:
    usual, advice = _UNSUPPORTED[name]
    if value.strip().lower() not in usual:
        raise _BadParameter(name, f"asks for what the database driver cannot do. {advice}")
