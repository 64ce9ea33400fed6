"""The flags that every command which runs harnesses has, and what they mean."""

import argparse
import hashlib
import json
import urllib.request
from pathlib import Path

from .. import ALCOVE, Refusal
from ..scripted import Json
from .arms import HARNESS_NAMES, Arm, Model
from .proxy import Upstream

_DOCKER_BRIDGE = "172.17.0.1"
_HERMES_LEAST_WINDOW = 64_000


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number from 1 up")
    return int(text)


def _price(text: str) -> tuple[float, float]:
    try:
        given, made = map(float, text.split("/"))
    except ValueError:
        raise argparse.ArgumentTypeError("give dollars for a million tokens in and out, such as 3/15") from None
    return given, made


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, help="for trials and the report; give the same one to resume")
    add("--harness", nargs="+", choices=HARNESS_NAMES, default=HARNESS_NAMES)
    add("--repeats", type=positive, default=1)
    add("--concurrency", type=positive, default=1, help="trials at once")
    add("--seconds", type=positive, help="for a trial, in place of its task's own limit")
    add("--environment", default="local", help="local, or one of Harbor's, such as docker")
    add("--proxy-address", help=f"this machine, as containers reach it [for docker: {_DOCKER_BRIDGE}]")
    add = parser.add_argument_group("the model").add_argument
    add("--server", required=True, help="such as http://127.0.0.1:8000/v1")
    add("--model", help="its name there, if the server has several")
    add("--key-file", type=Path)
    add("--context", type=positive, help="the window, if the server does not say")
    add("--vision", action="store_true", help="it takes images; only llama-server is asked")
    add = parser.add_argument_group("further arms, all of Alcove").add_argument
    add("--without", nargs="+", choices=["verification", "skills", "compaction"], default=[], help="one arm each")
    add("--advisor", metavar="MODEL", help="an arm in which the model can ask this one")
    add("--frontier", action="store_true", help="an arm in which the advisor's model does the work alone")
    add("--advisor-server", metavar="URL", help="OpenAI-compatible")
    add("--advisor-key-file", type=Path)
    add("--advisor-price", type=_price, metavar="IN/OUT", help="dollars for a million tokens")


def _get(upstream: Upstream, path: str) -> Json:
    with urllib.request.urlopen(
        urllib.request.Request(upstream.address(path), headers=upstream.headers), timeout=30
    ) as reply:
        return dict(json.load(reply))


def _upstream(url: str, key_file: Path | None) -> Upstream:
    if key_file and not key_file.is_file():
        raise Refusal(f"There is no key file {key_file}.")
    return Upstream(url, str(key_file.resolve()) if key_file else None)


def model(flags: argparse.Namespace) -> Model:
    upstream = _upstream(flags.server, flags.key_file)
    try:
        listed = {entry["id"]: entry for entry in _get(upstream, "/v1/models")["data"]}
    except (OSError, ValueError, KeyError) as error:
        raise Refusal(
            f"{flags.server} does not list its models ({error}). Start it, and end its address in /v1."
        ) from None
    if not flags.model and len(listed) != 1:
        raise Refusal(f"Choose one of the server's models with --model: {', '.join(listed)}")
    name = flags.model or next(iter(listed))
    entry = listed.get(name, {})
    properties = _get(upstream, "/props") if entry.get("owned_by") == "llamacpp" else {}
    window = (
        flags.context or entry.get("max_model_len") or properties.get("default_generation_settings", {}).get("n_ctx")
    )
    if not window:
        raise Refusal(f"{flags.server} does not say how large its window is. Give --context.")
    vision = flags.vision or properties.get("modalities", {}).get("vision", False)
    return Model(name=name, upstream=upstream, window=window, vision=vision)


def _advisor(flags: argparse.Namespace, like: Model) -> Model:
    if not (flags.advisor and flags.advisor_server and flags.advisor_price):
        raise Refusal("An advisor or a frontier arm needs --advisor, --advisor-server and --advisor-price.")
    upstream = _upstream(flags.advisor_server, flags.advisor_key_file)
    return like.model_copy(update={"name": flags.advisor, "upstream": upstream, "price": flags.advisor_price})


def arms(flags: argparse.Namespace) -> list[Arm]:
    local = model(flags)
    if "hermes" in flags.harness and local.window < _HERMES_LEAST_WINDOW:
        raise Refusal(
            f"Hermes refuses a window under {_HERMES_LEAST_WINDOW:,}. Enlarge it, or give --harness alcove pi."
        )
    address = flags.proxy_address or {"local": "127.0.0.1", "docker": _DOCKER_BRIDGE}.get(flags.environment)
    if not address:
        raise Refusal(f"Give --proxy-address: an address of this machine that {flags.environment}'s containers reach.")
    build = hashlib.sha256(ALCOVE.read_bytes()).hexdigest()
    alcove = Arm(name="alcove", harness="alcove", model=local, build=build, proxy_address=address)
    changes: list[Json] = [
        {} if name == "alcove" else {"name": name, "harness": name, "build": None}
        for name in dict.fromkeys(flags.harness)
    ]
    changes += [{"name": f"alcove-without-{part}", "flags": ["--without", part]} for part in flags.without]
    if flags.advisor or flags.frontier:
        advisor = _advisor(flags, local)
        changes += [{"name": "alcove-with-advisor", "advisor": advisor}]
        changes += [{"name": "frontier-alone", "model": advisor}] * flags.frontier
    return [alcove.model_copy(update=change) for change in changes]
