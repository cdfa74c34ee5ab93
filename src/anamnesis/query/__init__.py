"""Answers questions from the beliefs and the messages."""
