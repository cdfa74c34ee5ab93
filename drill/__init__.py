"""Fails a real cluster while writing to it."""
