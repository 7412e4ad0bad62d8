"""Long evidence in windows of two sentences: lexnb, against the loop that a user would write."""

from common import DEVICE, Timing, forward_flops, timed
from runtimes import load_cross_encoder
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import lexnb
from lexnb.subjects.windows import runs_of_sentences

SIZE = 2


def windows_of(evidence, claim):
    return [(evidence[start:end], claim) for start, end in runs_of_sentences(evidence, SIZE)]


def with_loop(name, limit):
    """A claim at a time, with all of its windows in one call."""
    model = load_cross_encoder(name)
    pairs = lexnb.load("qags", limit=limit)

    def score(pairs, **options):
        for evidence, claim in zip(pairs.text_a, pairs.text_b, strict=True):
            model.predict(windows_of(evidence, claim), **options).max(axis=0)

    score(pairs.head(1))
    return {
        "CrossEncoder, a claim at a time": Timing(len(pairs), timed(score, pairs)),
        "the same, in batches of 4": Timing(len(pairs), timed(score, pairs, batch_size=4)),
    }


def with_lexnb(name, limit):
    """A whole call of `diagnose` on a model that is loaded, with its control and its report."""
    model = AutoModelForSequenceClassification.from_pretrained(name).to(DEVICE)
    tokenizer = AutoTokenizer.from_pretrained(name)
    pairs = lexnb.load("qags", limit=limit)
    lexnb.diagnose(model, "probes", limit=4, tokenizer=tokenizer)
    seconds = timed(lexnb.diagnose, model, pairs, tokenizer=tokenizer, window=SIZE)
    texts = zip(pairs.text_a, pairs.text_b, strict=True)
    windows = {window for pair in texts for window in windows_of(*pair)}
    lengths = [len(ids) for ids in tokenizer(list(windows))["input_ids"]]
    return {"lexnb": Timing(len(pairs), seconds, forward_flops(model.config, lengths))}
