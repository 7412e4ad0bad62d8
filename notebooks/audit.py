# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: kernelspec,jupytext,-jupytext.text_representation
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Where is the shortcut in this data?
#
# A model takes a shortcut because its training data rewards it. This notebook looks for three kinds of reward: shared
# words, single words that give a label away, and labels that can be told from one of the two texts alone.
#
# Edit the next cell, or set its values from outside:
# `papermill notebooks/audit.ipynb out.ipynb -p data mine.csv`.

# %% tags=["parameters"]
data = "mnli"  # a name (mnli, qqp, squad_v2, arct...) or a file
split = "train"
task = None  # None lets the data settle it
dev = None  # what the baselines are scored on; None holds out a fifth of the data
diagnostic = None  # None is hans_all for NLI, and probes for paraphrase and questions
model = "google/bert_uncased_L-2_H-128_A-2"  # for the partial-input runs; None skips them
limit = 30_000  # the most pairs that the baselines are trained on
epochs = 2
seed = 1
learning_rate = 3e-4  # suits BERT-tiny; larger models need about 3e-5
out = "runs"
device = "auto"
precision = "auto"
allow_pickle = False

# %%
import pandas as pd

import lexnb
from lexnb import figures, tables

params = lexnb.parameters("audit", globals())
audit = lexnb.audit(params.data, params.split, params.task)
pairs, kind = audit.pairs, audit.task
print(f"{len(pairs):,} pairs for {kind.name}", pairs.attrs.get("partial", ""), sep="\n")

# %% [markdown]
# ## Does overlap pay?
#
# A heuristic *applies* to a pair when the judged text uses only the other's words (lexical overlap), is an unbroken
# run of them (subsequence), or is a subtree of the other's parse (constituent, counted if the file has parses). The
# pair *supports* the heuristic if it has the label that overlap suggests, and otherwise *contradicts* it. A choice
# between two texts has no such label, and then this section is empty.

# %%
audit.cases

# %% [markdown]
# Overlap need not be complete to pay. Look for one label that takes over toward the right.

# %%
figures.labels_by_overlap(audit.by_overlap) if kind.has_heur else None

# %% [markdown]
# The contradicting cases are all that can teach a model otherwise. Here the heuristic plays the model, so they are
# its errors, and come first. Read some: is the label right, and what does it turn on?

# %%
lexnb.explore(audit.report()) if audit.cases.contradicting.any() else print("There are no counter-examples.")

# %% [markdown]
# ## Which words give the label away?
#
# A cue is a word or a bigram that is in one text and not in the other. *Applicability* is the number of such pairs,
# *coverage* their share of the data, and *productivity* the share of them that has the label. *z* is how many standard
# errors that lies above the label's base rate. So many cues are tried that a z under 5 can be luck.

# %%
audit.cues.head(20)

# %%
print("Recorded in", audit.save(params.out))

# %% [markdown]
# ## How far does a model get without the whole pair?
#
# If no dev set was given, we hold one out. Pairs that share a text stay together, or a model could remember it.

# %%
if params.dev:
    train, held_out = pairs, params.dev.load(kind.name)
else:
    shared = pairs[kind.context[-1] if kind.context else ["text_a", "text_b"][1 - kind.claim]]
    chosen = shared.isin(shared.drop_duplicates().sample(frac=0.2, random_state=0))
    train, held_out = pairs[~chosen], pairs[chosen]
    held_out.attrs = {"name": f"{pairs.attrs['name']}/held out", "task": kind.name}
train = lexnb.load(train, limit=params.limit)
probing = params.diagnostic or {"nli": "hans_all", "choice": None}.get(kind.name, "probes")
recipe = params.model_dump(include={"epochs", "seed", "learning_rate", "out", "device", "precision", "allow_pickle"})
recipe |= {"task": kind.name, "train": train, "probe_at": [], "save_model": False}
runs, reports = {}, {}

# %% [markdown]
# One run reads everything, and the others are kept from part of it. Whatever they score above the commonest label
# comes from how the data was made, and not from the relation between the texts.

# %%
partial = [["warrant"], *([part, "warrant"] for part in kind.context)] if kind.context else [[f] for f in kind.fields]
if params.model:
    runs["everything"] = lexnb.finetune(params.model, evaluate=[held_out, probing] if probing else held_out, **recipe)
    for inputs in partial:
        runs[" and ".join(inputs)] = lexnb.finetune(params.model, inputs=inputs, evaluate=held_out, **recipe)
accuracy = {name: run.report(held_out.attrs["name"]).accuracy for name, run in runs.items()}

# %% [markdown]
# The last two baselines read no words at all. One knows how much the texts overlap; the other knows nothing.

# %%
if kind.has_heur:
    baseline = lexnb.overlap_only(train)
    on_dev = lexnb.diagnose(baseline, held_out, task=kind.name, threshold=0)
    reports["overlap only"] = lexnb.diagnose(baseline, probing, task=kind.name)
    for report in (on_dev, reports["overlap only"]):
        report.save(params.out, model=f"overlap only, from {len(train):,} {pairs.attrs['name']}")
    accuracy["overlap alone"] = on_dev.accuracy
accuracy["nothing: the commonest label"] = 100 * held_out.label.eq(train.label.mode()[0]).mean()
tables.Table(pd.Series(accuracy, name=f"accuracy on {len(held_out):,} pairs").rename_axis("reads").reset_index())

# %% [markdown]
# ## Does a model take the shortcut?
#
# This is the model that read everything (or, with no model, the overlap-only baseline) on the diagnostic set, by
# heuristic and subcase. A HEUR near 100 means that it answers by the shortcut alone. It is one seed.

# %%
if runs and probing:
    reports["model"] = runs["everything"].report()
tables.by_subcase([*reports.values()][-1]) if reports else None
