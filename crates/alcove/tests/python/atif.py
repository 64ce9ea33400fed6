"""Passes a trajectory through Harbor's own model of the format."""

import sys

from harbor.models.trajectories import Trajectory

print(Trajectory.model_validate_json(sys.stdin.read()).model_dump_json(exclude_none=True))
