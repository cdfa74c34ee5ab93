"""One assistant's identity in the store. Each change is one audited transaction."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from anamnesis import arguments, times
from anamnesis.arguments import StrPath
from anamnesis.errors import Conflict, InvalidInput, NotFound
from anamnesis.identity import concepts as rules
from anamnesis.identity import markdown
from anamnesis.identity.folder import Folder, read_folder, usual_folder, write_folder
from anamnesis.identity.merging import merged
from anamnesis.privacy.secrets import without_secrets
from anamnesis.records import IdentityVersion, Portrait
from anamnesis.store import identity
from anamnesis.store.database import Store
from anamnesis.store.scope import Scope, Write
from anamnesis.vocabulary import TARGETS, Target

CONCEPTS_A_CALL = 200
ANCHORS_CHARACTERS = 50_000
_LIMITS: dict[Target, int] = {
    "soul": arguments.CONTENT_LIMIT,
    "self-state": arguments.CONTENT_LIMIT,
    "anchors": ANCHORS_CHARACTERS,
}


class Identity:
    """Reached as `Memory.identity`."""

    def __init__(self, store: Store, assistant: str, *, keeps_secrets: bool) -> None:
        self._store = store
        self._keeps_secrets = keeps_secrets
        self.assistant = assistant

    def reflect(
        self, concepts: Sequence[Mapping[str, str]], session_summary: str | None, auto_promote: bool
    ) -> str:
        named = _checked(concepts)
        is_blank = session_summary is None or arguments.is_blank(session_summary)
        summary = (
            None
            if is_blank
            else arguments.optional_text(session_summary, "summary", arguments.SUMMARY_LIMIT)
        )
        if not isinstance(auto_promote, bool):
            raise InvalidInput("auto_promote must be true or false.")
        self._adopt_usual_folder()
        return self._store.write(lambda write: self._reflect(write, named, summary, auto_promote))

    def _reflect(
        self, write: Write, named: list[tuple[str, str]], summary: str | None, auto_promote: bool
    ) -> str:
        named = [(self._screened(write, name), self._screened(write, text)) for name, text in named]
        now, before = times.now(), identity.concepts(write, self.assistant)
        held = dict(before)
        for name, context in named:
            key = rules.key_of(name)
            held[key] = rules.observed(held.get(key), name, context, now)
        touched = {
            key: replace(held[key], score=rules.score(held[key], now))
            for key in (rules.key_of(name) for name, _ in named)
        }
        kept = {key: each for key, each in held.items() if not rules.is_stale(each, now)}
        due = list(filter(rules.is_promotable, rules.ranked(kept.values(), now)))
        for each in due if auto_promote else ():
            kept[rules.key_of(each.name)] = replace(each, promoted=True, score=0)
            self._add_anchor(write, each.name)
        identity.set_concepts(write, self.assistant, before, kept)
        if summary:
            last = identity.latest(write, self.assistant).get("self-state")
            state = (last.text, last.at.date()) if last else ("", now.date())
            self._put(write, "self-state", markdown.with_summary(*state, summary, now.date()))
        write.audit("reflect")
        lines = markdown.recorded(
            [each for key, each in touched.items() if key not in before],
            [each for key, each in touched.items() if key in before],
        )
        lines.append(markdown.promotion(due, auto_promote))
        if len(kept) < len(held):
            lines.append(f"Pruned {len(held) - len(kept)} stale concept(s).")
        if summary:
            lines.append("Session summary saved to self-state.")
        return "\n".join(filter(None, lines))

    def anchor(self, target: str, content: str) -> str:
        chosen = arguments.choice(target, "target", TARGETS)
        if arguments.is_blank(content):
            raise InvalidInput(f"Refused to write empty content to {chosen}.")
        if chosen != "anchors":
            return self.rewrite(chosen, content)
        text, name = (
            " ".join(arguments.text(content, "anchor", arguments.STATEMENT_LIMIT).split()),
            markdown.FILE_NAMES[chosen],
        )
        self._adopt_usual_folder()

        def work(write: Write) -> str:
            if len(self._files(write).get("anchors", "")) + len(text) > ANCHORS_CHARACTERS:
                raise InvalidInput(
                    f"The anchors have reached {ANCHORS_CHARACTERS:,} characters. Remove some."
                )
            if self._add_anchor(write, text):
                return f"Appended to {name} (anchors)"
            return f"Anchor already exists in {name} — not duplicated"

        return self._store.write(work)

    def portrait(self) -> Portrait:
        self._adopt_usual_folder()
        files, held = self._store.read(
            lambda scope: (self._files(scope), identity.concepts(scope, self.assistant))
        )
        soul, state, anchors = (files.get(each, "") for each in TARGETS)
        ranked = rules.ranked(held.values(), times.now())
        return Portrait(
            markdown.portrait([soul, state, anchors], ranked), soul, state, anchors, ranked
        )

    def rewrite(self, target: str, text: str, *, base: str | None = None) -> str:
        """Replaces one whole file, as editing it does. A blank text empties it.

        `base` is the text that was edited. What others have changed since is then kept.
        """
        chosen = arguments.choice(target, "target", TARGETS)
        ours = (
            ""
            if arguments.is_blank(text)
            else arguments.text(text, "content", arguments.CONTENT_LIMIT)
        )
        if not isinstance(base, str | None):
            raise InvalidInput("The base must be text.")
        self._adopt_usual_folder()

        def work(write: Write) -> None:
            theirs = self._files(write).get(chosen, "")
            joined = ours if base is None else merged(base, theirs, ours)
            if joined is None:
                raise Conflict(f"The same lines of the {chosen} were changed elsewhere meanwhile.")
            # An imported file may be over the limit already, and can still be shortened.
            if len(joined) > max(_LIMITS[chosen], len(theirs)):
                raise InvalidInput(
                    f"The {chosen} would have {len(joined):,} characters, "
                    f"of {_LIMITS[chosen]:,} allowed."
                )
            self._put(write, chosen, joined)

        self._store.write(work)
        return f"Updated {markdown.FILE_NAMES[chosen]}"

    def remove_anchor(self, text: str) -> str:
        """Its concept is not promoted again."""
        text = arguments.text(text, "anchor", arguments.STATEMENT_LIMIT)
        self._adopt_usual_folder()

        def work(write: Write) -> str:
            rest = markdown.without_anchor(self._files(write).get("anchors", ""), text)
            if not self._put(write, "anchors", rest):
                raise NotFound("No anchor has that text. `anamnesis self` lists them.")
            return "Removed from identity-anchors.md"

        return self._store.write(work)

    def history(self, target: str | None = None, limit: int = 50) -> list[IdentityVersion]:
        """Newest first."""
        chosen = None if target is None else arguments.choice(target, "target", TARGETS)
        arguments.count(limit, "limit")
        self._adopt_usual_folder()
        return self._store.read(
            lambda scope: identity.versions(scope, self.assistant, chosen, limit)
        )

    def restore(self, version: int) -> str:
        """Makes an earlier version the newest. The one that it displaces stays in the history."""
        arguments.count(version, "version")
        if not (found := self._store.read(lambda s: identity.version(s, self.assistant, version))):
            raise NotFound(
                f"There is no version {version}. `anamnesis identity history` lists them."
            )
        self._store.write(lambda write: self._put(write, found.target, found.text))
        return f"Restored {markdown.FILE_NAMES[found.target]}"

    def import_folder(self, folder: StrPath | None = None) -> list[str]:
        """Files that differ become new versions, and no count falls. Returns any problems."""
        if not (path := usual_folder() if folder is None else arguments.path(folder)):
            raise NotFound("No identity folder is in the usual places. Give its path.")
        found = read_folder(path)
        self._store.write(lambda write: self._take(write, found))
        return found.problems

    def export_folder(self, folder: StrPath) -> list[Path]:
        self._adopt_usual_folder()
        files, held = self._store.read(
            lambda scope: (self._files(scope), identity.concepts(scope, self.assistant))
        )
        return write_folder(arguments.path(folder), files, held.values())

    def _adopt_usual_folder(self) -> None:
        """The folder is this machine's owner's, so no other user or assistant is given it."""
        if (self._store.user, self.assistant) != ("default", "default"):
            return
        if self._store.read(identity.is_untouched) and (path := usual_folder()):
            found = read_folder(path)
            self._store.write(
                lambda write: identity.is_untouched(write) and self._take(write, found)
            )
            for problem in found.problems:
                logging.getLogger("anamnesis").warning(problem)

    def _take(self, write: Write, found: Folder) -> bool:
        for target, text in found.files.items():
            self._put(write, target, text)
        before = identity.concepts(write, self.assistant)
        after = dict(before)
        for key, concept in found.concepts.items():
            contexts = tuple(self._screened(write, each) for each in concept.contexts)
            taken = replace(concept, contexts=contexts)
            after[key] = (
                rules.combined(before[key], taken, is_copy=True) if key in before else taken
            )
        identity.set_concepts(write, self.assistant, before, after)
        write.audit("identity_import")
        return True

    def _files(self, scope: Scope) -> dict[Target, str]:
        return {key: each.text for key, each in identity.latest(scope, self.assistant).items()}

    def _add_anchor(self, write: Write, text: str) -> bool:
        held, anchor = self._files(write).get("anchors", ""), self._screened(write, text)
        return self._put(write, "anchors", markdown.with_anchor(held, anchor))

    def _screened(self, write: Write, text: str) -> str:
        blanked, count = without_secrets(text)
        if count and self._keeps_secrets:
            write.set_counters(holds_secrets=True)
        return text if self._keeps_secrets else blanked

    def _put(self, write: Write, target: Target, text: str) -> bool:
        text = self._screened(write, text)
        if is_changed := self._files(write).get(target, "") != text:
            identity.add_version(write, self.assistant, target, text)
        return is_changed


def _checked(concepts: Sequence[Mapping[str, str]]) -> list[tuple[str, str]]:
    """Each name with its context. A concept with a blank name is left out."""
    if not isinstance(concepts, list | tuple) or len(concepts) > CONCEPTS_A_CALL:
        raise InvalidInput(f'"concepts" must be a list, of at most {CONCEPTS_A_CALL}.')
    named = []
    for number, each in enumerate(concepts, 1):
        if not (
            isinstance(each, Mapping)
            and all(isinstance(each.get(k), str) for k in ("name", "context"))
        ):
            raise InvalidInput(f'Concept {number} needs a "name" and a "context", both text.')
        name = _tidied(each["name"], "name", arguments.NAME_LIMIT)
        context = _tidied(each["context"], "context", arguments.STATEMENT_LIMIT)
        if name:
            named.append((name, context))
    return named


def _tidied(text: str, what: str, limit: int) -> str:
    return "" if arguments.is_blank(text) else " ".join(arguments.text(text, what, limit).split())
