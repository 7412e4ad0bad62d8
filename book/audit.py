# %% [markdown]
# # Where the shortcut comes from
#
# After this chapter you can:
#
# - count the pairs in a training set that reward a heuristic, and those that punish it;
# - rank the words that give a label away;
# - test whether a label can be told from half of a pair.
#
# ## Supporting and contradicting cases
#
# McCoy, Pavlick and Linzen (2019) name three heuristics, each narrower than the last. The hypothesis may use only the
# premise's words (**lexical overlap**), be an unbroken run of them (**subsequence**), or be a subtree of its parse
# (**constituent**). Such a pair **supports** the heuristic if it is entailed, and otherwise **contradicts** it.

# %%
import pandas as pd
from IPython.display import Markdown

import lexnb
from lexnb import figures, tables

three = pd.DataFrame(
    [
        ("The pilot woke the baker.", "entailment"),
        ("The twins woke the baker.", "non-entailment"),
        ("The baker woke the pilot.", "non-entailment"),
    ],
    columns=["hypothesis", "label"],
)
lexnb.audit(three.assign(premise="The pilot of the twins woke the baker.")).cases

# %% [markdown]
# The second hypothesis is a run of the premise's words, and is still not entailed. Now the real thing: this is
# `lexnb.audit("mnli")`, as `notebooks/audit` recorded it. Our copy has no parses, so constituents are not counted.

# %%
audits = {
    run.record["data"]["name"]: run.record
    for run in lexnb.runs(lexnb.recorded(), kind="audit")
}
mnli = audits["mnli"]
ours = pd.DataFrame(mnli["cases"]).assign(
    counted=f"ours: {mnli['data']['partial']}"
)
theirs = lexnb.published("mnli_cases").assign(counted="McCoy et al.: all rows")
tables.Table(pd.concat([ours, theirs]))

# %% tags=["remove-input"]
spaces, bare = ours.iloc[0], ours.iloc[1]
Markdown(
    f"The first row is McCoy et al.'s rule, under which a word with a full stop on it matches only itself. With "
    f"punctuation removed, {bare.supporting / spaces.supporting:.0f} times as many pairs qualify. Either way the "
    f"heuristic is right {bare.supporting / (bare.supporting + bare.contradicting):.0%} of the time or so, and only "
    f"**one training pair in {mnli['data']['size'] / bare.contradicting:.0f}** argues against it."
)

# %% [markdown]
# Overlap pays long before it is complete. Here is MNLI, and then QQP, where the paper's paraphrase models learn.

# %%
figures.labels_by_overlap(pd.DataFrame(mnli["by_overlap"]))

# %%
print("QQP:", audits["qqp"]["data"]["partial"])
figures.labels_by_overlap(pd.DataFrame(audits["qqp"]["by_overlap"]))

# %% [markdown]
# The two differ. In MNLI, entailment rises all the way. In QQP, low overlap all but rules out a paraphrase, while high
# overlap leaves the question open.
#
# The notebook opens the contradicting cases in the explorer. MNLI's text is not ours to publish, so here are those of
# lexnb's teaching corpus. The heuristic plays the model, and its errors are the counter-examples.

# %%
teaching = lexnb.audit({"data": "probes", "size": 2000})
lexnb.explore(teaching.report())

# %% [markdown]
# ## Words that give the label away
#
# Niven and Kao (2019) measure a **cue**, a word or a bigram, by three numbers. Its **applicability** is the number of
# pairs that have it in one text and not in the other. **Coverage** is their share of all pairs, and **productivity**
# is the share of them that the cue gets right. They did so for [a choice between two texts](arct.ipynb); for labelled
# pairs, we let the cue vote for the label that it most favours.
#
# A cue that occurs twice is easily right twice, so we rank by $z$, the number of standard errors by which productivity
# $\pi$ beats that label's base rate $p$, given applicability $\alpha$:
#
# $$z = \frac{\pi - p}{\sqrt{p(1 - p) / \alpha}}$$

# %%
cues = tables.Table(mnli["cues"])
cues[cues["in"] == "hypothesis"].groupby("label").head(3).drop(columns="in")

