"""memory-mcp's data folder, which is read whole and can be written again."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from anamnesis.errors import UnreadableHistory
from anamnesis.files import replacing
from anamnesis.identity.concepts import combined, key_of
from anamnesis.identity.markdown import FILE_NAMES, is_template
from anamnesis.records import Concept
from anamnesis.text import one_line, storable
from anamnesis.vocabulary import Target

OBSERVATIONS = "observations.json"


@dataclass
class Folder:
    files: dict[Target, str] = field(default_factory=dict)
    concepts: dict[str, Concept] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def usual_folder() -> Path | None:
    if named := os.environ.get("IDENTITY_DATA_DIR"):
        return Path(named) if _holds_data(Path(named)) else None
    roots = (
        os.environ.get("XDG_DATA_HOME"),
        os.environ.get("APPDATA"),
        Path.home() / ".local/share",
    )
    return next(filter(_holds_data, (Path(each, "claude-memory") for each in roots if each)), None)


def _holds_data(path: Path) -> bool:
    return any(path.glob(f"{OBSERVATIONS}*")) or any(path.glob("identity/*.md"))


def read_folder(path: Path) -> Folder:
    if not _holds_data(path):
        raise UnreadableHistory(f"{path} has no {OBSERVATIONS} and no identity folder in it.")
    folder = Folder()
    for target, name in FILE_NAMES.items():
        if (text := _text(path / "identity" / name)) and not is_template(target, text):
            folder.files[target] = text
    for name, record in _observations(path, folder.problems).items():
        try:
            concept = _concept(name, record)
        except (KeyError, TypeError, ValueError, OverflowError):
            folder.problems.append(
                f"The observation '{one_line(name, 40)}' is malformed, and was left out."
            )
            continue
        held = folder.concepts.get(key := key_of(concept.name))
        folder.concepts[key] = combined(held, concept, is_copy=False) if held else concept
    return folder


def _text(path: Path) -> str | None:
    try:
        return storable(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return None
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8 text")
        raise UnreadableHistory(f"Cannot read {path}: {cause}.") from error


def _observations(path: Path, problems: list[str]) -> dict[str, Any]:
    for file in (path / OBSERVATIONS, path / f"{OBSERVATIONS}.bak"):
        try:
            if (text := _text(file)) is not None:
                return dict(json.loads(text).items())
        except (ValueError, AttributeError, RecursionError):
            problems.append(f"{file} is damaged, so its backup was tried.")
    if problems:
        raise UnreadableHistory(
            f"{path / OBSERVATIONS} is damaged and has no sound backup. Mend it or move it away."
        )
    return {}


def _concept(name: str, record: Any) -> Concept:
    counts = [int(record[each]) for each in ("total_recalls", "distinct_days")]
    if not all(0 <= each < 10**9 for each in counts) or not 0 < len(name.strip()) <= 300:
        raise ValueError
    first, last = (storable(str(record.get(each))) for each in ("first_seen", "last_seen"))
    contexts = tuple(
        storable(each) for each in record.get("contexts") or () if isinstance(each, str)
    )
    return Concept(
        storable(name), first, last, counts[0], counts[1], contexts, bool(record.get("promoted"))
    )


def write_folder(
    path: Path, files: Mapping[Target, str], concepts: Iterable[Concept]
) -> list[Path]:
    observations = {
        each.name: {k: v for k, v in asdict(each).items() if k not in ("name", "score")}
        for each in concepts
    }
    contents = {
        path / "identity" / name: files.get(target, "") for target, name in FILE_NAMES.items()
    }
    contents[path / OBSERVATIONS] = json.dumps(observations, indent=2, ensure_ascii=False)
    for target, text in contents.items():
        with replacing(target) as file:
            file.write(text)
    return list(contents)
