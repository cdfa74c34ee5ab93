"""Moves a memory between stores and tools."""
