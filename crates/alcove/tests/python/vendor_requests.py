"""Checks the ledger's requests against each vendor's published specification, and prints what does not fit."""

import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

MODULES = Path(sys.prefix).parent / "node" / "node_modules"


def unknown_fields(value, schema, resolve):
    schema = resolve(schema)
    if isinstance(value, list):
        return [field for item in value for field in unknown_fields(item, schema.get("items", {}), resolve)]
    if not isinstance(value, dict):
        return []
    known = schema.get("properties", {})
    inner = [field for name in value if name in known for field in unknown_fields(value[name], known[name], resolve)]
    return inner + [name for name in value if name not in known]


def fits(template, path):
    return re.search(re.sub(r"\{\w+\}", "[^/]+", template.replace("{path}", ".*")) + "$", path)


def google(method, path, query, body):
    folder = Path(find_spec("googleapiclient").origin).parent / "discovery_cache/documents"
    spec = json.loads((folder / ("gmail.v1.json" if "/gmail/" in path else "calendar.v3.json")).read_text())

    def methods(node):
        yield from node.get("methods", {}).values()
        for inner in node.get("resources", {}).values():
            yield from methods(inner)

    routes = [one for one in methods(spec) if one["httpMethod"] == method and fits(one["path"], path)]
    route = min(routes, key=lambda one: (one["path"].count("{"), -len(one["path"])))
    parameters = route.get("parameters", {})
    wrong = [
        name for name, value in query if name not in parameters or value not in parameters[name].get("enum", [value])
    ]
    return wrong + unknown_fields(body, route.get("request", {}), lambda one: spec["schemas"].get(one.get("$ref"), one))


def github(method, path, query, body, spec={}):  # noqa: B006
    if not spec:
        spec.update(json.loads((MODULES / "@octokit/openapi/generated/api.github.com.json").read_text()))

    def resolve(one):
        return spec["components"][one["$ref"].split("/")[2]][one["$ref"].split("/")[3]] if "$ref" in one else one

    templates = [one for one in spec["paths"] if (found := fits(one, path)) and found.start() == 0]
    route = spec["paths"][min(templates, key=lambda one: one.count("{"))][method.lower()]
    names = [resolve(one)["name"] for one in route.get("parameters", [])]
    schema = route.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    return [name for name, _ in query if name not in names] + unknown_fields(body, schema, resolve)


def outlook(method, path, query, body):
    """Its package has the types of bodies, and no routes."""
    types = (MODULES / "@microsoft/microsoft-graph-types/microsoft-graph.d.ts").read_text()

    def resolve(one):
        found = re.search(rf"(?ms)^export interface {one.get('type')}(?: extends (\w+))? {{(.*?)^}}", types)
        if not found:
            return one
        own = {
            name: {"type": kind, "items": {"type": kind}}
            for name, kind in re.findall(r"(?m)^    (\w+)\?: (?:NullableOption<)?(\w+)", found[2])
        }
        return {"properties": resolve({"type": found[1]}).get("properties", {}) | own, "items": one}

    kind = "Event" if "/events" in path else "Message" if "/messages" in path else None
    if kind is None or (method == "POST" and not path.endswith("/events")):
        return []
    selected = dict.fromkeys(name for key, value in query if key == "$select" for name in value.split(","))
    return unknown_fields(selected | (body or {}), {"type": kind}, resolve)


vendor, records = json.load(sys.stdin)
faults, checked = [], 0
for record in records:
    if record["purpose"] != "sign in":
        url = urlsplit(record["url"])
        body = json.loads(record["content"]) if record["content"].startswith("{") else None
        wrong = globals()[vendor](record["request"], url.path, parse_qsl(url.query), body)
        faults += [f"{record['request']} {url.path}: {name}" for name in wrong]
        checked += 1
print(json.dumps({"faults": faults, "checked_any": checked > 0}))
