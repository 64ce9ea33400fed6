"""Runs the code that a profile gives, and reports what pandas then holds."""

import json
import os
import sys

import pandas as pd

job = json.load(sys.stdin)
os.chdir(job["folder"])
results = []
for code in job["codes"]:
    names = {"pd": pd}
    exec(code, names)
    table = names["df"]
    last_day, total = table["Day"].max().date(), round(float(table["Amount"].sum()), 2)
    results.append([len(table), str(last_day), total, table["Account"].iloc[0]])
print(json.dumps(results))
