"""URLs as providers print them. PgBouncer gives the TLS that the embedded PostgreSQL lacks."""

import asyncio
import ctypes
import ipaddress
import socket
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from crewline.core.database_url import _FOR_THE_DRIVER, read_database_url
from crewline.core.errors import StartupError
from crewline.migrations.runner import migrate
from crewline.server.postgres import BINARIES
from tests.support.pgbouncer import pgbouncer
from tests.support.proxy import Proxy

READ_ONLY = "postgresql://app:secret@127.0.0.1/crew"  # only ever parsed


def certify(path):
    """A self-signed certificate for 127.0.0.1, followed by its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={path.stem}")
    day = timedelta(days=1)
    address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    return path


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    """The system trusts it."""
    path = certify(tmp_path / "server.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    monkeypatch.setenv("HOME", str(tmp_path))
    return path


def with_tls(database, certificate, *files, **settings):
    tls = {"client_tls_sslmode": "require"}
    tls |= dict.fromkeys(["client_tls_cert_file", "client_tls_key_file"], certificate.name)
    return pgbouncer(database, [certificate, *files], **tls | settings)


async def test_neons_url_serves_backs_up_and_restores(
    deployment, database, certificate, terminal, tmp_path, caplog
):
    async with with_tls(database, certificate) as url:
        url += "?sslmode=require&channel_binding=require"
        server = await deployment.start(database_url=url)
        ana = await server.user("ana")
        channel = await ana.channel("log")
        await ana.post(channel, "kept")
        place = ["--data-dir", server.settings.data_dir, "--database-url", url]
        assert "the database crew" in await terminal.text("backup", tmp_path / "one.zip", *place)
        await terminal.text("restore", tmp_path / "one.zip", "--replace", *place)
        assert await ana.texts(channel) == ["kept"]
        assert caplog.text.count("cannot do channel_binding=require") == 1
        await server.stop()


async def test_other_providers_parameters_connect_without_a_warning(database, certificate, caplog):
    async with with_tls(database, certificate) as url:
        for query in (
            "sslmode=require&supa=base-pooler.x",
            f"sslmode=verify-full&sslrootcert={certificate}",
            "sslmode=verify-ca&sslrootcert=~/server.pem",
            "sslmode=verify-full&sslrootcert=system&ssl_min_protocol_version=TLSv1.3",
            "sslmode=verify-full",
            "sslrootcert=system",
            "ssl=true",
            "sslMode=Require&",
            "connect_timeout=0&keepalives=0&application_name=mine&client_encoding=LATIN1",
            "channel_binding=prefer&gssencmode=disable&target_session_attrs=read-write&sslsni=1",
        ):
            await migrate(f"{url}?{query}")
    assert not [one for one in caplog.records if one.name.startswith("crewline")]


async def test_a_false_server_is_kept_out(database, certificate, tmp_path, monkeypatch):
    async with with_tls(database, certify(tmp_path / "false.pem")) as url:
        await migrate(f"{url}?sslmode=require")
        for query in (
            "sslmode=require&channel_binding=require",
            "sslmode=require&sslrootcert=system",
            "sslmode=verify-full",
            f"sslmode=require&sslrootcert={certificate}",
        ):
            with pytest.raises(StartupError, match=r"Cannot trust.*sslrootcert"):
                await migrate(f"{url}?{query}")
        monkeypatch.setenv("PGCHANNELBINDING", "require")
        with pytest.raises(StartupError, match="Cannot trust"):
            await migrate(url)


async def test_the_systems_roots_vouch_only_for_the_right_name(database, certificate):
    async with with_tls(database, certificate) as url:
        with pytest.raises(StartupError, match="Hostname mismatch"):
            await migrate(f"{url.replace('127.0.0.1', 'localhost')}?sslrootcert=system")


async def test_a_server_without_tls_is_refused_when_tls_is_asked_for(database, monkeypatch):
    async with pgbouncer(database) as url:
        for query in ("channel_binding=require", "sslrootcert=system", "ssl=true", "requiressl=1"):
            with pytest.raises(StartupError, match="rejected SSL"):
                await migrate(f"{url}?{query}")
        monkeypatch.setenv("PGREQUIRESSL", "1")
        with pytest.raises(StartupError, match="rejected SSL"):
            await migrate(url)


async def test_a_wrong_password_is_not_left_looking_like_a_lack_of_tls(database, certificate):
    async with with_tls(database, certificate) as url:
        url = url.replace("@", "-not@")
        with pytest.raises(StartupError, match="add sslmode=require"):
            await migrate(url)
        with pytest.raises(StartupError, match="authentication failed"):
            await migrate(f"{url}?sslmode=require")


async def test_a_port_out_of_range_is_explained():
    with pytest.raises(StartupError, match="port must be"):
        await migrate("postgresql://app@127.0.0.1:99999/crew")


async def test_a_user_without_a_home_folder_can_verify(database, certificate, monkeypatch):
    """As in a container that runs under a user id of the platform's choosing."""
    async with with_tls(database, certificate) as url:
        with monkeypatch.context() as homeless:
            homeless.delenv("HOME")
            homeless.setattr("pwd.getpwuid", {}.__getitem__)
            await migrate(f"{url}?sslmode=verify-full&sslrootcert={certificate}")


