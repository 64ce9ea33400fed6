"""What a person waits for: one task, with the same steps, on a real model."""
