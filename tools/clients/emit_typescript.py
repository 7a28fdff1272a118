"""Makes `protocol.ts`: a type for each shape, and tables of the methods and notifications."""

import json
import re
from typing import Any

Schema = dict[str, Any]

SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean",
           "null": "null"}


def type_of(schema: Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    if "anyOf" in schema:
        return " | ".join(map(type_of, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if "type" not in schema:
        return "unknown"
    if schema["type"] == "array":
        return f"Array<{type_of(schema['items'])}>"
    if schema["type"] != "object":
        return SCALARS[schema["type"]]
    if "properties" not in schema:
        return f"Record<string, {type_of(schema.get('additionalProperties') or {})}>"
    required = schema.get("required", [])
    return block([member(name, type_of(each), each.get("description"), name in required)
                  for name, each in schema["properties"].items()])


def member(name: str, kind: str, about: str | None, required: bool = True) -> str:
    comment = "  /** " + about.replace("*/", "* /") + " */\n" if about else ""
    key = name if name.isidentifier() else json.dumps(name)
    return comment + (f"  {key}: {kind};" if required else f"  {key}?: {kind} | undefined;")


def block(members: list[str]) -> str:
    return "\n".join(["{", *members, "}"]) if members else "Record<string, never>"


def params_name(method: Schema) -> str:
    return "".join(word.title() for word in re.split(r"[/_-]", method["name"])) + "Params"


def emit(document: Schema) -> str:
    types = {name: type_of(each) for name, each in document["components"]["schemas"].items()}
    for method in document["methods"]:
        types[params_name(method)] = block([
            member(each["name"], type_of(each["schema"]), each.get("description"),
                   each.get("required", False)) for each in method["params"]])
    types["Methods"] = block([
        member(each["name"],
               f"{{ params: {params_name(each)}; result: {type_of(each['result']['schema'])} }}",
               each["summary"]) for each in document["methods"]])
    types["Notifications"] = block([
        member(each["name"], type_of(each["x-params"]), each["summary"])
        for each in document["x-notifications"]])
    notifications = [each["name"] for each in document["x-notifications"]]
    return "\n\n".join([
        "// The types of the protocol. Generated from `paddock schema`; do not edit.",
        f"export const VERSION = {json.dumps(document['info']['version'])};",
        f"export const NOTIFICATIONS = {json.dumps(notifications)};",
        *(f"export type {name} = {kind};" for name, kind in types.items())]) + "\n"
