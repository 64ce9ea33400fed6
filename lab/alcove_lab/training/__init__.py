"""Post-trains a model inside the harness: rejection fine-tuning, then reinforcement learning."""
