"""Fills and searches one system. It runs in that system's own environment, so it imports late.

    python peer_driver.py SYSTEM fill|ask|first FOLDER MODEL_FOLDER

FOLDER holds `chat.jsonl`, `questions.json` and the store. The last line printed is the result.
"""

import json
import os
import sys
import time
from pathlib import Path

system, action, folder, model = sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])


def lines():
    return [json.loads(line) for line in (folder / "chat.jsonl").read_text("utf-8").splitlines()]


def spoken(line):
    return f"{line['speaker']}: {line['text']}"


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
        self.tokenizer = Tokenizer.from_file(str(model / "tokenizer.json")).compile()

    def embed(self, text, memory_action=None):
        import numpy as np

        ids = np.array([self.tokenizer.encode(text, padding=None).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = self.session.run(None, inputs)[0][0].mean(axis=0)
        return (vector / np.linalg.norm(vector)).tolist()


def mem0():
    os.environ["MEM0_DIR"] = str(folder)
    from mem0 import Memory
    from mem0.utils.factory import EmbedderFactory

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
    for line in lines() if action == "fill" else ():
        memory.add(spoken(line), user_id="me", metadata={"turn": line["id"]}, infer=False)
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
                metadatas=[
                    {"wing": "me", "room": "chat", "source_file": line["id"]} for line in some
                ],
            )
    return lambda query: [
        each["source_file"] for each in search_memories(query, palace, n_results=10)["results"]
    ]


search = {"anamnesis": anamnesis, "mem0ai": mem0, "mempalace": mempalace}[system]()
questions = json.loads((folder / "questions.json").read_text("utf-8"))
answers = []
for question in questions[:1] if action == "first" else questions:
    started = time.perf_counter()
    answers.append([search(question), 1000 * (time.perf_counter() - started)])
print(json.dumps(answers))
