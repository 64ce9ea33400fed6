"""Public benchmarks, each as Harbor jobs on the runner in `bench`."""

# Before Harbor is imported, since this turns its telemetry off.
from .. import bench  # noqa: F401
