# %% [markdown]
# # A second shortcut: arguments
#
# After this chapter you can:
#
# - explain how a two-choice task is scored;
# - show that a score rests on a cue, by taking away what the task needs;
# - build a test set on which no such cue can help.
#
# ## The task
#
# The Argument Reasoning Comprehension Task (ARCT; Habernal et al., 2018) gives a **claim**, a **reason**, and two
# **warrants**. One warrant gets from the reason to the claim, and the other to its opposite. These are our own
# examples.

# %%
import pandas as pd
from IPython.display import Markdown

import lexnb
from lexnb import figures, tables

arguments = lexnb.load(
    pd.DataFrame(
        {
            "claim": ["Keep the ferry", "Close the old library"],
            "reason": ["The bridge opens in May.", "Its roof needs work."],
            "warrant0": ["the bridge does not take bikes", "the repair is cheap"],
            "warrant1": ["the bridge takes bikes", "the repair is not cheap"],
            "label": [0, 1],
        }
    )
)
tables.Table(arguments[["claim", "reason", "text_a", "text_b", "label"]])

# %% [markdown]
# With `task="choice"`, the model reads the claim and the reason with one warrant at a time, and gives each a score. A
# softmax over the two scores picks one. Overlap suggests no answer here, so there is no HEUR: only accuracy, where a
# coin gets 50.
#
# ## The cue
#
# In both of our examples, the right warrant is the one with "not". Niven and Kao (2019) found the same in ARCT. These
# are the strongest [cues](audit.ipynb) in its training set:

# %%
audits = {
    (run.record["data"]["name"], run.record["data"]["split"]): run.record
    for run in lexnb.runs(lexnb.recorded(), kind="audit")
}
tables.Table(audits["arct", "train"]["cues"]).drop(columns=["in", "base rate"])[:6]

# %% [markdown]
# And here is "not" in each split, beside their figures. *Productivity* is how often the warrant that has it is right.

# %% tags=["hide-input"]
found = pd.concat(
    pd.DataFrame(record["cues"]).assign(split=split, rows=record["data"]["size"])
    for (name, split), record in audits.items()
    if name == "arct"
).query("cue == 'not' or cue.str.startswith('not,')")
right = found.productivity.where(found.label == "right", 100 - found.productivity)
found["hits"] = found.applicability * right / 100
sums = pd.concat([found, found.assign(split="all")]).groupby(["split", "cue"])
sums = sums[["hits", "applicability", "rows"]].sum().reset_index()
sums["productivity"] = 100 * sums.hits / sums.applicability
sums["coverage"] = 100 * sums.applicability / sums.rows
theirs = lexnb.published("arct_not").assign(cue="not", source="Niven and Kao")
both = pd.concat([theirs, sums.assign(source="ours")]).set_index("split")
display(
    tables.Table(both.loc[theirs.split].reset_index())[
        ["split", "source", "cue", "productivity", "coverage"]
    ]
)
on_test = sums.query("split == 'test'").productivity.max()
bare, wide = sums.query("split == 'all'").itertuples()
Markdown(
    f"We do not reproduce their figures. The bare word covers only {bare.coverage:.0f}% of the arguments. With its "
    f"contractions it covers {wide.coverage:.0f}%, which is near theirs, but it is then right "
    f"{wide.productivity:.0f}% of the time, against their {theirs.productivity.iloc[-1]}%. We agree that it fades in "
    f"the test split, to {on_test:.0f}%: a model that beats chance there "
    "must have found other cues too."
)

# %% [markdown]
# ## Two tests
#
# **Take the argument away.** A model that sees only the warrants cannot know which one supports the claim. Whatever
# it scores above 50 comes from cues. `finetune` takes `inputs=["warrant"]`, `["reason", "warrant"]` or
# `["claim", "warrant"]`.
#
# **Mirror the test set.** Negate each claim, which makes the other warrant right, and keep both copies. Every cue in
# a warrant is then right exactly as often as it is wrong.

# %%
mirrored = arguments.assign(
    id=arguments.id + "-negated",
    claim=["Scrap the ferry", "Keep the old library"],
    label=arguments.label.map({"first": "second", "second": "first"}),
)
versions = {"original": arguments, "mirrored": pd.concat([arguments, mirrored])}
pd.concat(
    lexnb.audit(pairs).cues.query("cue == 'not'").assign(version=name)
    for name, pairs in versions.items()
)[["version", "cue", "applicability", "productivity"]]

