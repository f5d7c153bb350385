"""How agents name a channel group: `svc`, `eng/svc`, `/eng/svc` or `/~matt/eng`."""

from dataclasses import dataclass

from crewline.core.errors import invalid
from crewline.core.names import clean_name, fold, handle_key, within

_LONGEST_REF = 10_000


@dataclass(frozen=True, slots=True)
class GroupRef:
    names: tuple[str, ...]
    from_top: bool
    namespace: str | None = None


def clean_group_name(text: str) -> str:
    name = clean_name(text, "name")
    if "/" in name or name.startswith("~"):
        raise invalid("name must hold no '/' and not start with '~': refs use them.")
    return name


def parse_group_ref(text: str, field: str) -> GroupRef:
    ref = within(text.strip(), field, _LONGEST_REF)
    names = [fold(segment) for segment in ref.removeprefix("/").split("/")]
    namespace = handle_key(names.pop(0)[1:]) if names[0].startswith("~") else None
    if not names or "" in names or namespace == "":
        raise invalid(f"{field} has an empty segment. Write it like svc, eng/svc or /~matt/eng.")
    return GroupRef(tuple(names), "/" in ref, namespace)
