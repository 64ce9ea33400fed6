"""The verifier. Each task carries a copy of this package, so it imports nothing else of the lab."""
