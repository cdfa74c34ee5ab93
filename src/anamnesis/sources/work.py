"""What a coding agent did in a session, as its tool calls show."""

import re
from dataclasses import dataclass, field
from typing import Any

COMMAND_CHARACTERS = 20_000
_COMMIT = re.compile(
    r"""\bgit\ (?:-[cC]\ \S+\ )*commit\b[^\n|&;]{0,200}?
    (?: <<-?\ *['"]?\w+['"]?[^\n]*\n\s*(?P<document>[^\n]+)
      | \s(?:-[a-z]*m|--message)[\ =]*
        (?: "(?!\$\()(?P<double>(?:[^"\\\n]|\\.)+) | '(?P<single>[^'\n]+) ) )""",
    re.VERBOSE,
)
_PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)")


@dataclass
class Work:
    """`files` and `commits` are by the call's id, so that one which failed can be taken out."""

    folder: str = ""
    remote: str = ""
    branch: str = ""
    files: dict[str, list[str]] = field(default_factory=dict)
    commits: dict[str, list[str]] = field(default_factory=dict)
    todos: dict[str, str] = field(default_factory=dict)
    """Those that are still open."""

    def ran(self, call: str, command: str) -> None:
        found = _COMMIT.finditer(command[:COMMAND_CHARACTERS])
        subjects = (each["document"] or each["double"] or each["single"] for each in found)
        self.commits[call] = [each.replace('\\"', '"').strip() for each in subjects]
        self.files[call] = [each.strip() for each in _PATCHED.findall(command)]

    def failed(self, call: str) -> None:
        self.files.pop(call, None)
        self.commits.pop(call, None)

    def planned(self, items: list[dict[str, Any]], key: str) -> None:
        """A whole to-do list, which takes the place of the one before."""
        left = (each.get(key) for each in items if each.get("status") != "completed")
        self.todos = {each: each for each in left if isinstance(each, str)}
