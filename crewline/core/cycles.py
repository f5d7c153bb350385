"""Finding who waits on whom in a circle."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

Edge = tuple[int, int]


def edges_on_cycles(edges: set[Edge]) -> set[Edge]:
    """Those whose two ends can each reach the other."""
    component = components(edges)
    return {(start, end) for start, end in edges if component[start] == component[end]}


def components(edges: set[Edge]) -> dict[int, int]:
    """By Kosaraju's algorithm: nodes that can each reach the other get the same value."""
    forward, backward = defaultdict(list), defaultdict(list)
    for start, end in edges:
        forward[start].append(end)
        backward[end].append(start)
    finished = list(_depth_first(forward, list(forward), set()))
    seen: set[int] = set()
    return {
        node: root for root in reversed(finished) for node in _depth_first(backward, [root], seen)
    }


def _depth_first(
    graph: Mapping[int, list[int]], roots: Iterable[int], seen: set[int]
) -> Iterator[int]:
    """Unseen nodes, each after all that it reaches. No recursion: a chain may be long."""
    path: list[int] = []
    choices = [iter(roots)]
    while choices:
        node = next((node for node in choices[-1] if node not in seen), None)
        if node is None:
            choices.pop()
            if path:
                yield path.pop()
        else:
            seen.add(node)
            path.append(node)
            choices.append(iter(graph.get(node, ())))