# %% [markdown]
# ## BERT on both
#
# `params/arct.yaml` trains BERT-base, and scores it on the original test set and on Niven and Kao's mirrored, or
# *adversarial*, one. Their adversarial training set is the original with each pair of warrants in both orders. To a
# model that reads one warrant at a time, an epoch of it is just two epochs of the original. So we train on the original
# alone, and score each run on both test sets.
#
# Their figures are as the talk *How Powerful are BERTs?* shows them. They searched over rates and epochs, and most of
# their rows are BERT-large's. We fixed one setting beforehand and ran few seeds. A seed has *collapsed* if its dev
# accuracy is within 2 points of always picking the same side; it stays in the median.

# %% tags=["hide-input"]
results = lexnb.results(lexnb.recorded()).query("task == 'choice'")
last = results.query("stage == stage.max() and role != 'dev'").assign(
    model=lambda t: t.model.map(tables.paper_name),
    inputs=lambda t: t.variant.replace("", "all"),
    test=lambda t: t.source.map({"arct": "original"}).fillna("adversarial"),
)
ours = last.groupby(["test", "inputs", "model"]).agg(
    **{name: ("accuracy", name) for name in ("mean", "median", "max")},
    seeds=("seed", "size"),
    collapsed=("collapsed", "sum"),
)
beside = pd.concat(
    [
        lexnb.published("arct").assign(source="Niven and Kao"),
        ours.astype({"seeds": "Int64", "collapsed": "Int64"})
        .reset_index()
        .assign(source="ours"),
    ]
).sort_values(["test", "inputs"], ascending=False, kind="stable")
tables.Table(beside[["test", "inputs", "model", "source", *ours.columns]])

# %% [markdown]
# Each mark below is one seed. Hollow ones collapsed.

# %% tags=["hide-input"]
figure, (ax,) = figures.canvas(width=6.5, height=2.8)
for row in last.sort_values(["test", "inputs"]).itertuples():
    colour = figures.BLUE if row.test == "original" else figures.ORANGE
    style = {
        "color": colour,
        "markerfacecolor": "none" if row.collapsed else colour,
    }
    ax.plot(row.accuracy, f"{row.test} test set,\n{row.inputs}", "o", **style)
ax.axvline(50, color=figures.GREY, linestyle="--")
ax.set(xlabel="Accuracy of our BERT-base runs", ymargin=0.15)
display(figure)
median = ours["median"].droplevel("model")
Markdown(
    "On the original test set our median is "
    + ", and ".join(
        f"{value:.1f} with {name.replace('all', 'the whole argument')}"
        for name, value in median["original"].items()
    )
    + f". On the adversarial set the best of all our runs gets {ours['max']['adversarial'].max():.1f}. The original "
    f"test set has {last.pairs.min()} arguments, so one accuracy on it has a 95% margin of about "
    f"{98 / last.pairs.min() ** 0.5:.0f} points. We did not run the other two inputs."
)

# %% [markdown]
# Our runs are short, so check how far each got. A loss of 0.69 is a coin's. A model that has hardly fitted its training
# set scores low on the original test set too, and then its fall to chance on the adversarial one says little.

# %% tags=["hide-input"]
fitted = last.query("test == 'original'").sort_values(["inputs", "seed"])
curves = [lexnb.runs(path)[0].record["curve"]["loss"] for path in fitted.run]
fitted["final loss"] = [f"{pd.Series(curve[-10:]).mean():.2f}" for curve in curves]
tables.Table(fitted[["inputs", "seed", "final loss", "dev", "accuracy"]]).rename(
    columns={"accuracy": "original test"}
)

# %% [markdown]
# ## Summary
#
# A score means that a model does the task only if it falls when the task is made impossible, and holds when the cues
# are made useless. HANS does for overlap what the mirrored set does for "not".
#
# ## Exercises
#
# **1.** A rule picks the warrant with a negation, and tosses a coin where that does not settle it. What does it score
# on each split?

# %% tags=["solution"]
rule = sums[sums.cue != "not"]
tables.Table(
    rule.assign(accuracy=50 + rule.coverage * (rule.productivity - 50) / 100)
)[["split", "accuracy"]]

# %% [markdown]
# **2.** A model that understood an argument would get both of its mirrored copies right. How often does each of our
# runs do so? What must the warrant-only runs score?

# %% tags=["solution"]
rows = []
for row in last.query("test == 'adversarial'").itertuples():
    (run,) = lexnb.runs(row.run)
    examples = run.report(row.data).examples
    copies = examples.correct.groupby(examples.id.str.removesuffix("-adversarial"))
    rows.append([row.inputs, row.seed, 100 * copies.all().mean()])
# With the warrants alone both copies look the same, so exactly one is right.
tables.Table(rows, columns=["inputs", "seed", "both right"])
