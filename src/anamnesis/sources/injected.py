"""Text that coding assistants put into the person's turn."""

import re

from anamnesis.text import RECALLED


def without_tags(text: str, names: str) -> str:
    """Without the elements whose names match this pattern. One left open runs to the end."""
    element = rf"(?s)<({RECALLED}|{names})(?:\s[^<>]*)?>.*?(?:</\1>|\Z)"

    def unless_mentioned(found: re.Match[str]) -> str:
        is_open = not found[0].endswith(f"</{found[1]}>")
        starts_line = not found.start() or text[found.start() - 1] in "\n>"
        return found[0] if is_open and not starts_line else ""

    return re.sub(element, unless_mentioned, text).strip()
