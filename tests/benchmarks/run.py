"""Run the benchmarks, or the named parts of them.

Every measurement has a process of its own, so that its peak memory is its own. lexnb and its peers
take turns, and each figure is the median of the rounds. The machine should be doing nothing else.
All parts but `graph` need pretrained models and the real data.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BASE = "google-bert/bert-base-uncased"
TINY = "google/bert_uncased_L-2_H-128_A-2"
SMALL_CLASSIFIERS = ["cross-encoder/nli-MiniLM2-L6-H768", "cross-encoder/nli-deberta-v3-small"]
FEW = 60  # pairs
CHILD = """
import json, resource, sys, {module}
result = {module}.{function}(*json.loads(sys.argv[1]))
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
peak *= 1 if sys.platform == "darwin" else 1024
print("\\n" + json.dumps([result, peak / 1e9], default=vars))
"""


def measure(name, *arguments):
    """What a workload returns, and its peak memory in GB."""
    module, function = name.split(".")
    path = [HERE, ROOT]
    if module == "with_minicons":
        path.append(ROOT / ".venv" / "minicons")
    if function == "with_harness":
        path.append(ROOT / ".venv" / "harness")
    if function == "with_openvino":
        path.append(ROOT / ".venv" / "openvino")
    script = CHILD.format(module=module, function=function)
    done = subprocess.run(
        [sys.executable, "-c", script, json.dumps(arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path))},
    )
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


class Bench:
    """Each of the PARTS is a method."""

    def __init__(self, rounds, pairs):
        self.rounds = rounds
        self.pairs = pairs
        products, _ = measure("common.ceiling")
        self.ceiling = {name: best["flops"] / best["seconds"] for name, best in products.items()}
        for precision, rate in self.ceiling.items():
            print(f"The ceiling in {precision}: {rate / 1e9:,.0f} GFLOP/s")

    def race(self, title, calls):
        """The first entrant is the peer that the others are compared with."""
        entrants = defaultdict(list)
        for _ in range(self.rounds):
            for call in calls:
                timings, peak = measure(*call)
                for name, timing in timings.items():
                    entrants[name].append(timing | {"peak": peak})
        print(f"\n{title}")
        peer = None
        for name, timings in entrants.items():
            rates = [timing["items"] / timing["seconds"] for timing in timings]
            rate = median(rates)
            peer = peer or rate
            peak = median(timing["peak"] for timing in timings)
            line = f"  {name:<40}{rate:9.2f}/s ({min(rates):.2f} to {max(rates):.2f})"
            line += f"  {rate / peer:.2f}x  {peak:.1f} GB"
            first = timings[0]
            if first["flops"]:
                share = first["flops"] / first["items"] * rate / self.ceiling[first["precision"]]
                line += f"  {share:.0%} of the ceiling"
            print(line, flush=True)

    def _finetune(self, model, steps):
        entrants = ["Trainer", "Trainer, grouped by length", "lexnb"]
        calls = [("training.on_mnli", who, model, steps) for who in entrants]
        self.race(f"Fine-tune {model} on MNLI, examples", calls)

    def tiny(self):
        self._finetune(TINY, steps=200)

    def base(self):
        self._finetune(BASE, steps=6)

    def whole(self):
        calls = [("training.whole_run", who, BASE, 640) for who in ("a padded loop", "lexnb")]
        self.race("A whole run of BERT-base on 640 pairs of MNLI, examples", calls)

    def graph(self):
        import torch

        works = [("tiny", "nli"), ("base", "nli"), ("large", "nli"), ("base", "span")]
        entrants = ["Trainer", "lexnb, plain", "lexnb", "lexnb, in a long run"]
        if not torch.cuda.is_available():
            print("\nThere is no CUDA here, so this is BERT-tiny's plain step only.")
            works, entrants = works[:1], entrants[:2]
        for size, task in works:
            calls = [("training.on_random_weights", who, size, task) for who in entrants]
            self.race(f"Fine-tune a random BERT-{size} for {task}, examples", calls)

    def _diagnose(self, model, data):
        calls = [(f"scoring.with_{who}", model, data, self.pairs) for who in ("pipeline", "lexnb")]
        self.race(f"Score {model} on {data}, pairs", calls)

    def roberta(self):
        self._diagnose("FacebookAI/roberta-large-mnli", "hans")

    def deberta(self):
        self._diagnose("cross-encoder/nli-deberta-v3-base", "mnli")

    def modernbert(self):
        self._diagnose("answerdotai/ModernBERT-base", "mnli")

    def _against_runtimes(self, data, many):
        for model in SMALL_CLASSIFIERS:
            for size in (FEW, many):
                ways = [
                    "runtimes.with_openvino",
                    "runtimes.with_cross_encoder",
                    "scoring.with_lexnb",
                ]
                calls = [(way, model, data, size) for way in ways]
                self.race(f"Score {model} on {size:,} of {data}, pairs", calls)

    def short(self):
        self._against_runtimes("mnli", self.pairs)

    def long(self):
        self._against_runtimes("qags", self.pairs // 20)

    def windows(self):
        claims = self.pairs // 50
        for model in SMALL_CLASSIFIERS:
            calls = [(f"windows.with_{who}", model, claims) for who in ("loop", "lexnb")]
            self.race(f"Score {model} on qags in windows, claims", calls)

    def embedders(self):
        self.race("Embed paws_wiki, pairs", [("embedding.embedder", self.pairs // 2)])
        self.race("Rerank squad_ranking, queries", [("embedding.reranker", self.pairs // 20)])

    def prompted(self):
        pairs = self.pairs // 10
        for model in ("HuggingFaceTB/SmolLM2-360M-Instruct", "google/flan-t5-base"):
            calls = [(f"prompting.with_{who}", model, pairs) for who in ("harness", "lexnb")]
            self.race(f"Prompt {model} on hans, pairs", calls)

    def likelihood(self):
        from lexnb.data.sentences import sample_sentences

        sentences = sample_sentences("wikipedia", 12, 1).text.tolist()
        calls = [("with_minicons.likelihood", BASE, sentences)]
        for precision in self.ceiling:
            calls.append(("scoring.likelihood", BASE, sentences, precision))
        self.race("Pseudo-likelihood with BERT-base, sentences", calls)

    def _seconds(self, title, *call):
        print(f"\n{title}")
        rounds = [measure(*call)[0] for _ in range(self.rounds)]
        for way in rounds[0]:
            print(f"  {way:<36}{median(each[way] for each in rounds):8.2f} s", flush=True)

    def together(self):
        from together import JOBS

        for job in JOBS:
            self._seconds(f"To {job}", "together.alone_and_together", job)

    def overhead(self):
        self._seconds("One diagnosis of 200 pairs, with start-up", "sweep.overhead")

    def own_text(self):
        for claims in (FEW, 10_000):
            self._seconds(f"A log of {claims:,} claims, in windows", "own_text.log", claims)
        for passages in (20, 1000):
            self._seconds(f"Test pairs from {passages:,} passages", "own_text.challenge", passages)

    def scale(self):
        print("\nOne run of each")
        calls = [
            ("prepare", 100_000),
            ("prepare", 1_000_000),
            ("diagnose", 30_000),
            ("diagnose", 300_000),
            ("long_text", 500),
            ("tables", 120),
            ("explorer", 30_000),
        ]
        for name, size in calls:
            seconds, peak = measure(f"scale.{name}", size)
            label = f"{name} {size:,}"
            print(f"  {label:<28}{seconds:8.2f} s  {peak:.1f} GB", flush=True)


PARTS = [
    "tiny",
    "base",
    "whole",
    "graph",
    "short",
    "long",
    "windows",
    "embedders",
    "roberta",
    "deberta",
    "modernbert",
    "prompted",
    "likelihood",
    "together",
    "overhead",
    "own_text",
    "scale",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--pairs", type=int, default=2000, help="how many short pairs; slower parts take fewer"
    )
    options = parser.parse_args()
    for part in options.parts:
        if part not in PARTS:
            parser.error(f"{part} is not one of {', '.join(PARTS)}")
    bench = Bench(options.rounds, options.pairs)
    for part in options.parts or PARTS:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
