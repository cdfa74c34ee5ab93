"""Search beside Mem0 and MemPalace, each in an environment of its own, on the same model file."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import mean, median

from anamnesis.models.embedder import EMBEDDERS
from benchmarks import datasets
from benchmarks.common import Line, measured, scratch, show, write_lines

PEERS = {
    "mem0ai": ["mem0ai==2.2.1", "onnxruntime", "tokenizers>=1"],
    "mempalace": ["mempalace==3.11.0", "tokenizers<1"],
}
DRIVER = Path(__file__).with_name("peer_driver.py")


def _python(system: str) -> str:
    if system not in PEERS:
        return sys.executable
    home = Path(f".venv-{system}").absolute()
    if not home.exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
    subprocess.run([home / "bin/pip", "install", "-qq", *PEERS[system]], check=True)
    return str(home / "bin/python")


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


def _prepared(folder: Path, lines: list[Line], questions: list[str]) -> Path:
    folder.mkdir()
    write_lines(folder / "chat.jsonl", lines)
    (folder / "questions.json").write_text(json.dumps(questions), "utf-8")
    return folder


def _compare(system: str, chats: list[datasets.Chat], root: Path, model: Path) -> None:
    python = _python(system)

    def drive(action: str, folder: Path) -> tuple[list[list], float]:
        printed, seconds, _ = measured(
            [python, "-P", str(DRIVER), system, action, str(folder), str(model)]
        )
        return json.loads(printed.rpartition("\n")[2]), seconds

    shares = []
    for number, chat in enumerate(chats):
        answers, _ = drive(
            "fill",
            _prepared(root / f"{system}-{number}", chat.lines, [q for q, _ in chat.questions]),
        )
        shares += [
            len(ids & set(found)) / len(ids)
            for (_, ids), (found, _) in zip(chat.questions, answers, strict=True)
        ]
    show(f"{system}: LoCoMo evidence in the top 10", mean(shares))

    twice = [
        line | {"conversation": f"{copy}/{line['conversation']}"}
        for copy in "ab"
        for chat in chats
        for line in chat.lines
    ]
    folder = _prepared(root / system, twice, [q for chat in chats for q, _ in chat.questions[:30]])
    drive("fill", folder)
    show(
        f"  median search at {len(twice):,} turns: ms",
        median(ms for _, ms in drive("ask", folder)[0]),
    )
    show(
        "  new process to first result: seconds",
        median(drive("first", folder)[1] for _ in range(5)),
    )


def main(data: Path) -> None:
    chats = list(datasets.locomo(data))
    with scratch() as root:
        model = _model(root / "model")
        for system in ("anamnesis", *PEERS):
            _compare(system, chats, root, model)
