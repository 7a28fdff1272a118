"""Makes `paddock.protocol`: a type for each shape, and a signature for each method."""

import json
import keyword
import re
from typing import Any

Schema = dict[str, Any]

SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
PATH_PARAMETERS = {"workspace", "home", "image", "path", "read", "write"}

HEAD = '''"""The types of the protocol. Generated from `paddock schema`; do not edit."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypedDict, overload

if TYPE_CHECKING:
    from typing_extensions import Unpack

VERSION = "{version}"
NOTIFICATIONS = {notifications}'''

REQUESTS = '''class {name}:
{requests}
    {asynchronous}def request(self, method: str, /, **params: Any) -> Any:
        """Any method of `serve`. None counts as absent, and `from` is spelt `from_`."""
        return {wait}self._request(method, params)

{listeners}
    def on(self, method: str, listener: Callable[[Any], object]) -> Callable[[], None]:
        """Calls `listener`, which must not block, with each such notification.

        A coroutine that it returns runs as a task. `on` returns what stops the listening.
        """
        return self._on((method,), listener)

    {asynchronous}def _request(self, method: str, params: Mapping[str, object]) -> Any:
        raise NotImplementedError

    def _on(self, key: tuple[str, ...], listener: Callable[[Any], object]) -> Callable[[], None]:
        raise NotImplementedError'''

REQUEST = '''    @overload
    {asynchronous}def request(
            self, method: Literal["{method}"], /, **params: Unpack[{params}]) -> {result}:
        {summary!r}
'''

LISTENER = '''    @overload
    def on(self, method: Literal["{method}"],
           listener: Callable[[{params}], object]) -> Callable[[], None]:
        {summary!r}
'''


def annotation(schema: Schema, *, sent: bool = False, string: str = "str") -> str:
    """What is `sent` may be any mapping or sequence."""
    def of(part: Schema) -> str:
        return annotation(part, sent=sent, string=string)

    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    if "anyOf" in schema:
        return " | ".join(map(of, schema["anyOf"]))
    if "enum" in schema:
        return f"Literal[{', '.join(map(repr, schema['enum']))}]"
    kind = schema.get("type")
    if kind == "array":
        return f"{'Sequence' if sent else 'list'}[{of(schema['items'])}]"
    if kind == "object" and "properties" not in schema:
        values = of(schema["additionalProperties"]) if "additionalProperties" in schema else "Any"
        return f"{'Mapping' if sent else 'dict'}[str, {values}]"
    if kind in SCALARS:
        return string if kind == "string" else SCALARS[kind]
    raise ValueError(f"no Python type for the schema {json.dumps(schema)}")


def typed_dict(name: str, required: dict[str, str], optional: dict[str, str]) -> str:
    """In the functional form, which takes any key. Python 3.10 has no NotRequired."""
    def part(name: str, fields: dict[str, str], total: bool) -> str:
        lines = "".join(f'    "{key}": "{type}",\n' for key, type in fields.items())
        return f'{name} = TypedDict("{name}", {{\n{lines}}}, total={total})'

    if not (required and optional):
        return part(name, required or optional, total=not optional)
    return (f"{part(f'_{name}Required', required, True)}\n"
            f"{part(f'_{name}Optional', optional, False)}\n\n\n"
            f"class {name}(_{name}Required, _{name}Optional):\n    pass")


def shape(name: str, schema: Schema) -> str:
    if "properties" not in schema:
        return f"{name} = {annotation(schema)}"
    fields = {key: annotation(value) for key, value in schema["properties"].items()}
    required = {key: fields.pop(key) for key in schema.get("required", ())}
    return typed_dict(name, required, fields)


def params_name(method: Schema) -> str:
    return "".join(word.title() for word in re.split(r"\W|_", method["name"])) + "Params"


def params(method: Schema) -> str:
    required, optional = {}, {}
    for param in method["params"]:
        string = "str | PathLike[str]" if param["name"] in PATH_PARAMETERS else "str"
        type = annotation(param["schema"], sent=True, string=string)
        name = param["name"] + "_" * keyword.iskeyword(param["name"])
        if param.get("required"):
            required[name] = type
        else:
            optional[name] = f"{type} | None"
    return typed_dict(params_name(method), required, optional)


def requests(name: str, document: Schema, asynchronous: str, wait: str) -> str:
    signatures = [
        REQUEST.format(asynchronous=asynchronous, method=method["name"], params=params_name(method),
                       result=annotation(method["result"]["schema"]), summary=method["summary"])
        for method in document["methods"]]
    listeners = [
        LISTENER.format(method=each["name"], params=annotation(each["x-params"]),
                        summary=each["summary"])
        for each in document["x-notifications"]]
    return REQUESTS.format(name=name, asynchronous=asynchronous, wait=wait,
                           requests="\n".join(signatures), listeners="\n".join(listeners))


def emit(document: Schema) -> str:
    shapes = document["components"]["schemas"]
    # A TypedDict's annotations are quoted, but an alias needs what it names to exist.
    ordered = sorted(shapes, key=lambda name: not {"properties", "enum"} & shapes[name].keys())
    return "\n\n\n".join([
        HEAD.format(version=document["info"]["version"],
                    notifications=tuple(each["name"] for each in document["x-notifications"])),
        *(shape(name, shapes[name]) for name in ordered),
        *map(params, document["methods"]),
        requests("Requests", document, "async ", "await "),
        requests("BlockingRequests", document, "", ""),
    ]) + "\n"
