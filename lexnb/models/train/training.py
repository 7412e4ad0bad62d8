"""The paper's protocol (appendix C): random batches, and a linear schedule with warm-up."""

import math
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import get_linear_schedule_with_warmup

from lexnb.errors import FullDisk, Interrupted, LexnbError
from lexnb.models.devices import Hardware, hardware
from lexnb.models.heads import Encoded, Head
from lexnb.models.options import Recipe
from lexnb.models.pretrained import quiet
from lexnb.models.train import optimizer_step, resuming
from lexnb.models.train.optimizer_step import GraphedStep, PlainStep, adamw
from lexnb.models.train.resuming import uninterrupted
from lexnb.paths import noting_a_full_disk
from lexnb.progress import progress

CURVE_POINTS = 200


class TrainingHardware(Hardware):
    step: str  # plain, or a CUDA graph


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch, and give the caller's random state and thread count back afterwards."""
    threads = torch.get_num_threads()
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def random_state(device: torch.device) -> dict[str, Tensor]:
    state = {"cpu": torch.get_rng_state()}
    if device.type != "cpu":
        state[device.type] = torch.get_device_module(device).get_rng_state(device)
    return state


def set_random_state(state: dict[str, Tensor], device: torch.device) -> None:
    torch.set_rng_state(state["cpu"])
    if device.type != "cpu" and device.type in state:
        torch.get_device_module(device).set_rng_state(state[device.type], device)


