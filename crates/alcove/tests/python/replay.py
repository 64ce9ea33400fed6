"""Sends requests to a llama-server, and prints how many tokens of each were cached, and how many it had."""

import json
import sys
import urllib.request

job = json.load(sys.stdin)
counts = []
for request in job["requests"]:
    body = json.dumps(request | {"max_tokens": 1}).encode()
    with urllib.request.urlopen(job["url"] + "/v1/chat/completions", body) as response:
        events = [json.loads(line[5:]) for line in response if line.startswith(b"data: {")]
    timings = [event["timings"] for event in events if "timings" in event][-1]
    counts.append([timings["cache_n"], timings["cache_n"] + timings["prompt_n"]])
print(json.dumps(counts))
