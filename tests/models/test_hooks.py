"""A user's loss, head and second task in `finetune`."""

import importlib
import os
import random
import shutil
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from support import SMALL, TINY, random_model, saved

import lexnb
from lexnb import Hook, LexnbError
from lexnb.experiments.finetune import Finetune, prepare
from lexnb.models.train.training import Trainer


def plain(batch):
    logits = batch.head(batch.features) if batch.is_extra else batch.logits
    return -logits.log_softmax(-1).masked_fill(~batch.gold, -torch.inf).logsumexp(-1)


def two_tasks(loss=plain):
    extra = lexnb.load("probes", "train", task="paraphrase", size=40)
    return Hook("two tasks", loss, extra=extra, head=lambda width: torch.nn.Linear(width, 2))


def planned(hook, **options):
    return prepare(Finetune.check(hook=hook, **SMALL | options))


def interrupt_at(patch, at):
    step = Trainer.train_step

    def interrupted(self, rows):
        if self.step == at:
            raise KeyboardInterrupt
        step(self, rows)

    patch.setattr(Trainer, "train_step", interrupted)


def assert_same_weights(a, b):
    first, second = (load_file(run.path / "model" / "model.safetensors") for run in (a, b))
    assert all(torch.equal(first[name], second[name]) for name in first)


def test_the_plain_loss_as_a_hook_gives_the_plain_run(tmp_path):
    runs = [
        lexnb.finetune(TINY, hook=hook, out=tmp_path, **SMALL)
        for hook in (None, Hook("same", plain))
    ]
    assert_same_weights(*runs)
    assert set(lexnb.results(tmp_path).trained_on) == {"96 probes", "96 probes (same)"}


def test_targets_follow_their_pairs_and_columns_follow_the_task(tmp_path, tokenizer):
    names = {0: "contradiction", 1: "neutral", 2: "entailment"}
    model = saved(
        tmp_path / "m",
        random_model("bert", "SequenceClassification", tokenizer, id2label=names),
        tokenizer,
    )
    entailed = lexnb.load(**SMALL["train"], split="train").label == "entailment"

    def loss(batch):
        assert torch.equal(batch.targets.bool(), batch.gold[:, 0])
        return -batch.logits.log_softmax(-1)[:, 2]

    run = lexnb.finetune(
        model, hook=Hook("contrary", loss, entailed), learning_rate=1e-2, out=tmp_path, **SMALL
    )
    assert set(run.report().examples.prediction) == {"contradiction"}


@pytest.mark.parametrize("kind", ["bert", "xlnet"])
def test_two_tasks_take_turns_and_the_second_head_learns(kind, tmp_path, tokenizer):
    model = random_model(kind, "SequenceClassification", tokenizer, num_labels=3)
    folder = saved(tmp_path / "m", model, tokenizer)
    pairs = []  # for each: whether it is an extra one, and how many labels it has
    head_weights = []

    def loss(batch):
        pairs.extend((batch.is_extra, len(gold)) for gold in batch.gold)
        head_weights.append(batch.head.weight.detach().clone())
        return plain(batch)

    lexnb.finetune(folder, hook=two_tasks(loss), batch_size=8, out=tmp_path, **SMALL)
    first_epoch, second_epoch = pairs[:136], pairs[136:]
    assert sorted(first_epoch) == sorted(second_epoch) == [(False, 3)] * 96 + [(True, 2)] * 40
    assert sorted(first_epoch) != first_epoch != second_epoch
    assert (head_weights[0] - head_weights[-1]).abs().max() > 1e-5


def test_a_run_with_a_second_head_resumes_exactly(tmp_path, monkeypatch):
    whole = lexnb.finetune(TINY, hook=two_tasks(), out=tmp_path / "a", **SMALL)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 7)
        lexnb.finetune(TINY, hook=two_tasks(), out=tmp_path / "b", **SMALL)
    assert_same_weights(whole, lexnb.finetune(TINY, hook=two_tasks(), out=tmp_path / "b", **SMALL))


