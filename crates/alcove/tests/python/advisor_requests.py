"""Checks each request against its vendor's own types, which here refuse unknown fields."""

import json
import sys

import anthropic
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

TYPES = {"anthropic": MessageCreateParamsNonStreaming, "openai": CompletionCreateParamsNonStreaming}

checked = {"version": anthropic.Anthropic(api_key="none").default_headers["anthropic-version"]}
for vendor, body in json.load(sys.stdin).items():
    adapter = TypeAdapter(TYPES[vendor])
    valid = adapter.validate_python(body, extra="forbid")
    checked[vendor] = len(list(valid["messages"]))
print(json.dumps(checked))
