"""The fastest other ways to run a classifier: `CrossEncoder`, and OpenVINO on a CPU.

Each is given its inputs sorted by their number of tokens, and the precision that lexnb takes. The
times include tokenizing, as lexnb's do.
"""

import sys

import numpy as np
import torch
from common import DEVICE, PRECISION, Timing, forward_flops, timed
from scoring import classifier

import lexnb
from lexnb.models import hub

LIMIT = 512  # tokens
LONG = 128  # the mean number of tokens from which pairs count as long


class Work:
    """Some pairs, and the batch sizes that suit them."""

    def __init__(self, name, data, limit):
        self.model, self.tokenizer = classifier(name)
        pairs = lexnb.load(data, limit=limit)
        self.texts = list(zip(pairs.text_a, pairs.text_b, strict=True))
        self.lengths = np.array([len(ids) for ids in self.tokens(self.texts)["input_ids"]])
        self.sizes = [1, 2] if self.lengths.mean() > LONG else [4, 16]
        if DEVICE.type != "cpu":
            self.sizes = [16, 128]

    def tokens(self, texts, **options):
        return self.tokenizer(texts, truncation=True, max_length=LIMIT, **options)

    def batches(self, texts, size):
        lengths = [len(ids) for ids in self.tokens(texts)["input_ids"]]
        in_order = [texts[row] for row in np.argsort(lengths)[::-1]]
        return [in_order[start : start + size] for start in range(0, len(texts), size)]

    def best(self, name, ways):
        """Try each way on some of the pairs, and time the fastest on all of them."""
        count = max(4, int(1500 / self.lengths.mean()))
        start = max(0, (len(self.texts) - count) // 2)
        # Neighbours in length, so that the trial's batches are padded as the real ones are.
        trial = [self.texts[row] for row in np.argsort(self.lengths)[start : start + count]]
        for way in ways.values():
            way(trial[:4])
        setting = min(ways, key=lambda setting: timed(ways[setting], trial))
        print(name, "chose", setting, file=sys.stderr)
        flops = forward_flops(self.model.config, self.lengths)
        return {name: Timing(len(self.texts), timed(ways[setting], self.texts), flops)}


def load_cross_encoder(name):
    from sentence_transformers import CrossEncoder

    in_precision = {"dtype": getattr(torch, PRECISION)}
    return CrossEncoder(str(hub.resolve(name).path), device=DEVICE.type, model_kwargs=in_precision)


def with_cross_encoder(name, data, limit):
    work = Work(name, data, limit)
    model = load_cross_encoder(name)

    def way(size):
        def score(texts):
            for batch in work.batches(texts, size):
                model.predict(batch, batch_size=size)

        return score

    return work.best("CrossEncoder", {size: way(size) for size in work.sizes})


def with_openvino(name, data, limit):
    """Batches one after another on all the cores, or side by side, whichever is faster."""
    sys.modules["openvino_telemetry"] = None  # so that it cannot be imported
    import openvino

    work = Work(name, data, limit)
    example = work.tokens(work.texts[:2], padding=True, return_tensors="pt")
    names = ["input_ids", "attention_mask"]
    converted = openvino.convert_model(
        work.model.eval(), example_input={name: example[name] for name in names}
    )

    def way(queue, size):
        def score(texts):
            for batch in work.batches(texts, size):
                inputs = work.tokens(batch, padding=True, return_tensors="np")
                queue.start_async([inputs[name] for name in names])
            queue.wait_all()

        return score

    ways = {}
    precision = {"bfloat16": "bf16", "float32": "f32"}[PRECISION]
    for aim in ("LATENCY", "THROUGHPUT"):
        settings = {"INFERENCE_PRECISION_HINT": precision, "PERFORMANCE_HINT": aim}
        queue = openvino.AsyncInferQueue(openvino.compile_model(converted, "CPU", settings))
        ways |= {(aim, size): way(queue, size) for size in work.sizes}
    return work.best("OpenVINO", ways)
