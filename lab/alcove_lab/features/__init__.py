"""Times each feature through each interface, at a usual size and at ten times that."""
