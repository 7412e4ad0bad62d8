"""Fine-tuning: lexnb and `Trainer`, on the same batches of 32."""

import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
import transformers
from common import DEVICE, PRECISION, Timing, forward_flops, now
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers.trainer_pt_utils import LengthGroupedSampler

import lexnb
from lexnb.data.tasks import NLI, get_task
from lexnb.models import hub
from lexnb.models.devices import autocast
from lexnb.models.options import ModelOptions, Recipe
from lexnb.models.predictors import HEADS, for_training
from lexnb.models.train.training import Trainer

BATCH = 32
POOL = 12_800  # the MNLI pairs that batches are drawn from
SIZES = {"tiny": (2, 128), "base": (12, 768), "large": (24, 1024)}  # layers, and their width
VOCABULARY = 30_522
RANDOM_STEPS = 50
PAPERS_EPOCHS = 1500  # of so few batches make a run as long as the paper's, which is compiled


def on_mnli(who, model, steps):
    """A pretrained model on real pairs, after two batches of warm-up."""
    head = for_training(hub.resolve(model), NLI, ModelOptions())
    encoded = head.encode(lexnb.load("mnli", "train", limit=POOL))
    batches = np.random.default_rng(0).permutation(POOL).reshape(-1, BATCH)
    warm_up, batches = batches[:2], batches[2 : 2 + steps]
    if who == "lexnb":
        return time_lexnb(head, encoded, warm_up, batches, Recipe())
    if who == "Trainer, grouped by length":
        batches = grouped_by_length(encoded, steps)
    return {who: time_trainer(head, encoded, warm_up, batches)}


def grouped_by_length(encoded, steps):
    """Some of the batches that Trainer's grouping makes, evenly spaced from short to long."""
    torch.manual_seed(0)
    lengths = encoded.tokens.lengths
    batches = np.reshape(list(LengthGroupedSampler(BATCH, lengths=lengths.tolist())), (-1, BATCH))
    batches = batches[np.argsort(lengths[batches].max(axis=1))]
    return batches[((np.arange(steps) + 0.5) * len(batches) / steps).astype(int)]


def on_random_weights(who, size, task_name):
    """It needs no download and no data. Two passes of warm-up let every graph be captured."""
    task = get_task(task_name)
    layers, width = SIZES[size]
    config = transformers.BertConfig(
        vocab_size=VOCABULARY,
        num_hidden_layers=layers,
        hidden_size=width,
        num_attention_heads=width // 64,
        intermediate_size=4 * width,
        num_labels=len(task.labels),
    )
    head_class = HEADS[task.head]
    model = getattr(transformers, f"AutoModelFor{head_class.auto}").from_config(config).to(DEVICE)
    head = head_class(model, number_tokenizer(), task, ModelOptions())
    encoded = head.encode(random_pairs(task))
    batches = np.arange(RANDOM_STEPS * BATCH).reshape(-1, BATCH)
    warm_up = np.concatenate([batches, batches])
    if who == "Trainer":
        return {who: time_trainer(head, encoded, warm_up, batches)}
    recipe = Recipe()
    if who == "lexnb, in a long run":
        recipe = replace(recipe, epochs=PAPERS_EPOCHS)
    return time_lexnb(head, encoded, warm_up, batches, recipe, plain=who == "lexnb, plain")


def number_tokenizer():
    words = Tokenizer(models.WordLevel({str(word): word for word in range(VOCABULARY)}, "0"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="0", cls_token="1"
    )


def random_pairs(task):
    """Numbers for words, with about the lengths of MNLI's pairs or of SQuAD's windows."""
    rng = np.random.default_rng(0)
    median, spread = (156, 0.4) if task.head == "span" else (36, 0.47)
    lengths = rng.lognormal(np.log(median), spread, RANDOM_STEPS * BATCH).astype(int)
    texts = [
        " ".join(map(str, rng.integers(2, VOCABULARY, length - 1)))
        for length in lengths.clip(4, 384)
    ]
    pairs = pd.DataFrame({"text_a": "1", "text_b": texts})
    pairs["id"] = pairs.index.astype(str)
    pairs["label"] = rng.choice(task.labels, len(pairs))
    pairs["answers"] = [{"text": [text.split()[0]], "answer_start": [0]} for text in texts]
    return pairs


def time_lexnb(head, encoded, warm_up, batches, recipe, plain=False):
    trainer = Trainer(head, encoded, recipe)
    if not plain:
        trainer.choose_step()
    for rows in warm_up:
        trainer.train_step(rows)
    started = now()
    for rows in batches:
        trainer.train_step(rows)
    seconds = now() - started
    assert trainer.losses.isfinite().all()
    flops = 3 * forward_flops(head.model.config, encoded.tokens.lengths[batches.ravel()])
    return {f"lexnb, {trainer.hardware()['step']}": Timing(batches.size, seconds, flops)}


def time_trainer(head, encoded, warm_up, batches):
    """With dynamic padding, fused AdamW, and the precision that lexnb takes."""
    examples = []
    for row in np.concatenate([warm_up, batches]).ravel():
        tokens = encoded.tokens.take(np.array([row]))
        example = {"input_ids": tokens.ids.tolist()}
        target = encoded.targets[row]
        if head.task.head == "span":
            example.update(start_positions=int(target[0]), end_positions=int(target[1]))
        else:
            example["label"] = int(target.argmax())
        examples.append(example)
    marks = []

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, _arguments, state, _control, **_others):
            if state.global_step in (len(warm_up), state.max_steps):
                marks.append(now())

    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=BATCH,
            num_train_epochs=1,
            bf16=PRECISION == "bfloat16",
            use_cpu=DEVICE.type == "cpu",
            train_sampling_strategy="sequential",
            save_strategy="no",
            logging_strategy="no",
            disable_tqdm=True,
        )
        transformers.Trainer(
            head.model,
            arguments,
            train_dataset=examples,
            processing_class=head.tokenizer,
            callbacks=[Clock()],
        ).train()
    return Timing(batches.size, marks[1] - marks[0])


def whole_run(who, model, size):
    """One epoch, from a model's name to its saved weights. lexnb also evaluates, on 24 pairs."""
    pairs = lexnb.load("mnli", "train", limit=size)
    with tempfile.TemporaryDirectory() as folder:
        started = now()
        if who == "lexnb":
            evaluate = {"data": "probes", "limit": 24}
            lexnb.finetune(model, train=pairs, evaluate=evaluate, epochs=1, probe_at=[], out=folder)
        else:
            padded_loop(hub.resolve(model).path, pairs, folder)
        return {who: Timing(size, now() - started)}


def padded_loop(path, pairs, folder):
    """Each batch is padded to its longest pair."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(path)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(path, num_labels=3)
    optimizer = torch.optim.AdamW(model.to(DEVICE).train().parameters(), 2e-5, fused=True)
    shuffled = pairs.sample(frac=1, random_state=0)
    for start in range(0, len(pairs), BATCH):
        batch = shuffled[start : start + BATCH]
        inputs = tokenizer(
            list(batch.text_a), list(batch.text_b), padding=True, return_tensors="pt"
        )
        inputs["labels"] = torch.tensor([NLI.labels.index(label) for label in batch.label])
        with autocast(DEVICE, PRECISION):
            loss = model(**inputs.to(DEVICE)).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
