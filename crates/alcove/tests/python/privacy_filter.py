"""Prints fixtures/privacy_filter.json: by transformers, the log of each token's chance of being personal data."""

import json

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

NAME = "openai/privacy-filter"
TEXTS = [
    "Hi",
    "Grüße an Jürgen Weiß, Amselweg 7, 50667 Köln. 田中さんの電話は 090-1234-5678 です 😀",
    # Longer than a token can see.
    " ".join(f"On day {day}, Marta Lind paid invoice {day * 37} by card." for day in range(24)),
]

tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForTokenClassification.from_pretrained(NAME, dtype=torch.float32)
cases = []
for text in TEXTS:
    ids = tokenizer(text, return_tensors="pt").input_ids
    with torch.inference_mode():
        inside = model(ids).logits[0].log_softmax(-1)[:, 1:].logsumexp(-1)
    cases.append({"text": text, "ids": ids[0].tolist(), "inside": [round(value, 3) for value in inside.tolist()]})
print(json.dumps(cases, ensure_ascii=False))
