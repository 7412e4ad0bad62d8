"""A user's own text, through each way of calling lexnb. Seconds, with start-up and all.

The checker is a function that costs almost nothing, so that the times are lexnb's own.
"""

import tempfile
from pathlib import Path

import pandas as pd
from sweep import seconds

import lexnb

CHECKER = """
def check(pairs):
    return [len(claim) / (len(claim) + len(evidence)) for evidence, claim in pairs]
"""
FROM_PYTHON = """
import lexnb
report = lexnb.diagnose("mine.py:check", "log.jsonl", window=2)
lexnb.explore(report).save("page.html")
"""
COMMAND = "diagnose mine.py:check --data log.jsonl --window 2 --page page.html"
STUDY = "diagnose: {model: 'mine.py:check', data: log.jsonl, window: 2}"


def log(claims):
    """QAGS as a log of Ragas. Each row's article is made different, so that no cache can help."""
    pairs = lexnb.load("qags").sample(claims, replace=True, random_state=0)
    articles = [text.replace(" the ", f" the{row} ") for row, text in enumerate(pairs.text_a)]
    rows = {
        "retrieved_contexts": [[article] for article in articles],
        "response": pairs.text_b.tolist(),
        "human_verdict": (pairs.label == "entailment").map(
            {True: "supported", False: "unsupported"}
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(rows).to_json(Path(folder, "log.jsonl"), orient="records", lines=True)
        Path(folder, "mine.py").write_text(CHECKER, encoding="utf-8")
        Path(folder, "one.yaml").write_text(STUDY, encoding="utf-8")
        return {
            "from Python": seconds(folder, "-c", FROM_PYTHON),
            "lexnb diagnose": seconds(folder, "-m", "lexnb", *COMMAND.split()),
            "lexnb run": seconds(folder, "-m", "lexnb", "run", "one.yaml"),
        }


def challenge(passages):
    """Passages of SQuAD, as one document. One twin is asked for from each."""
    texts = lexnb.load("squad_v2").text_b.drop_duplicates().head(passages)
    command = f"run challenge -p passages passages.txt -p sentences {passages}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "passages.txt").write_text("\n\n".join(texts), encoding="utf-8")
        return {"lexnb run": seconds(folder, "-m", "lexnb", *command.split())}
