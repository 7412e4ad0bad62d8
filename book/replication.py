# %% [markdown]
# # Does it replicate?
#
# After this chapter you can:
#
# - say which of the paper's claims our runs support, and which they leave untested;
# - check a paper's tables against themselves.
#
# ## The rules
#
# The verdicts below are computed from the results folder, by these rules.
#
# - A comparison counts only if both models are **well above chance on the dev set**: at least 50 on NLI's three
#   labels, and 60 on the other tasks' two.
# - The [laptop-scale runs](larger.ipynb), which are not the paper's protocol, count only on the HANS subcases that
#   were not added to their training data, and on `probes`. Every [dose](remedies.ipynb) counts; other remedies do not.
# - A change in HEUR of under 5 points is no change. A claim is *supported* if HEUR falls in every comparison, *not
#   supported* if it falls in none, and otherwise *mixed*.

# %% tags=["hide-input"]
import os

import numpy as np
import pandas as pd
from IPython.display import Markdown

import lexnb
from lexnb import tables

folder = os.environ.get("LEXNB_RESULTS") or lexnb.recorded()
ours = tables.over_seeds(
    lexnb.results(folder).query("kind == 'finetune' and variant == ''")
)
ours = ours[~ours.trained_on.str.contains("probes") & (ours.data != "hans_seen")]
ours = ours[ours.dev >= np.where(ours.task == "nli", 50, 60)].assign(
    model=lambda t: t.model.map(tables.paper_name)
)
printed = lexnb.published("heur").assign(
    stage=lambda t: t.stage.map({"early": 1, "late": 6}), trained_on="", data=""
)
printed["seeds"] = tables.PAPER_SEEDS
sizes = lexnb.published("models").assign(model=lambda t: t.family + " " + t.variant)
sizes = sizes[["model", "family", "million_parameters"]]


def steps(table, along, same):
    """The change in HEUR and in accuracy from each row to the next one along a column."""
    table = (
        table.query("stage in [1, 6]")
        .assign(balanced=lambda t: (t.consistent + t.inconsistent) / 2)
        .merge(sizes, on="model")
        .sort_values(along, kind="stable")
    )
    groups = table.groupby(["task", "trained_on", "data", *same])
    changes = (
        groups[["heur", "balanced", "dev"]]
        .diff()
        .assign(seeds=groups.seeds.transform("min"))
    )
    return (
        table[["task", "model", "trained_on", "data", "stage"]]
        .join(changes)
        .dropna()
    )


def evidence(changes):
    if changes.empty:
        return "no two runs that are well above chance"
    return (
        f"HEUR falls by 5 or more in {(changes.heur <= -5).sum()} of {len(changes)} comparisons (median change "
        f"{changes.heur.median():.1f}, dev {changes.dev.median():+.1f}; fewest seeds {changes.seeds.min()})"
    )


def verdict(holds):
    return (
        "not tested"
        if holds.empty
        else "supported"
        if holds.all()
        else "mixed"
        if holds.any()
        else "not supported"
    )


size = {"along": "million_parameters", "same": ["family", "stage"]}
time = {"along": "stage", "same": ["model"]}
rows = []
for spans in (False, True):
    for claim, how in {
        "Larger models lean less on overlap": size,
        "Longer training helps": time,
    }.items():
        theirs, mine = (
            steps(table[(table.task == "span") == spans], **how)
            for table in (printed, ours)
        )
        claim += " in span prediction" * spans
        rows.append(
            [claim, evidence(theirs), evidence(mine), verdict(mine.heur <= -5)]
        )

# %% [markdown]
# Two claims remain. Dev accuracy is said to hide these changes: we ask that it move less than a fifth as far as HEUR
# does. And size is said to help most on improbable sentences: from base to large, we ask that the two groups'
# intervals not meet. Where they all do, the result is *inconclusive*. The changes are in means, and in the recorded run
# [one sentence carries BERT-large's](perplexity.ipynb).