async def test_a_client_certificate_goes_with_the_systems_roots(database, certificate, tmp_path):
    own = certify(tmp_path / "app.pem")
    asking = {"client_tls_sslmode": "verify-full", "client_tls_ca_file": own.name}
    async with with_tls(database, certificate, own, **asking) as url:
        await migrate(f"{url}?sslrootcert=system&sslcert={own}")
        with pytest.raises(StartupError):
            await migrate(f"{url}?sslrootcert=system")


async def test_a_password_needs_no_escaping_where_libpq_needs_none(database):
    async with pgbouncer(database, password="a#b?c[d]e:f+g@h") as url:
        await migrate(url)


async def test_keepalives_and_settings_reach_the_pools_connections(deployment, database):
    async def look(db):
        link = db.driver._transport.get_extra_info("socket")
        return (
            bool(link.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)),
            link.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL),
            await db.value("SHOW work_mem"),
            await db.value("SHOW temp_buffers"),
        )

    async with Proxy.before(database.url) as proxy:
        query = "keepalives=1&keepalives_idle=30&keepalives_interval=7&options=-c%20work_mem%3D5MB"
        server = await deployment.start(database_url=f"{proxy.url}?{query}&temp_buffers=9MB")
        assert await server.running.services.database.run(look) == (True, 7, "5MB", "9MB")
        await server.stop()
        with pytest.raises(StartupError, match=r'unrecognized.*"wrok_mem"'):
            await migrate(f"{proxy.url}?wrok_mem=5MB")


async def test_connect_timeout_ends_the_wait_for_a_mute_server(monkeypatch):
    monkeypatch.setattr("crewline.migrations.runner._CONNECT_SECONDS", 3600)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"postgresql://app@127.0.0.1:{mute.getsockname()[1]}/crew?connect_timeout=1"
        with pytest.raises(StartupError, match="did not answer"):
            await asyncio.wait_for(migrate(url), 30)


