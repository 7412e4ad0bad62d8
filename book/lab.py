# %% [markdown]
# # Lab: teach a model to stop counting words
#
# In this lab you will:
#
# - find a shortcut in a training set;
# - fine-tune a small BERT, and catch it taking that shortcut;
# - measure how many counter-examples it needs before it lets go.
#
# ## Start the training
#
# This trains BERT-tiny four times, on two versions of a teaching corpus. Run it in a terminal, and carry on here:
#
# ```
# lexnb run classroom
# ```
#
# Until its results are there, this notebook uses the recorded ones.
#
# ## Find the shortcut

# %%
from pathlib import Path

import pandas as pd

import lexnb
from lexnb import figures, tables

train = lexnb.load("probes", "train", counter_examples=0.02)
train["overlap"] = [
    lexnb.overlap(a, b) for a, b in zip(train.text_a, train.text_b, strict=True)
]
tables.Table(train.sample(5, random_state=1)[["text_a", "text_b", "label"]])

# %% [markdown]
# **1.** Count the labels among the pairs whose overlap is 1, and among the others. What accuracy would a model reach
# by looking at overlap alone?

# %% tags=["solution"]
display(pd.crosstab(train.overlap == 1, train.label))
f"{((train.overlap == 1) == (train.label == 'entailment')).mean():.0%}"

# %% [markdown]
# **2.** Read five of the pairs that this rule gets wrong. These are the **counter-examples**. What would a model have
# to notice, to get them right?

# %% tags=["solution"]
tables.Table(
    train.query("overlap == 1 and label != 'entailment'").head(5)[
        ["text_a", "text_b", "subcase"]
    ]
)

# %% [markdown]
# ## Catch the model
#
# In one version of the corpus 2% of the pairs are counter-examples, and in the other 25%. Before you run the next
# cell, sketch the accuracy that you expect on consistent and on inconsistent pairs, epoch by epoch.

# %%
folder = (
    Path("runs/classroom")
    if Path("runs/classroom/tables").is_dir()
    else lexnb.recorded()
)
runs = [
    run
    for run in lexnb.runs(folder, kind="finetune")
    if "probes_" in run.record["train"][0]["name"]
]
results = pd.concat(map(lexnb.results, runs))
figures.accuracies_over_time(results)

# %% [markdown]
# **3.** Make a table of both models after the first and the last epoch. If you saw only the *Dev* column, what would
# you have missed?

# %% tags=["solution"]
tables.summary(results)[
    [
        "Trained on",
        "Epoch",
        "Dev",
        "Consistent",
        "Inconsistent",
        "HEUR",
        "Range",
        "Reading",
    ]
]

# %% [markdown]
# **4.** Is the difference between the two corpora larger than the difference between seeds? `run.report()` gives a
# run's report, and `lexnb.compare` takes lists of them.

# %% tags=["solution"]
names = ["probes_2%", "probes_25%"]
lexnb.compare(
    {
        name: [
            run.report() for run in runs if run.record["train"][0]["name"] == name
        ]
        for name in names
    }
)

# %% [markdown]
# ## Look at the errors
#
# Choose a run that was trained on `probes_25%`. Which constructions does it learn first, and which last? Some can be
# solved by one telling word, and others need word order.

# %%
lexnb.explore(runs, view="training")

# %% [markdown]
# **5.** The diagnostic pairs are new, but their templates are those of the training pairs. Has the model learnt word
# order, or these templates? If you have trained your own, try to fool it with a sentence of another shape:
#
# ```python
# lexnb.what_if(runs[0].path / "model", "nli", "The cat that the dog chased slept.", "The cat chased the dog.")
# ```
#
# ## Summary
#
# A model learns the cheapest rule that fits most of its data, and a dev set that is drawn like the training set
# cannot show which rule that was. [Larger models](larger.ipynb) takes this to real data.
