"""However a history is damaged, reading it gives messages or a clear error, and nothing else."""

import io
import json
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from anamnesis import UnreadableHistory
from anamnesis.jobs.tally import FileTally
from anamnesis.sources import read_history
from tests.helpers import exploring
from tests.samples import SAMPLES

ODD_VALUES = st.sampled_from(
    [None, True, 0, -1, 1e308, 2**70, "", " ", "\ud800", "\0", "x" * 400, "0001-01-01T00:00+14:00", "9999-12-31T23:59:59-14:00", [], {}, [[]], [None], {"": {}}]
)  # fmt: skip
PLACES = st.integers(0, 10_000)
NAMES = st.sampled_from(sorted(SAMPLES))


def slots(value):
    """Each (container, key) in a JSON value."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from slots(value[key])


def text_of(name, value):
    if isinstance(value, str):
        return value
    return "\n".join(map(json.dumps, value)) if name.endswith(".jsonl") else json.dumps(value)


def messages_in(name, content):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, Path(name).name)).write_bytes(content)
        tally = FileTally()
        return [*tally.stored_messages(read_history(path)), *tally.note_messages()]


def check(name, content):
    with suppress(UnreadableHistory):
        for each in messages_in(name, content):
            message = each.message
            stored = "".join([message.text, message.attachments, message.conversation, each.title])
            assert "\0" not in stored and stored.encode()
            assert message.at.utcoffset().total_seconds() == 0 and abs(each.position) < 2**63


def test_each_sample_holds_messages():
    assert [n for n, v in SAMPLES.items() if not messages_in(n, text_of(n, v).encode())] == []


@exploring(300)
@given(NAMES, st.lists(st.tuples(PLACES, st.booleans(), ODD_VALUES), min_size=1, max_size=3))
def test_values_of_the_wrong_kind(name, edits):
    value = json.loads(json.dumps(SAMPLES[name]))
    for place, is_removed, odd in edits:
        if found := list(slots(value)):
            container, key = found[place % len(found)]
            if is_removed:
                del container[key]
            else:
                container[key] = json.loads(json.dumps(odd))
    check(name, text_of(name, value).encode())


@exploring(200)
@given(NAMES, st.booleans(), PLACES, st.integers(0, 60), st.binary(max_size=4))
def test_damaged_bytes(name, is_zipped, place, length, inserted):
    content = text_of(name, SAMPLES[name]).encode()
    if is_zipped:
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, content)
        name, content = "export.zip", packed.getvalue()
    start = place % len(content)
    check(name, content[:start] + inserted + content[start + length :])
