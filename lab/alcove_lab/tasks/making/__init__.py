"""Makes a task's files. The same content always gives the same bytes."""
