"""Tells English from the other languages that the local models read, and those from the rest."""

import re
import threading
from functools import lru_cache
from typing import Any

from cachetools import cached

READ = ("zh", "ja", "es", "pt", "fr", "de")
SAMPLE = 1_000

_ENGLISH = re.compile(
    r"\b(?:I|(?i:the|and|my|you|with|what|how|this|that|have|it|of|for|are|not|i'm|our|from|is|to"
    r"|fix|add|make|write|run|why|please|should|can|does))\b"
)
# Common words of the four languages in Latin letters, which English and code seldom use.
_COMMON = """
    ich mich mir mein meine meinen meinem meiner wir uns unser unsere und ist sind nicht kein keine
    ein eine einen einem einer für auf mit von zum zur nach seit bei aus auch habe hab haben wie der
    das dem ich's jetzt mehr noch sehr oder aber bitte kannst welche wohne arbeite mag gern immer
    yo soy estoy tengo mis nuestro nuestra el los las una unos del que qué cómo pero muy más porque
    para por desde hace ahora ya gusta gustan trabajo vivo quiero puedes es está somos tenemos en
    con la de un se mi su al lo y
    eu sou estou tô tenho meu minha meus minhas nós nosso nossa não nao uma um com muito mais você
    vc pra agora já moro trabalho gosto é são faz tem na da ao dos das em
    je j'ai j'habite suis mon mes nous notre le les une des du et est pas pour avec dans chez depuis
    très c'est vous quel quelle peux moi ça sur ne mais ma au aux qui
"""
_COMMON_WORDS = frozenset(_COMMON.split())
_SPEAKER_WORDS = frozenset(
    {"ich", "mein", "meine", "wir", "tengo", "estoy", "tenho", "meu", "minha", "sou", "je", "j'ai"}
)
"""These count twice."""
_ACCENTED = re.compile(r"[ñãõçßäöüéèêáíóúàâôû]|^(?:j|qu|[lcdmn])['’]\w\w")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")


def _sample(text: str) -> str:
    return " ".join(text[: 4 * SAMPLE].split())[:SAMPLE]


def is_plainly_foreign(text: str) -> bool:
    """By its script or its common words. It is quick, and English all but never passes."""
    return _is_plainly_foreign(_sample(text))


@lru_cache(4096)
def _is_plainly_foreign(prose: str) -> bool:
    english = len(_ENGLISH.findall(prose))
    if not prose.isascii():
        letters = [character for character in prose if character.isalpha()]
        # One Chinese or Japanese character says as much as several letters.
        weights = (3 if each >= "\u3040" else each > "\u024f" for each in letters)
        if sum(weights) > max(len(letters) / 2, 12 * english):
            return True
    words = _WORD.findall(prose)
    if english > len(words) / 12:
        return False
    # A capital inside a sentence marks a name, such as Los Angeles.
    plain = {each.lower() for each in words[:1]} | {each for each in words[1:] if each.islower()}
    votes = len(plain & _COMMON_WORDS) + len(plain & _SPEAKER_WORDS)
    if votes >= max(2, english + 1, min(len(words) / 5, 6)):
        return True
    is_suspect = not english and (votes or any(map(_ACCENTED.search, plain)))
    # The identifier takes a moment to load, so it is asked only when there is cause.
    return bool(is_suspect) and _likeliest(prose) in READ and _is_unlike_english(prose)


def _likeliest(prose: str) -> str:
    chances = _chances(prose)
    return max(chances, key=chances.__getitem__)


def _is_unlike_english(prose: str) -> bool:
    chances = _chances(prose)
    return max(chances.values()) > 2.5 * chances["en"]


def is_foreign(prose: str) -> bool:
    """Errs towards English, since an identifier is often wrong on short or technical text."""
    return is_plainly_foreign(prose) or _is_identified_as_foreign(_sample(prose))


def _is_identified_as_foreign(prose: str) -> bool:
    words = len(prose.split())
    if words < 4 or len(_ENGLISH.findall(prose)) > words / 12:
        return False
    chances = _chances(prose)
    return max(chances.values()) > 0.5 and chances["en"] < 0.01


def is_unreadable(prose: str) -> bool:
    """Whether it is neither English nor in one of the languages of `READ`."""
    if not is_foreign(prose):
        return False
    if re.search("[\u3040-\u30ff\u4e00-\u9fff]", sample := _sample(prose)):
        return False
    if not re.search("[a-z]{2}", sample):
        return True
    # It takes short Spanish or Portuguese for their small neighbours.
    is_ours = _likeliest(sample) in (*READ, "gl", "an", "ext", "oc", "lb")
    is_sure = max(_chances(sample).values()) > 0.5
    return not is_ours and (is_sure or not is_plainly_foreign(sample))


@lru_cache(4096)
def _chances(prose: str) -> dict[str, float]:
    return {language: float(chance) for language, chance in _identifier().rank(prose)}


@cached({}, condition=threading.Condition())
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
