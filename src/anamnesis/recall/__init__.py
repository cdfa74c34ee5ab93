"""Reads a memory: message search, beliefs by subject or by omission cost, and their evidence."""
