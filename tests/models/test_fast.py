"""Speed may not change the science."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import SMALL, random_model, saved
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import lexnb
from lexnb.data.tasks import NLI, SPAN
from lexnb.models.classifiers import Classifier
from lexnb.models.devices import choose_precision
from lexnb.models.fast import encoder as fast
from lexnb.models.fast import layers
from lexnb.models.options import ModelOptions, Recipe
from lexnb.models.pretrained import is_stock
from lexnb.models.spans import SpanReader
from lexnb.models.train.training import Trainer

FAST = ["bert", "roberta", "electra"]
NO_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}


def uneven(task="nli"):
    pairs = lexnb.load("probes", task=task, size=24)
    return pairs.assign(
        text_b=[text + " and so on" * (i % 6) ** 2 for i, text in enumerate(pairs.text_b)]
    )


def gradients(model):
    return {
        name: weight.grad.clone()
        for name, weight in model.named_parameters()
        if weight.grad is not None
    }


def trainer_for(kind, tokenizer, task=NLI, **config):
    head = Classifier if task is NLI else SpanReader
    model = random_model(
        kind, head.auto, tokenizer, num_labels=len(task.labels), **NO_DROPOUT | config
    )
    head = head(model, tokenizer, task, ModelOptions(precision="float32"))
    return Trainer(head, head.encode(uneven(task.name)), Recipe())


@pytest.mark.parametrize("task", [NLI, SPAN], ids=["nli", "span"])
@pytest.mark.parametrize("kind", FAST)
def test_loss_and_gradients_equal_the_plain_padded_models(kind, task, tokenizer):
    trainer, pairs = trainer_for(kind, tokenizer, task), uneven(task.name)
    assert trainer.head.fast
    loss, ours = (
        trainer.plain.gradients(np.arange(len(pairs)), trainer.loss),
        gradients(trainer.model),
    )

    trainer.model.zero_grad()
    inputs = tokenizer(list(pairs.text_a), list(pairs.text_b), padding=True, return_tensors="pt")
    output = trainer.model(**inputs)
    if task is NLI:
        p = output.logits.softmax(-1)
        entailed = torch.tensor(list(pairs.label == "entailment"))
        plain = -torch.where(entailed, p[:, 0], p[:, 1:].sum(1)).log().mean()
    else:
        logits = torch.stack([output.start_logits, output.end_logits], -1)
        logits = logits.masked_fill(inputs.attention_mask[..., None] == 0, -torch.inf)
        plain = torch.nn.functional.cross_entropy(
            logits, torch.tensor(trainer.encoded.targets[:, :2])
        )
    plain.backward()
    torch.testing.assert_close(loss, plain.detach())
    torch.testing.assert_close(ours, gradients(trainer.model), atol=2e-5, rtol=1e-3)


@pytest.mark.parametrize("rate", [0.1, 0.35])
def test_dropout_keeps_its_rate_and_its_mean(rate):
    module, ones = torch.nn.Dropout(rate), torch.ones(999, 1001)
    first, second = fast.dropout(ones, module), fast.dropout(ones, module)
    assert (first == 0).float().mean() == pytest.approx(rate, abs=0.002)
    assert first.mean() == pytest.approx(1, abs=0.004)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(rate**2, abs=0.002)
    assert torch.equal(fast.dropout(ones, module.eval()), ones)


def test_every_dropout_of_the_model_is_applied(tokenizer, monkeypatch):
    trainer, used = trainer_for("bert", tokenizer, SPAN), set()
    for user in (fast, layers):
        monkeypatch.setattr(user, "dropout", lambda x, module: used.add(module) or x)
    trainer.plain.gradients(np.arange(4), trainer.loss)
    assert used == {
        module for module in trainer.model.modules() if isinstance(module, torch.nn.Dropout)
    }


def test_a_batch_is_split_when_memory_runs_out(tokenizer, monkeypatch):
    trainer = trainer_for("bert", tokenizer)
    rows = np.arange(24)
    loss = trainer.plain.gradients(rows, trainer.loss)
    whole = gradients(trainer.model)
    real = fast.classify

    def small_card(model, tokens):
        # The limit on rows is met only after some pieces have added their gradients.
        if len(tokens.ids) > 200 or len(tokens) > 6:
            raise torch.OutOfMemoryError
        return real(model, tokens)

    monkeypatch.setattr(fast, "classify", small_card)
    torch.testing.assert_close(trainer.plain.gradients(rows, trainer.loss), loss)
    torch.testing.assert_close(gradients(trainer.model), whole, atol=2e-5, rtol=1e-3)
    assert trainer.head.budget.tokens < 200


def test_a_hooked_model_takes_the_plain_path(tokenizer):
    model = random_model("bert", "SequenceClassification", tokenizer)
    model.bert.encoder.layer[0].register_forward_hook(lambda *_: None)
    assert not fast.supports(model)


@pytest.mark.parametrize(
    "kind", [*FAST, "distilbert", "bart", "xlnet", "deberta-v2", "albert", "ernie"]
)
def test_an_architecture_finetunes_and_scores_as_transformers_does(kind, tokenizer, tmp_path):
    names = ["input_ids", "attention_mask"]
    if kind not in ("distilbert", "bart"):
        names.append("token_type_ids")
    side = "left" if kind == "xlnet" else "right"
    own = AutoTokenizer.from_pretrained(
        tokenizer.name_or_path, model_input_names=names, padding_side=side
    )
    start = saved(
        tmp_path / kind, random_model(kind, "SequenceClassification", own, num_labels=3), own
    )
    folder = lexnb.finetune(start, out=tmp_path, **SMALL).path / "model"
    said = lexnb.diagnose(folder, uneven(), precision="float32").examples
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    assert fast.supports(model) == (kind in FAST)
    alone = [
        model(**own(*pair, return_tensors="pt")).logits
        for pair in zip(said.text_a, said.text_b, strict=True)
    ]
    np.testing.assert_allclose(
        said[["p0", "p1", "p2"]], torch.cat(alone).softmax(-1).detach(), atol=1e-5
    )


def test_labels_are_float32s_in_any_order_and_batch_size(trained):
    folder = next(trained.glob("*/model"))
    pairs = lexnb.load("probes")
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    exact = Classifier(model, tokenizer, NLI, ModelOptions(precision="float32"))
    logits = exact.score(exact.encode(pairs))
    typical_margin = float(np.median(logits[:, 0] - logits[:, 1:].max(1)))
    model.classifier.bias.data[0] -= typical_margin + 1e-4  # which makes many close calls
    expected = exact.predict(exact.encode(pairs)).prediction.to_numpy()

    rough = Classifier(model, tokenizer, NLI, ModelOptions(precision="bfloat16"))
    unrescored = rough._score_pairs(rough.encode(pairs), np.arange(len(pairs)), "bfloat16")
    assert (np.array(NLI.labels)[unrescored.argmax(1)] != expected).any()
    for budget, order in [(2048, slice(None)), (150, slice(None, None, -1))]:
        rough.budget.tokens = budget
        said = rough.predict(rough.encode(pairs[order])).prediction.to_numpy()
        assert (said == expected[order]).all()


def rescored(margins, errors):
    """How many pairs are scored again, and whether all labels end up as float32's."""
    exact = np.column_stack([margins, np.zeros(len(margins))])
    scored = exact + np.column_stack([errors, np.zeros(len(margins))])
    asked = []

    def in_float32(_encoded, pairs, _precision):
        asked.extend(pairs)
        return exact[pairs]

    head = SimpleNamespace(labels=["yes", "no"], _score_pairs=in_float32)
    Classifier._rescore_close_calls(head, None, scored)
    return len(asked), (scored.argmax(1) == exact.argmax(1)).all()


