"""An invented Claude.ai export."""

from pathlib import Path

EXAMPLE = Path(__file__).with_name("conversations.json")
