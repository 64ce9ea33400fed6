"""What a sound task's verifier gives to its reference, to doing nothing, and to the controls."""

from collections.abc import Mapping

LOW = 0.4


def faults(rewards: Mapping[str, float]) -> list[str]:
    allowed = {"reference": (1.0, 1.0), "nothing": (0.0, 0.0)}
    missing = [f"it has no {name} attempt" for name in ("reference", "nothing", "wrong", "dump") if name not in rewards]
    return missing + [
        f"{name} scores {reward:.2f}"
        for name, reward in rewards.items()
        if not allowed.get(name, (0, LOW))[0] <= round(reward, 4) <= allowed.get(name, (0, LOW))[1]
    ]