def test_a_sure_model_has_few_pairs_scored_again():
    assert rescored(np.linspace(2, 8, 60), np.full(60, 0.02)) == (2, True)
    assert rescored(np.array([3.0]), np.array([0.02])) == (1, True)


def test_large_errors_are_found_when_no_call_looks_close():
    margins = np.linspace(0.1, 8, 60)
    count, all_right = rescored(margins, np.where(margins < 1, -1.5, 0.1))
    assert all_right
    assert 2 < count < 60


@pytest.mark.parametrize("kind", FAST)
def test_the_fast_path_in_bfloat16_is_near_float32(kind, tokenizer):
    model = random_model(kind, "SequenceClassification", tokenizer, num_labels=3)
    head = Classifier(model, tokenizer, NLI, ModelOptions())
    encoded = head.encode(uneven())
    rough, exact = (head._score_pairs(encoded, encoded.owner, p) for p in ("bfloat16", "float32"))
    np.testing.assert_allclose(rough, exact, atol=0.15 * exact.std())


def test_a_model_that_is_held_in_bfloat16_is_scored(competent, tokenizer):
    model = AutoModelForSequenceClassification.from_pretrained(competent, dtype=torch.bfloat16)
    said, exact = (
        lexnb.diagnose(m, tokenizer=tokenizer, limit=40).examples.p0 for m in (model, competent)
    )
    np.testing.assert_allclose(said, exact, atol=0.05)


DEBERTA_V3 = {
    "relative_attention": True,
    "position_buckets": 64,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "pooler_hidden_size": 32,
}
MODERNBERT = {"classifier_pooling": "mean", "local_attention": 16, "initializer_range": 0.5}


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("deberta-v2", DEBERTA_V3),
        ("deberta-v2", DEBERTA_V3 | {"share_att_key": False, "conv_kernel_size": 3}),
        ("modernbert", MODERNBERT),
    ],
)
def test_padded_and_trimmed_scoring_is_the_plain_models(kind, config, precision, tokenizer):
    model = random_model(kind, "SequenceClassification", tokenizer, num_labels=3, **config).eval()
    pairs = uneven()
    pairs.loc[0, "text_a"] = "The owl flew far. " * 40  # past the near positions, and not short

    def one_at_a_time():
        texts = zip(pairs.text_a, pairs.text_b, strict=True)
        with torch.no_grad():
            return torch.cat(
                [model(**tokenizer(*pair, return_tensors="pt")).logits for pair in texts]
            )

    expected = one_at_a_time()
    head = Classifier(model, tokenizer, NLI, ModelOptions())
    encoded = head.encode(pairs)
    rows = encoded.tokens.in_order(np.arange(len(pairs)))
    assert len(head.pieces(encoded, rows)) < len(set(encoded.tokens.lengths))
    logits = head._score_pairs(encoded, np.arange(len(pairs)), precision)
    allowed = 1e-4 if precision == "float32" else 0.15 * expected.std().item()
    np.testing.assert_allclose(logits, expected, atol=allowed)
    assert is_stock(model)
    assert torch.equal(one_at_a_time(), expected)


class WithoutPrivateOperators:
    def __getattr__(self, name):
        raise AttributeError(name)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_torch_without_the_private_operators_scores_alike(competent, precision, monkeypatch):
    options = {"limit": 40, "precision": precision, "device": "cpu"}
    expected = lexnb.diagnose(competent, **options).examples
    monkeypatch.setattr(torch.ops, "mkldnn", WithoutPrivateOperators())
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    said = lexnb.diagnose(competent, **options).examples
    assert said.prediction.equals(expected.prediction)
    np.testing.assert_allclose(said.p0, expected.p0, atol=0.05 if precision == "bfloat16" else 1e-4)
    assert choose_precision("auto", torch.device("cpu")) == "float32"
