"""Takes GraphiQL's files out of their npm packages, into the data folder."""

import subprocess
import tarfile
import zlib
from base64 import b64encode
from hashlib import sha384
from pathlib import Path
from tempfile import TemporaryDirectory

from crewline.core.errors import StartupError
from crewline.server.files import whole_file
from crewline.server.graphql.graphiql import ASSETS, FOLDER, Asset

PACKAGES = tuple(dict.fromkeys(f"{asset.package}@{asset.version}" for asset in ASSETS))
_LARGEST_FILE = 16 * 1024 * 1024


def is_installed(data_dir: Path) -> bool:
    try:
        return all(_matches(one, (data_dir / FOLDER / one.name).read_bytes()) for one in ASSETS)
    except OSError:
        return False


def install(data_dir: Path, packed: Path | None) -> None:
    """From the packages in `packed`, or else fetched ones. All are checked before any is kept."""
    with TemporaryDirectory() as fetched:
        if packed is None:
            _fetch(packed := Path(fetched))
        contents = {asset.name: _extract(asset, packed) for asset in ASSETS}
    folder = data_dir / FOLDER
    try:
        folder.mkdir(exist_ok=True)
        # The server's user must be able to read them, also if root ran this.
        folder.chmod(0o755)
        for name, content in contents.items():
            with whole_file(folder / name) as file:
                file.write(content)
            (folder / name).chmod(0o644)
    except OSError as error:
        raise StartupError(f"Cannot write to {folder}: {error.strerror}.") from error


def _fetch(folder: Path) -> None:
    """By npm, which knows the operator's registry, its credentials, proxy and certificates."""
    command = ["npm", "pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", folder]
    try:
        subprocess.run([*map(str, command), *PACKAGES], stdout=subprocess.DEVNULL, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = "This needs npm" if isinstance(error, OSError) else "npm could not fetch GraphiQL"
        raise StartupError(
            f"{cause}. You can also run `npm pack {' '.join(PACKAGES)}` on another machine,"
            " copy the files to a folder here, and name that with --from."
        ) from None


def _extract(asset: Asset, packed: Path) -> bytes:
    path = packed / f"{asset.package}-{asset.version}.tgz"
    try:
        with tarfile.open(path) as package:
            member = package.extractfile(f"package/{asset.path}")
            content = member.read(_LARGEST_FILE) if member else b""
    except FileNotFoundError:
        raise StartupError(f"{path} is missing. Run `npm pack {' '.join(PACKAGES)}`.") from None
    except (OSError, EOFError, KeyError, tarfile.TarError, zlib.error):
        raise StartupError(f"Cannot read {asset.path} in {path}. Nothing was installed.") from None
    if not _matches(asset, content):
        raise StartupError(
            f"{asset.path} in {path.name} does not have the expected hash. Nothing was installed."
        )
    return content


def _matches(asset: Asset, content: bytes) -> bool:
    return asset.integrity == f"sha384-{b64encode(sha384(content).digest()).decode()}"
