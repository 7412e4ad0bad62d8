"""Train with a user's hook, and try a hook on made-up batches to tell whether it has changed."""

import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from lexnb.data.loading import task as task_of
from lexnb.data.tasks import Task
from lexnb.errors import LexnbError
from lexnb.models.batching import Tokens
from lexnb.models.classifiers import Classifier
from lexnb.models.fast import encoder as fast
from lexnb.models.heads import Encoded, Head
from lexnb.models.options import ModelOptions, Recipe
from lexnb.models.train.hook import Hook
from lexnb.models.train.training import Trainer, in_batches, seeded

TRIAL_STEPS = 64  # spread from the first step of a run to its last
TRIAL_PAIRS = 8  # in each made-up batch
TRIAL_SPREAD = 3.0  # of made-up logits, so that some answers are sure and some are not


@dataclass
class Batch:
    """What a hook's loss is given. `logits` and `features` each cost a pass, when first used."""

    _logits: Callable[[], Tensor]
    _features: Callable[[], Tensor]
    gold: Tensor
    targets: Tensor | None
    head: nn.Module
    is_extra: bool
    step: int
    steps: int
    epoch: int

    @cached_property
    def logits(self) -> Tensor:
        return self._logits()

    @cached_property
    def features(self) -> Tensor:
        return self._features()


class HookLoss:
    """Calls a hook's loss on rows of the training pairs. Its extra pairs follow the task's own."""

    def __init__(
        self, hook: Hook, task: Task, labels: pd.Series, recipe: Recipe, width: int
    ) -> None:
        self.hook = hook
        self.own_gold = _gold(task, labels)
        self.extra_gold = np.empty(0, bool)
        if hook.extra is not None:
            self.extra_gold = _gold(task_of(hook.extra), hook.extra.label)
        self.head = hook.head(width) if hook.head else nn.Identity()
        sizes = [len(self.own_gold), len(self.extra_gold)]
        self.per_epoch = sum(math.ceil(size / recipe.batch_size) for size in sizes)
        self.steps = self.per_epoch * recipe.epochs

    def __call__(
        self,
        rows: np.ndarray,
        step: int,
        logits: Callable[[], Tensor],
        features: Callable[[], Tensor],
        device: torch.device,
    ) -> Tensor:
        """Each row's loss."""
        is_extra = bool(rows[0] >= len(self.own_gold))
        targets = None
        if is_extra:
            gold = self.extra_gold[rows - len(self.own_gold)]
        else:
            gold = self.own_gold[rows]
            if self.hook.targets is not None:
                targets = torch.as_tensor(np.asarray(self.hook.targets)[rows], device=device)
        batch = Batch(
            logits,
            features,
            gold=torch.as_tensor(gold, device=device),
            targets=targets,
            head=self.head,
            is_extra=is_extra,
            step=step,
            steps=self.steps,
            epoch=step // self.per_epoch + 1,
        )
        losses = self.hook.loss(batch)
        # A mean would be weighted by how memory happens to cut the batch.
        if not isinstance(losses, Tensor) or losses.shape != (len(rows),):
            raise LexnbError(
                "The hook's loss must be a tensor with one value for each pair, "
                "as reduction='none' gives."
            )
        return losses


def _gold(task: Task, labels: pd.Series) -> np.ndarray:
    """For each pair, which of the task's labels count as right."""
    columns = [task.correct(labels, pd.Series(label, labels.index)) for label in task.labels]
    return np.column_stack(columns).astype(bool)


class HookedTrainer(Trainer):
    """Trains with the hook's loss, and trains the hook's head along with the model."""

    def __init__(self, head: Head, pairs: pd.DataFrame, recipe: Recipe, hook: Hook) -> None:
        assert isinstance(head, Classifier)
        self.classifier = head
        encoded = head.encode(pairs)
        if hook.extra is not None:
            extra = _encode_extra(head, hook.extra)
            tokens = Tokens.join([encoded.tokens, extra.tokens])
            encoded = replace(encoded, tokens=tokens, truncated=encoded.truncated + extra.truncated)
        width = head.model.config.hidden_size
        self.hook_loss = HookLoss(hook, head.task, pairs.label, recipe, width)
        super().__init__(head, encoded, recipe, self.hook_loss.head.to(head.model.device))
        # A head that sits a step out gets a zero gradient, so that no device and no resumed run
        # skips its update.
        self.plain.keeping_gradients = tuple(self.optimizer.param_groups[0]["params"])

    def graph_obstacle(self) -> str:
        return "a hook's loss cannot be part of one"

    def batches(self, epoch: int) -> list[np.ndarray]:
        """Each has one task's pairs, as in MT-DNN. With no extra pairs, they are a plain run's."""
        shuffler = np.random.default_rng([self.recipe.seed, epoch])
        own, extra = len(self.hook_loss.own_gold), len(self.hook_loss.extra_gold)
        batches = in_batches(shuffler.permutation(own), self.recipe.batch_size)
        if not extra:
            return batches
        batches += in_batches(own + shuffler.permutation(extra), self.recipe.batch_size)
        return [batches[index] for index in shuffler.permutation(len(batches))]

    def loss(self, encoded: Encoded, rows: np.ndarray) -> Tensor:
        tokens = encoded.tokens.take(rows)
        losses = self.hook_loss(
            rows,
            self.step,
            logits=lambda: _logits(self.classifier, tokens),
            features=lambda: _features(self.classifier, tokens),
            device=self.device,
        )
        return losses.sum()


