"""Running PostgreSQL, which refuses root, from a server that is root."""

import os
import pwd
import shutil
from pathlib import Path

from crewline.core.errors import StartupError


def as_owner_of(folder: Path) -> list[str]:
    """What to put before a command that works in this folder. Root gives the folder to `nobody`.

    `nobody` cannot enter the data folder, nor perhaps the one with the binaries. Opening them up
    would let others in too, so the command keeps one capability: passing file permissions.
    """
    if os.geteuid() != 0:
        return []
    setpriv = shutil.which("setpriv")
    if setpriv is None:
        raise StartupError(
            "As root, the embedded PostgreSQL needs `setpriv` from util-linux."
            " Install that, run Crewline as an ordinary user, or pass --database-url."
        )
    if folder.stat().st_uid == 0:
        nobody = pwd.getpwnam("nobody")
        # The folder comes last, so that an interrupted handover is done again.
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, nobody.pw_uid, nobody.pw_gid, follow_symlinks=False)
    owner = folder.stat()
    return [
        setpriv,
        f"--reuid={owner.st_uid}",
        f"--regid={owner.st_gid}",
        "--clear-groups",
        "--no-new-privs",
        "--inh-caps=-all,+dac_override",
        "--ambient-caps=+dac_override",
        # Without this, access(2) ignores the capability, and PostgreSQL cannot find itself.
        "--securebits=+no_setuid_fixup",
    ]
