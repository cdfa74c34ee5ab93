"""The embedder, the local model and the small heads that ship with the package."""
