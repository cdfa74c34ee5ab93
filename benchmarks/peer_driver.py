"""Fills and searches one system. It runs in that system's own environment, so it imports late.

    python peer_driver.py SYSTEM fill|ask|first FOLDER MODEL_FOLDER [OPTION ...]

FOLDER holds `chat.jsonl`, `questions.json` and the store. The last line printed is the result.
The option `dated` also writes each turn's date into its text, and `union` is MemPalace's search
that takes candidates by their words as well.
"""

import json
import os
import sys
import time
from datetime import datetime
from pathlib import Path

system, action, folder, model = sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])
options = sys.argv[5:]


def lines():
    return [json.loads(line) for line in (folder / "chat.jsonl").read_text("utf-8").splitlines()]


def spoken(line):
    day = f"{datetime.fromisoformat(line['at']):%-d %B %Y}, " if "dated" in options else ""
    return f"{day}{line['speaker']}: {line['text']}"


def anamnesis():
    from anamnesis import Memory

    memory = Memory(folder / "memory.db")
    if action == "fill":
        memory.import_history(folder / "chat.jsonl", read=False)
    return lambda query: [hit.message.source_id for hit in memory.search(query)]


class Mem0Embedder:
    """The same model file, which none of Mem0's own providers can load."""

    def __init__(self, config):
        import onnxruntime
        from tokenizers import Tokenizer

        self.config = config
        self.session = onnxruntime.InferenceSession(model / "model.onnx")
        self.tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
        self.tokenizer.no_padding()

    def embed(self, text, memory_action=None):
        import numpy as np

        ids = np.array([self.tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = self.session.run(None, inputs)[0][0].mean(axis=0)
        return (vector / np.linalg.norm(vector)).tolist()

    def embed_batch(self, texts, memory_action=None):
        return [self.embed(text) for text in texts]


def mem0_bm25():
    """Its published files are only lists of stop words, and spaCy's list spares that download."""
    from fastembed import SparseTextEmbedding
    from spacy.lang.en import STOP_WORDS

    return SparseTextEmbedding("Qdrant/bm25", specific_model_path=str(model), stopwords=STOP_WORDS)


def mem0():
    os.environ["MEM0_DIR"] = str(folder)
    from mem0 import Memory
    from mem0.utils.factory import EmbedderFactory
    from mem0.utils.spacy_models import get_nlp_full

    EmbedderFactory.provider_to_class["fastembed"] = "__main__.Mem0Embedder"
    store = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": 384}
    never_called = {"api_key": "none", "openai_base_url": "http://127.0.0.1:9"}
    memory = Memory.from_config(
        {
            "embedder": {"provider": "fastembed"},
            "vector_store": {"provider": "qdrant", "config": store},
            "llm": {"provider": "openai", "config": never_called},
        }
    )
    memory.vector_store._bm25_encoder = mem0_bm25()
    assert get_nlp_full(), "Mem0 would go on without spaCy's model."
    for line in lines() if action == "fill" else ():
        turn = {"role": line["role"], "name": line["speaker"], "content": spoken(line)}
        labels = {"turn": line["id"], "created_at": line["at"]}
        memory.add([turn], user_id="me", run_id=line["conversation"], metadata=labels, infer=False)
    return lambda query: [
        each["metadata"]["turn"]
        for each in memory.search(query, top_k=10, filters={"user_id": "me"})["results"]
    ]


def unpadded(texts):
    """MemPalace pads each text to 256 tokens, which makes the store for timing slow to fill."""
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    session = onnxruntime.InferenceSession(model / "model.onnx")
    tokenizer, vectors = Tokenizer.from_file(str(model / "tokenizer.json")), []
    tokenizer.no_padding()
    for text in texts:
        ids = np.array([tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = session.run(None, inputs)[0][0].mean(axis=0)
        vectors.append((vector / np.linalg.norm(vector)).tolist())
    return vectors


def drawer_labels(line):
    dates = dict.fromkeys(("filed_at", "authored_at"), line["at"])
    return {"wing": "me", "room": line["conversation"], "source_file": line["id"], **dates}


def mempalace():
    os.environ["HOME"] = str(folder)
    cache = folder / ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
    if not cache.exists():
        cache.parent.mkdir(parents=True)
        cache.symlink_to(model)
    from mempalace.palace import get_collection
    from mempalace.searcher import search_memories

    palace = str(folder / "palace")
    if action == "fill":
        collection, every = get_collection(palace), lines()
        for start in range(0, len(every), 200):
            some = every[start : start + 200]
            collection.add(
                ids=[f"{line['conversation']}/{line['id']}" for line in some],
                documents=[spoken(line) for line in some],
                embeddings=unpadded(map(spoken, some)) if len(every) > 2_000 else None,
                metadatas=[drawer_labels(line) for line in some],
            )
    strategy = "union" if "union" in options else "vector"

    def search(query):
        found = search_memories(query, palace, n_results=10, candidate_strategy=strategy, lang="en")
        return [each["source_file"] for each in found["results"]]

    return search


search = {"anamnesis": anamnesis, "mem0ai": mem0, "mempalace": mempalace}[system]()
questions = json.loads((folder / "questions.json").read_text("utf-8"))
answers = []
for question in questions[:1] if action == "first" else questions:
    started = time.perf_counter()
    answers.append([search(question), 1000 * (time.perf_counter() - started)])
print(json.dumps(answers))