def test_other_code_values_or_targets_are_another_run():
    def identity(loss, targets=None):
        return planned(Hook("one name", loss, targets)).plan.record.identity

    def times(weight):
        return lambda batch: weight * plain(batch)

    def plus(weight):
        return lambda batch: weight + plain(batch)

    assert identity(times(1)) == identity(times(1))
    identities = {
        identity(times(1)),
        identity(times(2)),
        identity(plus(1)),
        identity(times(1), np.ones(96)),
        identity(times(1), np.zeros(96)),
    }
    assert len(identities) == 5


@pytest.mark.parametrize(
    ("hook", "task", "cause"),
    [
        (Hook("mean", lambda batch: plain(batch).mean()), "nli", "one value for each pair"),
        (Hook("short", plain, np.ones(5)), "nli", "each of 96 training pairs"),
        (Hook("reader", plain), "span", "must be for nli"),
    ],
)
def test_a_bad_hook_is_refused(hook, task, cause, tmp_path):
    with pytest.raises(LexnbError, match=cause):
        lexnb.finetune(TINY, task, hook=hook, out=tmp_path, **SMALL)


def test_a_batch_says_how_far_training_has_come_and_the_trial_leaves_no_trace(tmp_path):
    seen = []

    def loss(batch):
        seen.append((batch.step, batch.steps, batch.epoch))
        return plain(batch)

    lexnb.finetune(TINY, hook=Hook("counting", loss), out=tmp_path, **SMALL)
    assert seen == [(0, 6, 1), (1, 6, 1), (2, 6, 1), (3, 6, 2), (4, 6, 2), (5, 6, 2)]


def scaled(batch):
    return float(os.environ["SCALE"]) * plain(batch)


def test_a_hook_that_reads_a_variable_gets_the_run_that_it_would_make(tmp_path, monkeypatch):
    def run(scale, out=tmp_path / "runs", **changes):
        monkeypatch.setenv("SCALE", scale)
        options = SMALL | {"epochs": 1, "probe_at": [], "save_model": False} | changes
        return lexnb.finetune(TINY, hook=Hook("scaled", scaled), out=out, **options)

    once, tenfold = run("1"), run("10")
    assert tenfold.record["curve"] == run("10", tmp_path / "fresh").record["curve"]
    assert tenfold.record["curve"] != once.record["curve"]
    assert (run("1").record, run("10").record) == (once.record, tenfold.record)  # both are kept
    # Another seed shares a median only with the run that had the same scale, whatever it keeps.
    assert run("10", seed=2, save_model=True).record["setting"] == tenfold.record["setting"]
    assert tenfold.record["setting"] != once.record["setting"]


def test_a_changed_hook_does_not_resume_and_both_cures_work(tmp_path, monkeypatch, capsys):
    def run(scale, out):
        monkeypatch.setenv("SCALE", scale)
        return lexnb.finetune(TINY, hook=Hook("scaled", scaled), out=tmp_path / out, **SMALL)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 4)
        run("1", "restored")
    shutil.copytree(tmp_path / "restored", tmp_path / "afresh")
    (checkpoint,) = tmp_path.glob("afresh/*/checkpoint")
    with pytest.raises(LexnbError, match="gives other losses") as caught:
        run("-1", "afresh")
    assert f"delete {checkpoint}" in str(caught.value)

    shutil.rmtree(checkpoint)
    assert_same_weights(run("-1", "afresh"), run("-1", "whole"))
    assert_same_weights(run("1", "restored"), run("1", "whole"))
    assert capsys.readouterr().out.count("Resuming at step 4") == 1


