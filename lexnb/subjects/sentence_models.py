"""Embedders and cross-encoders, which sentence-transformers loads and runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lexnb.data.outputs import from_logits
from lexnb.data.tasks import ANSWERABILITY, PARAPHRASE, RANKING, Task
from lexnb.errors import LexnbError
from lexnb.models.hub import MODULES, Checkpoint, output_names_of
from lexnb.models.label_order import check_order
from lexnb.subjects.base import Subject, SubjectOptions
from lexnb.subjects.trained import task_of_outputs

DOCUMENT_PROMPTS = ("document", "passage", "corpus")  # the names that the library knows one by
CHARACTERS_A_TOKEN = 4  # roughly; it only sets the size of a batch
LARGEST_BATCH = 32  # which is the library's default


def saved_as(checkpoint: Checkpoint) -> str | None:
    """The class of sentence-transformers that a checkpoint needs, or None if it needs none."""
    if (checkpoint.path / MODULES).is_file():
        settings = checkpoint.settings("config_sentence_transformers.json")
        return str(settings.get("model_type", "SentenceTransformer"))
    # Its older cross-encoders have no modules. Only those with one output have an activation.
    marks = {"sbert_ce_default_activation_function", "sentence_transformers"}
    if checkpoint.outputs == 1 and not marks.isdisjoint(checkpoint.config):
        return "CrossEncoder"
    return None


class SentenceModel(Subject):
    """What the two kinds share. No weights are loaded until one is first asked."""

    needs_recheck = False
    may_give_distances = False
    library_class: str

    def __init__(self, model: Any, options: SubjectOptions) -> None:
        self.model = model  # a Checkpoint, until it is loaded
        self.options = options
        # Two look-alike texts' scores often differ by less than bfloat16 can tell.
        self.precision = "float32" if options.precision == "auto" else options.precision
        self.has_run = False
        self.name = type(model).__name__
        if isinstance(model, Checkpoint):
            self.name, self.fingerprint = model.name, model.revision

    @contextmanager
    def running(self) -> Iterator[Any]:
        """The library's model, with our limit and precision. Afterwards it is as it was."""
        from lexnb.models import devices, pretrained

        if isinstance(self.model, Checkpoint):
            device = devices.choose_device(self.options.device)
            self.model = pretrained.load_sentence_model(self.model, self.library_class, device)
        model = self.model
        if not self.has_run:
            devices.announce(model.device, self.precision)
            self.has_run = True

        own_limit = self.max_length = model.max_seq_length
        if self.options.max_length:
            longest = pretrained.token_limit(model.config, None)
            model.max_seq_length = self.max_length = min(self.options.max_length, longest)
        try:
            with (
                pretrained.quiet(),
                pretrained.evaluating(model),
                devices.autocast(model.device, self.precision),
            ):
                yield model
        finally:
            if self.options.max_length:
                model.max_seq_length = own_limit

    def _run(self, method: Callable[..., Any], inputs: list[Any], **options: Any) -> Any:
        """Call the library's `encode` or `predict`, with faster products and in batches that fit."""
        from lexnb.models.batching import Budget
        from lexnb.models.fast.scoring import scoring

        # An input is one text or a pair of them. Long inputs run faster in smaller batches.
        characters = np.mean([len("".join(texts)) for texts in inputs])
        tokens = min(characters / CHARACTERS_A_TOKEN + 1, self.max_length or np.inf)
        budget = Budget(self.model.device)

        def work() -> Any:
            size = int(np.clip(budget.tokens / tokens, 1, LARGEST_BATCH))
            return method(inputs, batch_size=size, show_progress_bar=False, **options)

        transformer = self.model.transformers_model
        if transformer is None:  # static embeddings
            return work()
        with scoring(transformer, self.precision):
            return budget.fit(work)

    def _fit(self, model: Any, inputs: list[Any], prompt: str | None) -> np.ndarray:
        """Whether each input is within the limit, with the model's own prompt and template."""
        if model.transformers_model is None:  # static embeddings have no limit
            return np.ones(len(inputs), bool)
        if prompt is None:
            prompt = model.prompts.get(model.default_prompt_name)
        uncut = {"text": {"truncation": False}}
        lengths = []
        for start in range(0, len(inputs), 256):
            batch = inputs[start : start + 256]
            features = model.preprocess(batch, prompt=prompt, processing_kwargs=uncut)
            lengths += features["attention_mask"].sum(1).tolist()
        return np.array(lengths) <= self.max_length

    def identity(self) -> dict[str, object]:
        return {"model": self.fingerprint}

    def provenance(self) -> dict[str, object]:
        from lexnb.models.devices import hardware

        return dict(hardware(self.model.device, self.precision)) if self.has_run else {}


