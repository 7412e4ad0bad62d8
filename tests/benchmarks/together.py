"""One job alone, and two of it at once, as from two notebooks.

Each job is a process that imports, loads its data and warms up. Then all are started together.
"""

import os
import subprocess
import sys
import tempfile
import time

TINY = "google/bert_uncased_L-2_H-128_A-2"
BASE = "google-bert/bert-base-uncased"
CLASSIFIER = "cross-encoder/nli-MiniLM2-L6-H768"
JOBS = {
    "fine-tune BERT-tiny": ("finetune", TINY, 3200),
    "fine-tune BERT-base": ("finetune", BASE, 64),
    "diagnose BERT-tiny": ("diagnose", TINY, 9000),
    "diagnose nli-MiniLM2": ("diagnose", CLASSIFIER, 300),
}
GNU_DEFAULT = {"GOMP_SPINCOUNT": "300000"}  # lexnb leaves a user's setting alone
READY = "ready"


def work(kind, model, size):
    import lexnb

    with tempfile.TemporaryDirectory() as folder:

        def finetune(model, size):
            train, evaluate = {"data": "mnli", "limit": size}, {"data": "probes", "limit": 24}
            options = {"epochs": 1, "probe_at": [], "out": folder}
            return lexnb.finetune(model, train=train, evaluate=evaluate, **options)

        warmed_up = finetune(TINY, 32).path / "model"
        print(READY, flush=True)
        input()
        started = time.perf_counter()
        if kind == "finetune":
            finetune(model, size)
        else:
            lexnb.diagnose(warmed_up if model == TINY else model, "mnli", limit=size)
        print(time.perf_counter() - started)


def seconds(job, copies, settings=None):
    """How long the slowest copy took."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command = [sys.executable, __file__, job]
    environment = os.environ | (settings or {})
    running = [
        subprocess.Popen(command, env=environment, text=True, **pipes) for _ in range(copies)
    ]
    for process in running:
        next(line for line in process.stdout if line.strip() == READY)
    for process in running:
        print(file=process.stdin, flush=True)
    return max(float(process.stdout.read().split()[-1]) for process in running)


def alone_and_together(job):
    return {
        "alone, with OpenMP's own waiting": seconds(job, 1, GNU_DEFAULT),
        "alone": seconds(job, 1),
        "two at once": seconds(job, 2),
    }


if __name__ == "__main__":
    work(*JOBS[sys.argv[1]])
