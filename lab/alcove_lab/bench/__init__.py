"""Runs harnesses on tasks in Harbor's format."""

import os

os.environ["HARBOR_TELEMETRY"] = "off"
# Harbor's LiteLLM would otherwise fetch a price list when it is imported.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
