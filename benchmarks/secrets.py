"""How many secrets are blanked, and how much that is harmless goes with them."""

from pathlib import Path
from statistics import mean

from anamnesis.privacy.secrets import redacted, secret_spans, without_secrets
from benchmarks import datasets
from benchmarks.common import load, show


def main(data: Path) -> None:
    written = load(Path(__file__).with_name("secrets.json"))
    # The mark inside each vendor's prefix keeps scanners from flagging the file.
    cases = [[part.replace("¦", "") for part in case] for case in written["secrets"]]
    del cases[::2]  # The misses among these were read while the rules were written.
    blanked = [secret not in without_secrets(text)[0] for text, secret in cases]
    show("Secrets blanked before they are stored", mean(blanked), f"of {len(cases)}")
    show("  kept from providers", mean(secret not in redacted(text) for text, secret in cases))
    harmless = {"look-alikes": written["harmless"]}
    for name in ("chats", "coding"):
        lines = datasets.lines_of(load(data / "real" / f"{name}.json")["conversations"])
        harmless[f"real {name}"] = [line["text"] for line in lines]
    for name, texts in harmless.items():
        show(f"Alarms on {name}", sum(bool(secret_spans(e)) for e in texts), f"of {len(texts)}")
