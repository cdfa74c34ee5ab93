"""Rebuilds everything in `anamnesis/models/weights` from the examples beside this file."""
