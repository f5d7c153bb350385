"""Files of any bytes. They travel over `/files`, beside GraphQL."""

from strawberry import ID

from crewline.schema.declare import field, output
from crewline.schema.scalars import Long
from crewline.store import rows


@output(rows.Attachment)
class Attachment:
    """A file of any kind, uploaded with `POST /files?name=NAME`. Only its name is searched."""

    id: ID = field("As the upload returned it.")
    name: str = field("A file name, as its sender gave it.")
    media_type: str = field("The server's guess, from the bytes and the name.")
    size: Long = field("In bytes.")
    url: str = field("A path on this server, to get with the same credential.")
    thumbnail_url: str | None = field("The same for a small copy, if it is an image we decoded.")
    width: int | None = field("In pixels, if it has a thumbnail.")
    height: int | None = field("In pixels, if it has a thumbnail.")
