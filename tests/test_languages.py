"""Six more languages, and one memory across them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from anamnesis.models.language import is_plainly_foreign
from anamnesis.reading.foreign_dates import with_date
from tests.helpers import day, line, run, texts, write_lines

ALLERGY = "I'm severely allergic to peanuts"
SAID = {
    "Ich arbeite als Hebamme": "Ich arbeite als Hebamme, welche Schuhe empfiehlst du?",
    "Soy alérgica al marisco": "Soy alérgica al marisco. ¿Qué puedo cenar?",
    "Eu tenho dois gatos": "Eu tenho dois gatos. Que planta posso comprar?",
    "Ma sœur habite à Nantes": "Ma sœur habite à Nantes. Quel train prendre ?",
    "我在成都当小学老师": "我在成都当小学老师，推荐几本书吧",
    "私は毎朝ピアノを弾いています": "私は毎朝ピアノを弾いています。おすすめの曲は？",
}


def test_each_language_is_read_in_its_own_words_and_others_are_counted(tmp_path, local):
    others = ["Traduis en anglais : J'habite à Lille et j'ai deux enfants.", "Я живу в Москве"]
    lines = [line(text, conversation=text) for text in (*SAID.values(), *others)]
    report = local.import_history(write_lines(tmp_path / "h.jsonl", lines))
    assert (set(texts(local.beliefs())), report.not_english) == (set(SAID), 1)
    assert "Hebamme" in local.search("midwife job shoes")[0].message.text


def test_beliefs_end_and_are_recalled_across_languages(local):
    linz = local.remember("I live in Linz", "2024")
    local.remember(ALLERGY, "2024")
    done = local.add([{"role": "user", "content": "Ich bin nach Graz gezogen."}])
    assert [each.id for each in done.ended] == [linz.id]
    for asked in ("Buche ein Thai-Restaurant für Freitag", "帮我订一家泰国餐厅"):
        assert ALLERGY in texts(local.recall(asked).beliefs)
    for asked in ("Забронируй тайский ресторан", "Prenota un ristorante thailandese per venerdì"):
        unread = local.recall(asked)
        assert "could not judge" in unread.text and texts(unread.beliefs) == [ALLERGY]


@pytest.mark.parametrize(
    ("text", "shown", "kind"),
    [
        ("Ich bin vor zwei Jahren umgezogen", "Ich bin vor zwei Jahren (2023) umgezogen", "in"),
        ("我下个月搬家", "我下个月 (2025-07)搬家", "due"),
        ("Vivo aquí desde 2019", "Vivo aquí desde 2019", "since"),
    ],
)
def test_dates_are_resolved(text, shown, kind):
    worded, stated = with_date(text, day("2025-06-15"))
    assert (worded, stated.kind) == (shown, kind)


@pytest.mark.parametrize(
    "text", ["Soy allergy", "Café manager", "Flights to Los Angeles", "MIT licence"]
)
def test_english_with_a_borrowed_word_is_english(text):
    assert not is_plainly_foreign(text)


def test_a_hook_never_waits_for_a_download(tmp_path, file_db, local):
    local.remember(ALLERGY)
    (cache := tmp_path / "cache").mkdir()
    english = "models--Xenova--all-MiniLM-L6-v2"
    (cache / english).symlink_to(Path(os.environ["HF_HUB_CACHE"], english))
    event = '{"prompt": "Buche ein Thai-Restaurant für Freitag"}'
    done = run(
        "hook",
        "prompt",
        "--db",
        file_db,
        input=event,
        env=os.environ | {"HF_HUB_CACHE": str(cache)},
    )
    assert ALLERGY in done.stdout and [each.name for each in cache.iterdir()] == [english]


def test_arguments_are_whole_under_an_ascii_locale(tmp_path):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = [sys.executable, "-m", "anamnesis", "brief", "größe-项目", "--db", tmp_path / "ü.db"]
    assert "größe-项目" in subprocess.check_output(words, env=os.environ | ascii_only).decode()