def in_batches(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return np.split(rows, range(size, len(rows), size))


def _append_if_changed(history: list[str], latest: str) -> None:
    if not history or history[-1] != latest:
        history.append(latest)


class Trainer:
    """Trains a head's model, and any `added` module with it. It can stop after any step."""

    def __init__(
        self, head: Head, encoded: Encoded, recipe: Recipe, added: nn.Module | None = None
    ) -> None:
        self.head = head
        self.model = head.model.train()
        self.device = head.model.device
        self.encoded = encoded
        self.recipe = recipe
        self.per_epoch = len(self.batches(0))
        self.total = self.per_epoch * recipe.epochs

        self.modules = nn.ModuleDict({"model": self.model})
        if added is not None:
            self.modules["added"] = added
        self.optimizer = adamw(self.modules, recipe.learning_rate)
        warmup = math.ceil(recipe.warmup * self.total)
        self.schedule = get_linear_schedule_with_warmup(self.optimizer, warmup, self.total)

        on_cpu = self.device.type == "cpu"
        self.plain = PlainStep(head, encoded, self.optimizer)
        table = self.model.get_input_embeddings().weight
        if on_cpu and table.requires_grad:  # the fast path's sparse gradient adds into this one
            self.plain.keeping_gradients = (table,)
        self.graphed: GraphedStep | None = None
        self.writer = resuming.Writer(background=not on_cpu)

        # How far it has come. A checkpoint has all of this.
        self.step = 0
        self.scored = 0.0  # the last stage that was scored
        self.seconds = 0.0
        self.losses = torch.zeros(self.total, device=self.device)  # so no step waits to read one
        self.rates = torch.zeros(self.total, dtype=torch.float64)
        self.random = random_state(self.device)  # as the last whole step left it
        self.precisions: list[str] = []  # a resumed run may have used several
        self.step_kinds: list[str] = []

    def batches(self, epoch: int) -> list[np.ndarray]:
        shuffler = np.random.default_rng([self.recipe.seed, epoch])
        return in_batches(shuffler.permutation(len(self.encoded.tokens)), self.recipe.batch_size)

    def loss(self, encoded: Encoded, rows: np.ndarray) -> Tensor:
        return self.head.loss(encoded, rows)

    def stages(self) -> dict[float, int]:
        """Each stage, in epochs, and the step after which it is scored."""
        epochs = [float(epoch + 1) for epoch in range(self.recipe.epochs)]
        stages = sorted({*self.recipe.probe_at, *epochs})
        return {stage: max(1, round(stage * self.per_epoch)) for stage in stages}

    # One step

    def graph_obstacle(self) -> str | None:
        return optimizer_step.graph_obstacle(self.head)

    def choose_step(self) -> None:
        """On CUDA, take the graphed step if it passes its trial."""
        if not optimizer_step.wants_graph(self.device):
            return
        if obstacle := self.graph_obstacle():
            self._fall_back(obstacle, was_compiled=False)
        else:
            self._try_graph(compiled=optimizer_step.repays_compiling(self.head, self.total))

    def _try_graph(self, compiled: bool) -> None:
        reason = None
        try:
            self.graphed = GraphedStep(self.head, self.encoded, self.optimizer, compiled)
            optimizer_step.check_graph(self.graphed, self.batches(0))
        except Exception as error:  # whatever it is, it may not stop the run
            reason = optimizer_step.failure_in_words(error)
        if reason:  # not under `except`, where the error's traceback holds the trial's memory
            self._fall_back(reason, compiled)
        set_random_state(self.random, self.device)  # the trial must not change the run's dropout

    def _fall_back(self, reason: str, was_compiled: bool) -> None:
        """From a compiled graph to an uncompiled one, and from that to the plain step."""
        self._close_graph()
        if was_compiled:
            print(f"Trying the CUDA graph without compiling it: {reason}.", flush=True)
            self._try_graph(compiled=False)
        else:
            print(f"Taking the plain step, which is slower than a graph: {reason}.", flush=True)

    def _close_graph(self) -> None:
        if self.graphed is not None:
            self.graphed.close()
            self.graphed = None

    def train_step(self, rows: np.ndarray) -> None:
        """Train on one batch. If this is interrupted, the step is either whole or not begun.

        Should a graphed step fail, a slower one takes over, starting with the same batch.
        """
        while self.graphed is not None:
            with uninterrupted():
                failure = self._try_graphed_step(self.graphed, rows)
                if failure is None:
                    return
                self._fall_back(failure, self.graphed.compiled)
                set_random_state(self.random, self.device)
        loss = self.plain.gradients(rows, self.loss)
        with uninterrupted():
            self.plain.update()
            self._count_step(loss, self.plain.name)

    def _try_graphed_step(self, graphed: GraphedStep, rows: np.ndarray) -> str | None:
        """Take the step, or say why it failed. Then no weight has changed, so no batch is lost."""
        try:
            loss = graphed(rows)
        except Exception as error:
            return optimizer_step.failure_in_words(error)
        self._count_step(loss, graphed.name)
        return None

    def _count_step(self, loss: Tensor, kind: str) -> None:
        self.losses[self.step] = loss
        self.rates[self.step] = self.schedule.get_last_lr()[0]
        self.schedule.step()
        self.step += 1
        self.random = random_state(self.device)
        _append_if_changed(self.precisions, self.head.precision)
        _append_if_changed(self.step_kinds, kind)

    # The whole run

    def fit(
        self, checkpoint: Path, on_stage: Callable[[float], None], on_save: Callable[[int], None]
    ) -> None:
        """Train to the end, saving a checkpoint now and then, and at an interrupt."""
        self.writer.when_saved = on_save
        try:
            self._train(checkpoint, on_stage)
            self.writer.wait()
        except KeyboardInterrupt:
            raise self._stop(checkpoint) from None
        finally:
            self._close_graph()

    def _train(self, checkpoint: Path, on_stage: Callable[[float], None]) -> None:
        # A job with a time limit sets this, in Unix time, to a little before its end.
        deadline = float(os.environ.get("LEXNB_DEADLINE", "inf"))
        stages = self.stages()
        self._score_due(stages, on_stage)  # an interrupt may have come while it was scoring
        if self.step < self.total:
            self.choose_step()
        saved_at = time.time()
        for epoch in range(self.step // self.per_epoch, self.recipe.epochs):
            already_done = self.step % self.per_epoch  # 0, unless it resumes within this epoch
            batches = self.batches(epoch)[already_done:]
            for rows in progress(batches, f"Epoch {epoch + 1} of {self.recipe.epochs}"):
                with self._timed():
                    self.train_step(rows)
                self._score_due(stages, on_stage)
                self.writer.poll()
                now = time.time()
                is_stale = now - saved_at >= 60 * self.recipe.checkpoint_minutes
                reached_deadline = saved_at < deadline <= now
                ends_epoch = self.step % self.per_epoch == 0
                if is_stale or reached_deadline or ends_epoch:
                    saved_at = now
                    self._save(checkpoint)

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - started

    def _score_due(self, stages: dict[float, int], on_stage: Callable[[float], None]) -> None:
        for stage, step in stages.items():
            if step == self.step and stage > self.scored:
                with self._timed():  # a GPU now finishes the steps that it was given
                    diverged = not self.losses.isfinite().all()
                if diverged:
                    raise LexnbError(
                        "The loss is no longer finite: training diverged. Lower learning_rate."
                    )
                on_stage(stage)
                self.scored = stage

    def _stop(self, checkpoint: Path) -> Interrupted:
        if self.step == 0:
            return Interrupted("Stopped before the first step. Run it again to start.")
        try:
            self._save(checkpoint)
            self.writer.wait()
        except KeyboardInterrupt:
            return Interrupted("Stopped while saving. Run it again to go on from the last save.")
        return Interrupted(
            f"Stopped after step {self.step:,} of {self.total:,}, which is saved. "
            "Run it again to go on from there."
        )

    # Checkpoints

    def _save(self, path: Path) -> None:
        state: resuming.State = {
            "optimizer": self.optimizer.state_dict(),
            "schedule": self.schedule.state_dict(),
            "step": self.step,
            "scored": self.scored,
            "seconds": self.seconds,
            "losses": self.losses,
            "rates": self.rates,
            "random": self.random,
            "precisions": self.precisions,
            "step_kinds": self.step_kinds,
            "threads": torch.get_num_threads(),
        }
        if self.step == self.total:  # AdamW's state is twice the model's size, and is done with
            state["optimizer"]["state"] = {}
        for name, module in self.modules.items():
            state[name] = module.state_dict()
        with uninterrupted():  # or torch.save reports a broken file, and not the interrupt
            self.writer.save(path, state)

    def restore(self, path: Path) -> None:
        """Go on from a checkpoint, whichever device and kind of step wrote it."""
        state = resuming.read(path)
        for name, module in self.modules.items():
            module.load_state_dict(state[name])
        self.optimizer.load_state_dict(state["optimizer"])
        self.schedule.load_state_dict(state["schedule"])
        self.step = state["step"]
        self.seconds = state["seconds"]
        self.losses = state["losses"].to(self.device)
        self.rates = state["rates"]
        set_random_state(state["random"], self.device)
        self.random = random_state(self.device)
        torch.set_num_threads(state["threads"])  # another count would round sums differently
        # A checkpoint from lexnb 0.1 may lack these three. It was then saved after scoring.
        passed = [stage for stage, step in self.stages().items() if step <= self.step]
        self.scored = state.get("scored", max(passed, default=0.0))
        self.precisions = state.get("precisions", [])
        self.step_kinds = state.get("step_kinds", [PlainStep.name])

    # What a run records

    def hardware(self) -> TrainingHardware:
        precision = ", then ".join(self.precisions) or self.head.precision
        step = ", then ".join(self.step_kinds)
        return TrainingHardware(**hardware(self.device, precision), step=step)

    @property
    def notes(self) -> list[str]:
        if len(self.precisions) < 2:
            return []
        return [
            f"This run was resumed in another precision ({', then '.join(self.precisions)}), so it "
            "will not repeat exactly. State precision= to hold a run to one."
        ]

    def curve(self) -> dict[str, list[float]]:
        """The mean loss and learning rate over each of at most 200 stretches of training."""
        losses = self.losses.cpu().numpy()
        rates = self.rates.numpy()
        curve: dict[str, list[float]] = {"epoch": [], "loss": [], "learning_rate": []}
        for stretch in np.array_split(np.arange(self.total), min(CURVE_POINTS, self.total)):
            curve["epoch"].append(round(float(stretch[-1] + 1) / self.per_epoch, 4))
            curve["loss"].append(float(f"{losses[stretch].mean():.5g}"))
            curve["learning_rate"].append(float(f"{rates[stretch].mean():.5g}"))
        return curve

    def save_model(self, folder: Path) -> None:
        partial = folder.with_name(f".{folder.name}.partial")
        try:
            with noting_a_full_disk(folder), quiet():
                self.head.tokenizer.save_pretrained(partial)
                self.model.save_pretrained(partial)
        except SafetensorError as error:  # it has the system's error only as text
            raise FullDisk.at(folder, error) from None
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)
