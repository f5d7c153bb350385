"""Joins ES modules into one script, with a source map that leads back to each file.

Each module becomes a block that keeps its lines, so nothing has to parse JavaScript. That works for
the forms that the page uses, as Prettier lays them out: `import { a, b } from "./file.js";` and
`export` before a constant, function or class. Any other form is refused. Comments that begin a line
are left out, since they are a fifth of what a first visit would wait for.
"""

import json
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

_IMPORT = re.compile(r'^import \{(\s*\w+(?:,\s*\w+)*,?\s*)\} from "(\.[^"]+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|function|async function) (\w+))", re.MULTILINE)
_ANY_FORM = re.compile(r"^(?:import|export)\b.*", re.MULTILINE)
_COMMENT = re.compile(r"^ *(?://[^\n]*|/\*\*.*?\*/)", re.MULTILINE | re.DOTALL)

# In a cycle, a module is imported before it has run. Its names are handed over once it has.
_PRELUDE = """const $modules = {}, $waiting = {};
function $import(path, take) {
  if ($modules[path]) take($modules[path]);
  else ($waiting[path] ??= []).push(take);
}
function $export(path, names) {
  $modules[path] = names;
  for (const take of $waiting[path] ?? []) take(names);
}
"""


@dataclass(frozen=True)
class Bundle:
    script: str
    source_map: str


@dataclass(frozen=True)
class _Module:
    path: str
    source: str
    block: str
    imports: list[str]


def bundle(folder: Path, entry: str) -> Bundle:
    script, sections = _PRELUDE, []
    for module in _in_running_order(folder, entry, set()):
        # Each line of the block comes from the next line of the source.
        mappings = "AAAA" + ";AACA" * module.source.count("\n")
        sources = {"sources": [module.path], "sourcesContent": [module.source]}
        sections.append(
            {
                "offset": {"line": script.count("\n"), "column": 0},
                "map": {"version": 3, **sources, "names": [], "mappings": mappings},
            }
        )
        script += module.block
    return Bundle(script, json.dumps({"version": 3, "sections": sections}))


def _in_running_order(folder: Path, path: str, seen: set[str]) -> list[_Module]:
    """As in a browser: each module runs once, after those that it imports."""
    if path in seen:
        return []
    seen.add(path)
    module = _read(folder, path)
    before = [one for each in module.imports for one in _in_running_order(folder, each, seen)]
    return [*before, module]


def _line_ends(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _read(folder: Path, path: str) -> _Module:
    source, imports = (folder / path).read_text("utf-8"), []

    def as_variables(found: re.Match[str]) -> str:
        imported = posixpath.normpath(posixpath.join(posixpath.dirname(path), found[2]))
        imports.append(imported)
        names = ", ".join(re.findall(r"\w+", found[1]))
        return f'let {names}; $import("{imported}", ($) => ({{ {names} }} = $));{_line_ends(found)}'

    code = _COMMENT.sub(_line_ends, source)
    body = _EXPORT.sub(r"\1", _IMPORT.sub(as_variables, code))
    if left := _ANY_FORM.search(body):
        raise ValueError(f"{path}: this form of import or export is not supported: {left[0]}")
    exports = ", ".join(name for _, name in _EXPORT.findall(code))
    return _Module(path, source, f'{{{body}\n$export("{path}", {{ {exports} }});}}\n', imports)