@pytest.mark.parametrize(
    ("query", "says"),
    [
        ("require_auth=scram-sha-256", "`require_auth`.*verify-full"),
        ("gssencmode=require", "`gssencmode`.*verify-full"),
        ("sslcrldir=/lists", "`sslcrldir`.*sslcrl"),
        ("sslcertmode=require", "`sslcertmode`"),
        ("requirepeer=postgres", "`requirepeer`"),
        ("oauth_client_secret=secret", "`oauth_client_secret`"),
        ("sslmode=disable&channel_binding=require", "`channel_binding`.*needs TLS"),
        ("sslmode=disable&sslrootcert=system", "`sslrootcert`.*needs TLS"),
        ("sslmode=verify-full&sslrootcert=/no/such.pem", "`sslrootcert`.*/no/such.pem"),
        ("sslmode=no-verify", "`sslmode`.*verify-full"),
        ("sslmod=require", "`sslmod`.*not a connection parameter"),
        ("sslaccept=strict", "`sslaccept`"),
        ("channelBinding=require", "`channelbinding`"),
        ("connect_timeout=soon", "`connect_timeout`.*number"),
        ("host=/run/other", "two values for `host`"),
        ("service=no-such", "service no-such"),
        ("sslmode", "NAME=VALUE"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(query, says):
    with pytest.raises(StartupError, match=says) as refusal:
        read_database_url(f"{READ_ONLY}?{query}")
    assert "secret" not in str(refusal.value).replace("client_secret", "")


@pytest.mark.parametrize("password", ["hun/ter2", "12/hunter2", "a@hun/ter2"])
def test_a_slash_in_a_password_is_explained_and_not_shown(password):
    with pytest.raises(StartupError, match="%2F") as refusal:
        read_database_url(READ_ONLY.replace("secret", password))
    assert "hun" not in str(refusal.value)


def test_roots_or_revocations_that_would_go_unused_are_warned_of(certificate):
    for query in ("sslrootcert=ca.pem", f"sslmode=require&sslcrl={certificate}"):
        assert "not checked" in read_database_url(f"{READ_ONLY}?{query}").warning


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("ana@azure:pw@db/crew", {"user": "ana@azure", "password": "pw", "host": "db"}),
        ("a:1,[::1],b:2/crew", {"host": "a,[::1],b", "port": "1,5432,2"}),
        ("db:1?user=ana@azure&password=pw", {"host": "db", "user": "ana@azure", "password": "pw"}),
        ("db/crew?port=6432", {"host": "db", "port": "6432"}),
        (":5433/crew?host=/run/db", {"host": "/run/db", "port": "5433"}),
        ("%2Frun%2Fdb/my%20crew", {"host": "/run/db", "dbname": "my crew"}),
    ],
)
def test_the_forms_of_an_address(rest, expected):
    assert expected.items() <= read_database_url(f"postgres://{rest}").for_driver.items()


def test_variables_and_services_count_but_not_for_a_socket(monkeypatch, tmp_path):
    (tmp_path / "services").write_text("[crew]\nhost=db\ngssencmode=require\n")
    monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "services"))
    with pytest.raises(StartupError, match="gssencmode"):
        read_database_url("postgresql://?service=crew")
    monkeypatch.setenv("PGREQUIREAUTH", "scram-sha-256")
    with pytest.raises(StartupError, match="PGREQUIREAUTH"):
        read_database_url(READ_ONLY)
    assert read_database_url("postgresql:///crew?host=/run/db").warning is None


def test_no_parameter_of_libpq_is_unknown():
    class Option(ctypes.Structure):
        _fields_ = [("name", ctypes.c_char_p), ("texts", ctypes.c_char_p * 5), ("n", ctypes.c_int)]

    libpq = ctypes.CDLL(str(next(BINARIES.parent.glob("lib/libpq*.5*"))))
    libpq.PQconninfoParse.restype = ctypes.POINTER(Option)
    count = 0
    for option in libpq.PQconninfoParse(b"", None):
        if not option.name:
            break
        count += 1
        try:
            url = read_database_url(f"postgresql://?{option.name.decode()}=1")
        except StartupError as refusal:
            assert "not a connection parameter" not in str(refusal)
        else:
            assert url.for_driver.keys() <= _FOR_THE_DRIVER
    assert count >= 50


def test_an_empty_entry_among_hosts_is_refused():
    with pytest.raises(StartupError, match="empty entry"):
        read_database_url("postgresql:///crewline?host=a,,b")
