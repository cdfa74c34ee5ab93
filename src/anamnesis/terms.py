"""Text to search terms, the same for every engine and script. No query is a syntax error."""

import re
import threading
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import Stemmer
from numpy.typing import NDArray

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_PICTURES = "\u2600-\u27bf\U0001f300-\U0001faff"
WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W{_UNSPACED}]|[\u0300-\u036f])+(?:\+\+|#)?|[{_PICTURES}]")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
)
_COMMON = frozenset({
    "a", "about", "an", "and", "any", "are", "as", "at", "be", "been", "but", "by", "can", "could",
    "d", "did", "do", "does", "for", "from", "had", "has", "have", "he", "her", "him", "his", "how",
    "i", "if", "in", "is", "it", "its", "ll", "m", "me", "my", "of", "on", "or", "our", "re", "s",
    "she", "should", "so", "t", "that", "the", "their", "them", "they", "this", "to", "ve", "was",
    "we", "were", "what", "when", "where", "which", "who", "why", "will", "with", "would", "you",
    "your",
})  # fmt: skip
_stemmer, _stemming = Stemmer.Stemmer("english"), threading.Lock()


def terms(text: str) -> list[int]:
    return [term for word in WORD.findall(text) for term in word_terms(word)]


def query_terms(query: str) -> list[int]:
    """Distinct, and without the commonest English words unless there are no others."""
    words = WORD.findall(query)
    telling = [word for word in words if word.casefold() not in _COMMON]
    return list(dict.fromkeys(term for word in telling or words for term in word_terms(word)))


def telling_words(text: str) -> list[str]:
    """Without the commonest English ones. In a script with no spaces, each character is a word."""
    found = []
    for word in WORD.findall(text.casefold()):
        if re.match(f"[{_UNSPACED}]", word):
            found += word
        elif word not in _COMMON:
            found.append(unicodedata.normalize("NFKD", word).translate(_ACCENTS))
    return found


def splits_a_word(text: str, place: int) -> bool:
    """Never in a script with no spaces, where any character may begin a word."""
    return place > 0 and bool(re.fullmatch(rf"[^\W{_UNSPACED}]{{2}}", text[place - 1 : place + 1]))


def gist(text: str, words: int) -> str:
    """Its most telling words, once each and in order: the repeated and the long."""
    counts = Counter(word for word in map(str.casefold, WORD.findall(text)) if word not in _COMMON)
    kept = set(sorted(counts, key=lambda word: -counts[word] * min(len(word), 8))[:words])
    return " ".join(word for word in counts if word in kept)


@lru_cache(100_000)
def word_terms(word: str) -> tuple[int, ...]:
    if re.match(f"[{_UNSPACED}]", word):
        # These scripts mark no word boundaries, so every character and every pair is a term.
        forms = [*word, *(word[i : i + 2] for i in range(len(word) - 1))]
    else:
        parts = _PART.findall(word) if word.isascii() else []
        whole = unicodedata.normalize("NFKD", word).casefold().translate(_ACCENTS)
        forms = [whole, *(part.lower() for part in parts)] if len(parts) > 1 else [whole]
        with _stemming:
            forms = _stemmer.stemWords(forms)
    return tuple(zlib.crc32(form.encode()) for form in forms)


def pack_terms(found: Iterable[int]) -> bytes:
    return np.fromiter(found, "<u4").tobytes()


def unpack_terms(packed: bytes) -> NDArray[np.uint32]:
    return np.frombuffer(packed, "<u4")
