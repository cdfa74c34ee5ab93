"""Keeps a memory healthy."""