# %% tags=["hide-input"]
theirs, mine = (
    pd.concat([steps(table, **size), steps(table, **time)]).query("heur <= -5")
    for table in (printed, ours)
)
hidden = [table.dev.abs() < table.heur.abs() / 5 for table in (theirs, mine)]
counts = [
    f"It hides {holds.sum()} of {len(holds)} falls"
    if len(holds)
    else "no falls to judge"
    for holds in hidden
]
rows.append(["Dev accuracy does not show it", *counts, verdict(hidden[1])])

studies = [
    run
    for run in lexnb.runs(folder, kind="likelihood")
    if run.record["data"]["name"] == "wikipedia"
]
outcome, found = "not tested", "not run"
if studies:
    largest = max(studies, key=lambda run: run.record["data"]["size"]).record
    gains = pd.DataFrame(largest["summary"]).assign(
        model=lambda t: t.model.map(tables.paper_name)
    )
    gains = gains[gains.model.str.endswith("large")].pivot(
        index="model", columns="group"
    )
    holds = gains.high.improbable < gains.low.probable
    clear = holds | (gains.low.improbable > gains.high.probable)
    outcome = verdict(holds) if clear.any() else "inconclusive"
    found = "; ".join(
        f"{name} {g.improbable:+.0f}% against {g.probable:+.0f}%"
        for name, g in gains.change.iterrows()
    )
    found += f" ({largest['data']['size']:,} sentences)"
table_2 = (
    lexnb.published("perplexity").query("model.str.endswith('large')").itertuples()
)
claimed = "; ".join(
    f"{g.model} {g.improbable_change:+.0f}% against {g.probable_change:+.0f}%"
    for g in table_2
)
rows.append(["Size helps most on improbable sentences", claimed, found, outcome])

# %% [markdown]
# ## The verdicts

# %% tags=["remove-input"]
verdicts = tables.Table(rows, columns=["Claim", "The paper's", "Ours", "Verdict"])
verdicts[["Claim", "Verdict", "Ours", "The paper's"]].rename(
    columns={"Ours": "Our evidence", "The paper's": "The paper's evidence"}
)

# %% [markdown]
# A verdict is only as strong as its seeds and its data. These are all of our comparisons of early with late, and of
# one size with the next. Two cautions: the paper's own BERT-tiny barely moves either; and at laptop scale a model is
# still learning the task after its short first epoch, so its dev accuracy moves more than in the paper's protocol.

# %% tags=["hide-input"]
comparisons = pd.concat(
    [
        steps(ours, **time).assign(step="early to late"),
        steps(ours, **size).assign(
            step=lambda t: t.stage.map(
                {1: "one larger, early", 6: "one larger, late"}
            )
        ),
    ]
).drop(columns="stage")
changes = {name: f"change in {name}" for name in ("balanced", "dev")}
display(
    tables.Table(comparisons.rename(columns=changes | {"heur": "change in HEUR"}))
)
falls = comparisons.query("heur <= -5")
Markdown(
    f"A fall in HEUR [need not be progress](limits.ipynb). Balanced accuracy rises by 5 or more in "
    f"{(falls.balanced >= 5).sum()} of these {len(falls)} falls."
)

# %% [markdown]
# ## Reading the paper closely
#
# Each printed HEUR should be the difference of the two accuracies beside it. These are off by more than rounding:

# %%
printed["derived"] = printed.consistent - printed.inconsistent
wrong = printed[(printed.derived - printed.heur).abs() > 0.15]
tables.Table(
    wrong[
        ["task", "model", "stage", "consistent", "inconsistent", "heur", "derived"]
    ]
)

# %% [markdown]
# And each printed change should be the late HEUR minus the early one:

# %%
printed["derived"] = printed.groupby(["task", "model"]).heur.diff()
tables.Table(
    printed[(printed.derived - printed.change).abs() > 0.15][
        ["task", "model", "change", "derived"]
    ]
)

