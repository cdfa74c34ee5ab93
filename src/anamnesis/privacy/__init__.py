"""Keeps secrets out of the memory, and erases what the person wants gone."""