# Each reads `gamma()` as it runs, in a way that no hash of its code can show.
READERS = {
    "scale": "return (1 + gamma() / 1000) * plain",
    "one epoch": "return plain * (1 + gamma() * (batch.epoch == 4))",
    "last step": "return plain * (1 + gamma() * (batch.step == batch.steps - 1))",
    "warm-up": "return plain * (batch.step >= 100 + 20 * gamma())",
    "count of calls": "CALLS.append(1); return plain * (len(CALLS) > 10 + gamma())",
    "gradient": "return plain.detach() + (1 - 2 * gamma()) * (plain - plain.detach())",
    "sure pairs": "return plain * (plain > 0.01 * gamma())",
    "one label": "return plain * (1 + gamma() * batch.gold[:, 0])",
    "extra pairs": "return plain * (1 + gamma() * batch.is_extra)",
    "features": "return plain + gamma() * batch.features.square().mean(1)",
    "random": "return plain * (gamma() + torch.rand(1) + numpy.random.rand() + random.random())",
}
MODULE = """
import random, numpy, torch
from my_settings import gamma
CALLS = []
def head(width): return torch.nn.Sequential(torch.nn.Dropout(0.1), torch.nn.Linear(width, 2))
def loss(batch):
    logits = batch.head(batch.features) if batch.is_extra else batch.logits
    plain = -(logits.softmax(-1) * batch.gold).sum(-1).log()
    {}
"""
SETTINGS = """
from pathlib import Path
def gamma(): return float(Path(__file__).with_name("gamma.txt").read_text(encoding="utf-8"))
"""


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Makes a hook from a module of the user's, whose loss ends in the given line."""
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_settings.py").write_bytes(SETTINGS.encode())

    def hook(line):
        (tmp_path / "my_hook.py").write_bytes(MODULE.format(line).encode())
        module = importlib.import_module("my_hook")
        return Hook("mine", module.loss, extra=two_tasks().extra, head=module.head)

    yield hook
    del sys.modules["my_hook"], sys.modules["my_settings"]


@pytest.mark.parametrize("line", READERS.values(), ids=READERS)
def test_the_trial_shows_a_change_in_a_file_that_the_hook_reads(line, imported, tmp_path):
    hook = imported(line)

    def trial(gamma, seed):
        (tmp_path / "gamma.txt").write_bytes(str(gamma).encode())
        random.random(), np.random.rand(), torch.rand(1)
        made = planned(hook, epochs=100 if "step" in line else 6, seed=seed).hook_trial
        return made, made.sums

    before, sums = trial(0, seed=1)
    assert before.agrees(trial(0, seed=2)[1])
    assert not trial(1, seed=1)[0].agrees(sums)
    assert sys.modules["my_hook"].CALLS == []


def test_an_edit_to_an_imported_hook_is_another_run_even_if_no_trial_shows_it(imported):
    first = planned(imported("return plain * (len(CALLS) < 5000)")).plan.record.identity
    assert planned(imported("return plain * (len(CALLS) < 6000)")).plan.record.identity != first


def test_what_cannot_be_copied_is_refused_and_the_cure_works(tmp_path):
    weights = (weight for weight in [2.0])
    with pytest.raises(LexnbError, match="inside the hook's function"):
        lexnb.finetune(TINY, hook=Hook("out", lambda b: next(weights)), out=tmp_path, **SMALL)

    def inside(batch):
        return next(weight for weight in [2.0]) * plain(batch)

    doubled = planned(Hook("in", inside)).hook_trial.sums
    assert doubled == pytest.approx([2 * x for x in planned(Hook("in", plain)).hook_trial.sums])


METHODS = """
import lexnb
def focal(batch):
    right = (batch.logits.softmax(-1) * batch.gold).sum(-1)
    return -((1 - right) ** 2) * right.log()
titled = lexnb.Hook("focal loss", focal)
gamma = 2
"""


def test_a_hook_from_a_file_has_its_name_and_follows_its_edits(tmp_path):
    file = tmp_path / "method.py"
    file.write_bytes(METHODS.encode())
    run = lexnb.finetune(TINY, hook=f"{file}:focal", out=tmp_path, **SMALL)
    assert set(lexnb.results(run).variant) == {"focal"}
    assert run.record["parameters"]["hook"] == "method.py:focal"  # with no folder
    assert planned(f"{file}:focal", out=tmp_path).plan.done() == run.path
    assert planned(f"{file}:titled").plan.record.hook.name == "focal loss"

    file.write_bytes(METHODS.replace("** 2", "** 3").encode())
    assert planned(f"{file}:focal", out=tmp_path).plan.done() is None
    for name, cause in [("gamma", "must be a lexnb.Hook"), ("focl", "Did you mean 'focal'")]:
        with pytest.raises(LexnbError, match=cause):
            planned(f"{file}:{name}")


def test_a_notebook_can_give_its_own_hook_beside_its_parameters():
    assert "hook" not in lexnb.Finetune.check(epochs=1).arguments()
    assert lexnb.Finetune.check(hook="mine.py:focal").arguments()["hook"] == "mine.py:focal"