# %% tags=["remove-input"]
larger, longer = steps(printed, **size), steps(printed, **time)
electra = printed.query("task == 'span' and stage == 6").set_index("model").dev
alsqa = (
    lexnb.runs(lexnb.recorded(), model="deepset/roberta-base-squad2")[0]
    .report()
    .summary
)
Markdown(f"""
- Larger is not always better: HEUR rises in {(larger.heur > 0).sum()} of {len(larger)} steps in size. Nor is longer:
  it rises in {(longer.heur > 0).sum()} of {len(longer)} rows.
- ALSQA is given as 365 questions, and as 190 + 174. The released file has {alsqa["n_consistent"]} +
  {alsqa["n_inconsistent"]}. Four answerable rows exceed 512 tokens, and leaving them out gives 365. lexnb scores all
  of them, except in `params/paper.yaml`.
- Appendix F.2 says that ELECTRA-base beats ELECTRA-large on the dev set. Table 8 has {electra["ELECTRA base"]} against
  {electra["ELECTRA large"]}.
- The introduction names ALBERT, where the experiments use ELECTRA.
""")

# %% [markdown]
# Earlier chapters add two points: [BERT-base's fall in HEUR brings almost no balanced accuracy](limits.ipynb), and
# several of the reported effects are smaller than [the margins of ALSQA and PAWS-QQP](diagnostic_sets.ipynb).
#
# ## Joining a pair into one string
#
# BERT is trained with a segment id on each token, which says whether it belongs to the first text or the second. The
# evaluation script that was released with the paper joins the two texts into one string, and so gives every token the
# first id. Whether the printed figures came from that script is unknown. This cell measures what it does to one of our
# laptop-scale BERT-base runs. It needs that run's weights (`lexnb run cpu --only 27 -p save_model true`), so the book
# reads its recorded result.

# %% tags=["skip-execution"]
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

(weights,) = lexnb.runs("runs/cpu", model="google-bert/bert-base-uncased", seed=1)
model = AutoModelForSequenceClassification.from_pretrained(weights.path / "model")
tokenizer = AutoTokenizer.from_pretrained(weights.path / "model")


@torch.no_grad()
def joined(pairs):
    outputs = (
        model(**tokenizer(f"{a} {tokenizer.sep_token} {b}", return_tensors="pt"))
        for a, b in pairs
    )
    return [
        model.config.id2label[output.logits.argmax().item()] for output in outputs
    ]


data = {"data": "hans", "limit": 1000}
lexnb.diagnose(model, data, tokenizer=tokenizer).save(
    "runs/cpu", model="BERT base, as a pair", seed=1
)
lexnb.diagnose(joined, data).save("runs/cpu", model="BERT base, joined", seed=1)

# %% tags=["hide-input"]
reports = {
    name: lexnb.runs(lexnb.recorded(), model=name)[0].report()
    for name in ("BERT base, as a pair", "BERT base, joined")
}
shown = ["system", "consistent", "inconsistent", "heur", "change", "low", "high"]
display(lexnb.compare(reports)[shown])
paired, one_string = reports.values()
differ = (paired.examples.prediction != one_string.examples.prediction).mean()
Markdown(
    f"The same weights, on the same {len(paired.examples):,} pairs, change their answer on {differ:.0%} of them. HEUR "
    f"goes from {paired.heur:.1f} to {one_string.heur:.1f}, and balanced accuracy from "
    f"{paired.balanced_accuracy:.1f} to {one_string.balanced_accuracy:.1f}. `low` and `high` bound the change, at 95% "
    "over pairs."
)

# %% [markdown]
# So the way a pair is encoded can move HEUR as far as size or training does. This is one seed of a model that saw
# few pairs, and one that was trained on all of MNLI may depend less on its segment ids. It does not show that the
# paper's figures are affected. RoBERTa has no segment ids to lose.
#
# ## Exercises
#
# **1.** Correct the misprinted HEUR of RoBERTa-large. Is it still the paper's best NLI model?

# %% tags=["solution"]
nli = printed.query("task == 'nli'").assign(
    heur=lambda t: t.consistent - t.inconsistent
)
tables.Table(nli.nsmallest(3, "heur")[["model", "stage", "heur"]])

# %% [markdown]
# **2.** Apply this chapter's rule to the paper's own evidence on longer training, one task at a time.

# %% tags=["solution"]
{
    task: verdict(changes.heur <= -5)
    for task, changes in steps(printed, **time).groupby("task")
}
