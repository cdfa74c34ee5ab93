"""An assistant that has the memory, for the page and the terminal."""

from anamnesis.chat.agent import Agent, ChatTurn

__all__ = ["Agent", "ChatTurn"]
