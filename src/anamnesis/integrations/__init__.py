"""Clients' configuration, Claude Code's hooks, and LangChain."""