# %% [markdown]
# MNLI's writers were shown a premise and asked for a hypothesis with a given label. The quickest way to contradict a
# sentence is to negate it, and that habit is in the data.
#
# ## Half a pair
#
# If such words matter, a model should beat chance with no premise at all. Each BERT-tiny below was trained with
# `inputs=` set to one text, or to both. The overlap-only model reads no words: it looks up a pair's overlap in a table
# like the figure above.

# %%
results = lexnb.results(lexnb.recorded())
audited = results[
    (results.trained_on.str.startswith("30,000 mnli"))
    | results.model.str.startswith("overlap only")
]
scores = tables.accuracies(audited.query("data == 'mnli'"))
scores.rename(columns={"Median": "Accuracy"})[
    ["Model", "Trained on", "Scored on", "Accuracy", "Seeds"]
]

# %% tags=["remove-input"]
(whole,) = lexnb.runs(audited.query("kind == 'finetune'").run.iloc[0])
dev = audited.query("data == 'mnli'").groupby(["kind", "variant"]).accuracy.last()
Markdown(
    f"Always giving the commonest label scores {whole.about('mnli')['chance']:.1f}. The hypothesis alone gives "
    f"{dev['finetune', 'hypothesis only']:.1f} and overlap alone {dev['report', '']:.1f}, where the model that reads "
    f"everything gets {dev['finetune', '']:.1f}. Neither shortcut needs to know what the premise means."
)

# %% [markdown]
# ## Does a model take all three shortcuts?
#
# The whole of HANS has ten subcases for each heuristic. First, HEUR on each heuristic:

# %%
reports = {
    tables.paper_name(run.record["model"]): run.report("hans_all")
    for run in lexnb.runs(lexnb.recorded())
    if "hans_all" in [about["name"] for about in run.record.get("evaluate", [])]
}
slices = pd.concat(
    tables.by_subcase(report).assign(model=name) for name, report in reports.items()
)
slices.query("subcase == 'all'")[
    ["model", "heuristic", "consistent", "inconsistent", "heur"]
]

# %% [markdown]
# The two large checkpoints have mostly dropped lexical overlap, and still lean on the other two heuristics. A low HEUR
# on one shortcut says little about the next.
#
# Every pair of a subcase has the same label, so a subcase has only one of the two accuracies. For its HEUR we take the
# other from its heuristic as a whole. A name with `n` before the underscore is inconsistent, and one with `e` is
# consistent.

# %% tags=["hide-input"]
import seaborn as sns

grid = slices.query("subcase != 'all'").pivot_table(
    "heur", "subcase", "model", sort=False
)
figure, (ax,) = figures.canvas(width=8, height=9.5)
sns.heatmap(
    grid.rename(columns=lambda name: name.split("/")[-1].split(",")[0]),
    annot=True,
    fmt="z.0f",
    cmap="Oranges",
    vmin=0,
    vmax=100,
    cbar=False,
    ax=ax,
)
ax.set(xlabel="", ylabel="", title="HEUR by subcase")
figure

# %% [markdown]
# ## Summary
#
# The shortcut is a fair summary of the training data. To look for it in yours:
# `papermill notebooks/audit.ipynb out.ipynb -p data mine.csv`.
#
# ## Exercises
#
# **1.** Plant a cue: add "surely" to the hypothesis of one in fifty of the teaching corpus's entailed pairs. It is
# never wrong, so why does it not rank first?

# %% tags=["solution"]
planted = teaching.pairs.copy()
chosen = planted.query("label == 'entailment'").sample(frac=0.02, random_state=0)
planted.loc[chosen.index, "text_b"] = "Surely " + chosen.text_b
ranked = lexnb.audit(planted).cues.reset_index(names="rank")
ranked.query("rank < 3 or cue == 'surely'")  # it is always right, but covers little

# %% [markdown]
# **2.** Fit `lexnb.overlap_only` to teaching corpora with more and more counter-examples. At what share does it stop
# taking the shortcut, and is it then any better on `probes`?

# %% tags=["solution"]
rows = []
for share in (0.05, 0.25, 0.35, 0.45):
    corpus = lexnb.load("probes", "train", size=2000, counter_examples=share)
    report = lexnb.diagnose(lexnb.overlap_only(corpus), "probes")
    rows.append([f"{share:.0%}", report.consistent, report.inconsistent])
# Only once they are nearly as common as the supporting pairs; it stays near chance.
tables.Table(rows, columns=["counter-examples", "consistent", "inconsistent"])
