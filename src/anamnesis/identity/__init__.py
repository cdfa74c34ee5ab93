"""The assistant's own soul, self-state and anchors. Nothing here loads a model."""
