"""An embedder and a reranker: whole calls of `diagnose`, against sentence-transformers alone.

Both are given a model that is loaded, in float32, which is what lexnb takes for these models.
"""

import sentence_transformers
from common import DEVICE, Timing, timed

import lexnb
from lexnb.models import hub

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
PEER_BATCHES = [8, 32] if DEVICE.type == "cpu" else [32, 256]


def race(model, pairs, plainly, **options):
    plainly(pairs.head(8), 8)
    timings = {}
    for size in PEER_BATCHES:
        seconds = timed(plainly, pairs, size)
        timings[f"sentence-transformers, batches of {size}"] = Timing(len(pairs), seconds)
    lexnb.diagnose(model, pairs.head(8), **options)
    return timings | {"lexnb": Timing(len(pairs), timed(lexnb.diagnose, model, pairs, **options))}


def embedder(limit):
    path = str(hub.resolve(EMBEDDER).path)
    model = sentence_transformers.SentenceTransformer(path, device=DEVICE.type)

    def plainly(pairs, size):
        vectors = model.encode([*pairs.text_a, *pairs.text_b], batch_size=size)
        model.similarity_pairwise(vectors[: len(pairs)], vectors[len(pairs) :])

    return race(model, lexnb.load("paws_wiki", limit=limit), plainly, cutoff=0.9)


def reranker(limit):
    model = sentence_transformers.CrossEncoder(str(hub.resolve(RERANKER).path), device=DEVICE.type)

    def plainly(pairs, size):
        queries = [*pairs["query"], *pairs["query"]]
        texts = [*pairs.text_a, *pairs.text_b]
        model.predict(list(zip(queries, texts, strict=True)), batch_size=size)

    return race(model, lexnb.load("squad_ranking", limit=limit), plainly)