def _encode_extra(head: Head, pairs: pd.DataFrame) -> Encoded:
    options = ModelOptions.check(precision=head.precision, max_length=head.max_length)
    reader = Classifier(head.model, head.tokenizer, task_of(pairs), options)
    reader.inputs = None  # only the task's own pairs are shown in part
    return reader.encode(pairs)


def _logits(classifier: Classifier, tokens: Tokens) -> Tensor:
    """A model may have its outputs in another order than the task has its labels."""
    task_order = [classifier.labels.index(label) for label in classifier.task.labels]
    return classifier.token_logits(tokens)[:, task_order]


def _features(classifier: Classifier, tokens: Tokens) -> Tensor:
    """The last hidden state of the classification token or, with none, of the last token."""
    model, tokenizer = classifier.model, classifier.tokenizer
    if classifier.fast:
        return fast.first_states(model, tokens).float()
    inputs = tokens.padded(tokenizer, model.device)
    if tokenizer.cls_token is None:  # the count of real tokens peaks at the last of them
        at = inputs["attention_mask"].cumsum(1).argmax(1)
    else:
        at = (inputs["input_ids"] == tokenizer.cls_token_id).long().argmax(1)
    states = model.base_model(**inputs).last_hidden_state
    return states[np.arange(len(states)), at].float()


# Whether a hook has changed


def try_hook(
    hook: Hook, task: Task, labels: pd.Series, recipe: Recipe, width: int, device: torch.device
) -> list[float]:
    """A few sums of the hook's losses and gradients on made-up batches. No seed changes them.

    The batches have real labels and targets, and random logits and features. Gradients count,
    because a hook can change them and leave the losses as they are.
    """
    draws = np.random.default_rng(0)
    with _all_seeded():
        hook_loss = HookLoss(hook.copy(), task, labels, recipe, width)
        hook_loss.head.to(device)
        own, extra = len(hook_loss.own_gold), len(hook_loss.extra_gold)
        row_ranges = [(0, own), (own, own + extra)] if extra else [(0, own)]

        def made_up(columns: int, spread: float) -> Tensor:
            values = draws.normal(0, spread, (TRIAL_PAIRS, columns))
            return torch.tensor(values, dtype=torch.float32, device=device, requires_grad=True)

        def try_batch(rows: np.ndarray, step: int) -> np.ndarray:
            logits, features = made_up(len(task.labels), TRIAL_SPREAD), made_up(width, 1.0)
            losses = hook_loss(rows, step, lambda: logits, lambda: features, device)
            slopes = torch.autograd.grad(losses.sum(), [logits, features], materialize_grads=True)
            return np.concatenate([_two_sums(values, draws) for values in [losses, *slopes]])

        sums = []
        for step in np.unique(np.linspace(0, hook_loss.steps - 1, TRIAL_STEPS).astype(int)):
            for start, end in row_ranges:
                sums.append(try_batch(draws.integers(start, end, TRIAL_PAIRS), int(step)))
    return np.sum(sums, axis=0).tolist()


def _two_sums(values: Tensor, draws: np.random.Generator) -> np.ndarray:
    """The positive values and the negative ones, each with a weight, so that nothing cancels."""
    finite = values.detach().cpu().double().nan_to_num(0, 0, 0).numpy()
    weighted = finite * draws.uniform(1, 2, finite.shape)
    return np.array([weighted[weighted > 0].sum(), weighted[weighted < 0].sum()])


@contextmanager
def _all_seeded() -> Iterator[None]:
    """A hook may draw from torch, NumPy or Python. Each gets its state back afterwards."""
    numpys, pythons = np.random.get_state(), random.getstate()
    np.random.seed(0)
    random.seed(0)
    try:
        with seeded(0):
            yield
    finally:
        np.random.set_state(numpys)
        random.setstate(pythons)
