"""An estimate, made before execution, of how many values a reply will hold."""

from collections import Counter

from graphql import GraphQLList, IntValueNode, VariableNode, get_named_type, get_nullable_type
from graphql.utilities.coerce_input_value import coerce_default_value

from crewline.server.graphql.errors import Json
from crewline.server.graphql.plan import Field, declaration

LARGEST_PAGE = 200
PAGE_ARGUMENTS = ("first", "last")
UNPAGED_LENGTH = 4  # unless the field declares a `size`
TYPES_IN_SCHEMA = 100
# Each further alias of a field costs this much more than the one before. Otherwise a thousand
# aliases of a long text would be as cheap as a thousand ids.
REPEAT_COST = 10


def cost(fields: list[Field], variables: Json | None, page: int | None = None) -> int:
    """Without `variables`, the most that any values for them could cost."""
    total = 0
    repeats: Counter[str] = Counter()
    for field in fields:
        own_page = _page_size(field, variables)
        is_list = isinstance(get_nullable_type(field.definition.type), GraphQLList)
        # A connection hands its page size down to `nodes` and `edges`.
        handed_down = None if is_list else own_page
        below = max(
            (cost(each, variables, handed_down) for each in field.selections.values()), default=0
        )
        if declared := declaration(get_named_type(field.definition.type)):
            below += getattr(getattr(declared, "origin", None), "row_cost", 0)
        if is_list:
            below = _length(field, page if own_page is None else own_page) * max(below, 1)
        total += 1 + field.metadata("cost", 0) + REPEAT_COST * repeats[field.name] + below
        repeats[field.name] += 1
    return total


def _length(field: Field, page: int | None) -> int:
    if page is not None:
        return page
    if field.declared is None:
        return TYPES_IN_SCHEMA if field.name == "types" else UNPAGED_LENGTH
    return int(field.metadata("size", UNPAGED_LENGTH))


def _page_size(field: Field, variables: Json | None) -> int | None:
    names = [name for name in PAGE_ARGUMENTS if name in field.definition.args]
    if not names:
        return None
    sizes = {name: coerce_default_value(field.definition.args[name]) for name in names}
    for argument in field.nodes[0].arguments or ():
        name, value = argument.name.value, argument.value
        if name not in sizes:
            continue
        if not isinstance(value, VariableNode):
            sizes[name] = int(value.value) if isinstance(value, IntValueNode) else None
        elif variables is None:
            sizes[name] = LARGEST_PAGE
        else:
            sizes[name] = variables.get(value.name.value, sizes[name])
    largest = max((size for size in sizes.values() if isinstance(size, int)), default=LARGEST_PAGE)
    return min(max(largest, 0), LARGEST_PAGE)