class Embedder(SentenceModel):
    """It scores a pair by the similarity of its two embeddings, which is nearly always a cosine."""

    library_class = "SentenceTransformer"
    accepts = ("max_length", "prefixes")
    usual_task = PARAPHRASE.name
    gives_labels = False

    def __init__(self, model: Any, options: SubjectOptions) -> None:
        if isinstance(options.cutoff, float) and abs(options.cutoff) > 1:
            raise LexnbError("An embedder's cutoff is a cosine, from -1 to 1, such as 0.9.")
        super().__init__(model, options)

    def ranks_as(self, likeliest: Task) -> Task:
        return ANSWERABILITY  # a query, and then a document

    def _sides(self, pairs: pd.DataFrame, task: Task) -> list[tuple[pd.Series, Any, str | None]]:
        """Each of the two columns of texts, with the method that embeds it and its prefix."""
        model, prefixes = self.model, self.options.prefixes
        if task.is_symmetric:  # neither text is the query, so the two are read alike
            prefix = prefixes[0] if prefixes else None
            return [(pairs.text_a, model.encode, prefix), (pairs.text_b, model.encode, prefix)]

        queries, documents = pairs.text_a, pairs.text_b
        if task.claim == 1:  # the hypothesis is looked for in the premise
            queries, documents = documents, queries
        if not prefixes:
            # The library fills in an empty `document` prompt, which would hide a `passage` one.
            named = [model.prompts[name] for name in DOCUMENT_PROMPTS if model.prompts.get(name)]
            prefixes = [model.prompts.get("query") or "", named[0] if named else ""]
        return [
            (queries, model.encode_query, prefixes[0]),
            (documents, model.encode_document, prefixes[-1]),
        ]

    def predict(self, pairs: pd.DataFrame, task: Task) -> pd.DataFrame:
        with self.running() as model:
            vectors = []
            for texts, encode, prefix in self._sides(pairs, task):
                places, distinct = pd.factorize(texts, sort=True)
                embedded = self._run(encode, list(distinct), prompt=prefix, convert_to_tensor=True)
                vectors.append(embedded.float().cpu()[places])
        return pd.DataFrame({"score": model.similarity_pairwise(*vectors).double().numpy()})

    def fits(self, pairs: pd.DataFrame, task: Task) -> np.ndarray:
        with self.running() as model:
            fits = np.ones(len(pairs), bool)
            for texts, _, prefix in self._sides(pairs, task):
                places, distinct = pd.factorize(texts)
                fits &= self._fit(model, list(distinct), prefix)[places]
        return fits


class CrossEncoder(SentenceModel):
    """It reads a pair whole. With one output it is a reranker, and with more a classifier."""

    library_class = "CrossEncoder"
    accepts = ("labels", "max_length")
    log_odds = True

    def __init__(self, model: Any, options: SubjectOptions) -> None:
        super().__init__(model, options)
        if isinstance(model, Checkpoint):
            is_classifier = "ForSequenceClassification" in model.architecture and model.outputs > 1
        else:
            is_classifier = model.num_labels > 1
        self.output_names = output_names_of(model) if is_classifier else ["score"]
        self.usual_task = None if is_classifier else RANKING.name
        self.goes_by_score = options.cutoff is not None  # and not by its likeliest label
        self.order: list[str] | None = None

    def ranks_as(self, likeliest: Task) -> Task:
        self.goes_by_score = True
        return task_of_outputs(self.output_names, self.options, likeliest)

    def _logits(self, model: Any, pairs: pd.DataFrame) -> np.ndarray:
        """A column for each label. A sigmoid is a softmax against zero."""
        texts = list(zip(pairs.text_a, pairs.text_b, strict=True))
        logits = self._run(model.predict, texts, activation_fn=lambda raw: raw)
        return np.column_stack([np.zeros(len(texts)), logits]) if logits.ndim == 1 else logits

    def predict(self, pairs: pd.DataFrame, task: Task) -> pd.DataFrame:
        import torch

        with self.running() as model:
            logits_of = partial(self._logits, model)
            if self.order is None:
                self.order, notes = check_order(
                    logits_of, task, self.output_names, self.options.labels, self.goes_by_score
                )
                self.notes.extend(notes)
            table = from_logits(logits_of(pairs), self.order, task)
        # A cut-off is on the scale of the library's own scores. A sigmoid's are probabilities,
        # which we keep as log-odds so that confident ones do not tie.
        if model.num_labels == 1 and not isinstance(model.activation_fn, torch.nn.Sigmoid):
            self.log_odds = False
            table["score"] = model.activation_fn(torch.tensor(table.score.to_numpy())).numpy()
        return table

    def fits(self, pairs: pd.DataFrame, task: Task) -> np.ndarray:
        with self.running() as model:
            return self._fit(model, list(zip(pairs.text_a, pairs.text_b, strict=True)), None)
