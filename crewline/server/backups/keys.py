"""The key to forge tokens and webhook secrets, which is kept outside the database."""

from crewline.core.sealing import key_id
from crewline.core.settings import Settings
from crewline.server.backups.archive import Manifest, blaming
from crewline.server.data_folder import make_data_folder
from crewline.server.files import whole_file
from crewline.server.secret_key import KEY_FILE_NAME, with_secret_key

_SEALED = "forge tokens and webhook secrets"


def key_to_save(settings: Settings, *, include: bool) -> tuple[str | None, str | None]:
    """The key and its id. One that the operator sets is theirs to keep, and is left out."""
    keyed = _with_present_key(settings)
    if not keyed.secret_key:
        return None, None
    return keyed.secret_key if include and not settings.secret_key else None, key_id(keyed).hex()


def advice_on_saved_key(settings: Settings, manifest: Manifest) -> str:
    if manifest.secret_key:
        path = settings.data_dir / KEY_FILE_NAME
        return f"Keep it private: it holds every message, and {path}, the key to {_SEALED}."
    return (
        f"It holds every message, but not the key to {_SEALED}. Keep the servers'"
        f" CREWLINE_SECRET_KEY or {KEY_FILE_NAME} too."
    )


def prepare_to_restore(settings: Settings, manifest: Manifest) -> None:
    """Refuses now what `restore_key` would, when the data is already replaced."""
    if manifest.secret_key:
        make_data_folder(settings.data_dir)
        _key_in_file(settings)
    else:
        _with_present_key(settings)


def restore_key(settings: Settings, manifest: Manifest) -> str:
    """Puts the backup's key in the data folder. Says what the operator must know, if anything."""
    present = _with_present_key(settings)
    present_id = key_id(present).hex() if present.secret_key else None
    if present_id and present_id == manifest.secret_key_id:
        return ""
    if not manifest.secret_key:
        return (
            f"The backup does not hold the key to its {_SEALED}. Give every server the"
            f" CREWLINE_SECRET_KEY or {KEY_FILE_NAME} that it was made under, or link"
            " repositories and add webhooks again."
        )
    path = settings.data_dir / KEY_FILE_NAME
    advice = f"The key to {_SEALED} is now in {path}."
    with blaming(path, "write"):
        in_file = _key_in_file(settings)
        if in_file.secret_key not in (None, manifest.secret_key):
            kept = path.with_name(f"{KEY_FILE_NAME}.{key_id(in_file).hex()}")
            with whole_file(kept) as file:
                file.write(path.read_bytes())
            advice += f" The one before is kept as {kept.name}."
        with whole_file(path) as file:
            file.write(f"{manifest.secret_key}\n".encode())
    if settings.secret_key:
        advice += " CREWLINE_SECRET_KEY holds another: set it to that one, and restart the servers."
    elif settings.database_url:
        advice += " Set CREWLINE_SECRET_KEY to it on any server with another data folder."
    return advice


def _key_in_file(settings: Settings) -> Settings:
    return _with_present_key(settings.model_copy(update={"secret_key": None}))


def _with_present_key(settings: Settings) -> Settings:
    """Unlike a server, this makes no key where there is none."""
    has_file = (settings.data_dir / KEY_FILE_NAME).exists()
    return with_secret_key(settings) if has_file else settings
