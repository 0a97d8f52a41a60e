"""Values inside objects: JSON's own, and those that a program printed into a cell."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import orjson

from overheard.sources.tables.columns import Field

#: The key by which a nested record reaches the object that holds it.
PARENT = "^"

#: Parts the items of a field that has many, until they become a list.
ITEM_BREAK = "\x1f"

#: How JSON and Python print an object, an instance or a list of names.
PRINTED = r"""^(?:\[?\{\s*(?:u?["'].*:.*)?\}\]?|\[(?:\s*u?["'].*["']\s*)?\]|[A-Z]\w+\(\w+=.*\))$"""

_keys = cache(str.split)


def dig(value: Any, path: Sequence[str]) -> Any:
    """The value at a path, or None. The step ``key=value`` picks the first object like that."""
    for step in path:
        if "=" in step and not (isinstance(value, dict) and step in value):
            key, wanted = step.lower().split("=", 1)
            items = value if isinstance(value, list) else [value]
            like = (item for item in items if str(dig(item, [step[: len(key)]])).lower() == wanted)
            value = next(like, None)
        elif isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def children(value: Any, path: Sequence[str]) -> list[Any]:
    """The values at a path that steps into every list on its way. Objects get their parent."""
    found = [value]
    for step in path:
        found = [
            {**child, PARENT: parent} if isinstance(child, dict) else child
            for parent in found
            if isinstance(parent, dict) and (inner := parent.get(step))
            for child in (inner if isinstance(inner, list) else [inner])
        ]
    return found


def parsed(cell: Any) -> Any:
    """The object that a cell spells, or else the cell. Nothing in it is ever run."""
    if not isinstance(cell, str) or not re.match(PRINTED, cell, re.DOTALL):
        return cell
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(cell)
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        source = re.sub(r"<[\w.]+ object at 0x\w+>", "None", cell)
        return _literal(ast.parse(source, mode="eval").body)
    return None if "{" in cell[:2] else cell


def _literal(node: ast.expr | None) -> Any:
    """Unlike ``ast.literal_eval``, this gets past a ``datetime(...)`` or ``nan`` among the rest."""
    if isinstance(node, ast.Dict):
        return dict(zip(map(_literal, node.keys), map(_literal, node.values), strict=True))
    if isinstance(node, ast.Call):
        return {keyword.arg: _literal(keyword.value) for keyword in node.keywords}
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(item) for item in node.elts]
    return node.value if isinstance(node, ast.Constant) else None


def text_of(value: Any, field: Field) -> str | None:
    """A value as the text of a field: an object's obvious key, or a list's items joined."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict):
        for key in _keys(field.inner) if field.former or not field.raw else ():
            if inner := dig(value, key.split(".")) if "." in key else value.get(key):
                return inner if type(inner) is str else text_of(inner, field)
        if not field.raw:
            return None
    elif isinstance(value, list) and not field.raw:
        # Rich text comes as a list of its pieces.
        joint = ITEM_BREAK if field.many else "" if field.verbatim else "; "
        return joint.join(filter(None, (text_of(item, field) for item in value)))
    elif isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    text = orjson.dumps(value, default=str).decode().strip('"')
    return None if text == "null" else text
