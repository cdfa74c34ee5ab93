"""Search beside Mem0 and MemPalace, each in an environment of its own, on the same model file."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean, median

from anamnesis.models.embedder import EMBEDDERS
from benchmarks import datasets
from benchmarks.common import Line, measured, scratch, show, write_lines

PEERS = {
    "mem0ai": ["mem0ai[nlp]==2.2.1", "fastembed==0.10.0"],
    "mempalace": ["mempalace==3.11.0", "tokenizers<1"],
}
Options = tuple[str, ...]
MODES: dict[str, list[Options]] = {
    "anamnesis": [()],
    "mem0ai": [(), ("dated",)],
    "mempalace": [("dated",), ("union",), ("union", "dated")],
}
"""`peer_driver.py` explains them. Each system is timed in the mode in which it finds most."""
SPACY_MODEL = "spacy-model-en_core_web_sm=3.8.0"
DRIVER = Path(__file__).with_name("peer_driver.py")


def _python(system: str) -> str:
    if system not in PEERS:
        return sys.executable
    home = Path(f".venv-{system}").absolute()
    if not home.exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
    subprocess.run([home / "bin/pip", "install", "-qq", *PEERS[system]], check=True)
    if system == "mem0ai":
        _add_spacy_model(next(home.glob("lib/*/site-packages")))
    return str(home / "bin/python")


def _add_spacy_model(packages: Path) -> None:
    """pip has no package of it."""
    with scratch() as folder:
        options = ["-y", "-q", "--no-deps", "-c", "conda-forge", "-p", folder / "model"]
        subprocess.run(["micromamba", "create", *options, SPACY_MODEL], check=True)
        for each in (folder / "model").glob("en_core_web_sm*"):
            shutil.copytree(each, packages / each.name, dirs_exist_ok=True)


def _model(folder: Path) -> Path:
    folder.mkdir()
    model = EMBEDDERS["english"]
    shutil.copy(model.file(model.weights), folder / "model.onnx")
    for name in (
        "config.json",
        "special_tokens_map.json",
        "tokenizer_config.json",
        "tokenizer.json",
        "vocab.txt",
    ):
        shutil.copy(model.file(name), folder)
    return folder


class Driver:
    def __init__(self, system: str, root: Path, model: Path) -> None:
        self._system, self._root, self._model = system, root, model
        self._python = _python(system)

    def run(self, action: str, folder: Path, options: Options) -> tuple[list[list], float]:
        given = [self._system, action, str(folder), str(self._model), *options]
        printed, seconds, _ = measured([self._python, "-P", str(DRIVER), *given])
        return json.loads(printed.rpartition("\n")[2]), seconds

    def filled(
        self, lines: list[Line], questions: list[str], options: Options
    ) -> tuple[Path, list[list]]:
        """The store's folder, and its answers."""
        folder = Path(tempfile.mkdtemp(dir=self._root))
        write_lines(folder / "chat.jsonl", lines)
        (folder / "questions.json").write_text(json.dumps(questions), "utf-8")
        return folder, self.run("fill", folder, options)[0]


def _evidence_found(driver: Driver, chats: list[datasets.Chat], options: Options) -> float:
    shares = []
    for chat in chats:
        _, answers = driver.filled(
            chat.lines, [question for question, _ in chat.questions], options
        )
        shares += [
            len(ids & set(found)) / len(ids)
            for (_, ids), (found, _) in zip(chat.questions, answers, strict=True)
        ]
    return mean(shares)


def _show_times(driver: Driver, chats: list[datasets.Chat], options: Options) -> None:
    twice = [
        line | {"conversation": f"{copy}/{line['conversation']}"}
        for copy in "ab"
        for chat in chats
        for line in chat.lines
    ]
    questions = [question for chat in chats for question, _ in chat.questions[:10]]
    folder, _ = driver.filled(twice, questions, options)
    answers, _ = driver.run("ask", folder, options)
    show(f"  median search at {len(twice):,} turns: ms", median(ms for _, ms in answers))
    starts = (driver.run("first", folder, options)[1] for _ in range(5))
    show("  new process to first result: seconds", median(starts))


def main(data: Path) -> None:
    chats = list(datasets.locomo(data))
    with scratch() as root:
        model = _model(root / "model")
        for system, modes in MODES.items():
            driver = Driver(system, root, model)
            shares = {options: _evidence_found(driver, chats, options) for options in modes}
            for options, share in shares.items():
                show(f"{' '.join([system, *options])}: LoCoMo evidence in the top 10", share)
            _show_times(driver, chats, max(shares, key=shares.__getitem__))
