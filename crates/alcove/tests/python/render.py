"""Renders requests with a chat template, as transformers and llama-server do."""

import json
import sys
from pathlib import Path

from jinja2.sandbox import ImmutableSandboxedEnvironment


def refuse(message):
    raise ValueError(message)


job = json.load(sys.stdin)
environment = ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
)
environment.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False} | options)
template = environment.from_string(Path(job["template"]).read_text(), {"raise_exception": refuse})
prompts = []
for request in job["requests"]:
    for call in (call for message in request["messages"] for call in message.get("tool_calls", [])):
        call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    arguments = request["chat_template_kwargs"] | {"messages": request["messages"], "tools": request["tools"]}
    prompts.append(template.render(add_generation_prompt=True, **arguments))
print(json.dumps(prompts))
