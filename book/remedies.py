# %% [markdown]
# # Remedies
#
# After this chapter you can:
#
# - test whether a larger model learns from fewer counter-examples;
# - write a second task, a teacher or a product of experts as a hook of `finetune`;
# - tell a remedy that works from one that moves the bias elsewhere.
#
# ## The set-up
#
# **This is not the paper's protocol.** Every run here is [at laptop scale](larger.ipynb): a small sample of MNLI, for
# six epochs. A remedy and its plain run share their model, their MNLI pairs and their seed. `notebooks/remedies` has
# the code, and `lexnb run remedies` records it all.

# %%
import numpy as np
import pandas as pd
from IPython.display import Markdown

import lexnb
from lexnb import figures, tables

results = lexnb.results(lexnb.recorded())
results = results[
    results.trained_on.str.startswith("3,000 mnli")
    & results.model.map(tables.paper_name).isin(["BERT tiny", "RoBERTa base"])
    & results.data.isin(["hans_unseen", "probes"])
    & (results.stage >= 1)
].assign(
    dose=lambda t: t.trained_on.str.extract(r"\+ (\d+)")[0].fillna("0").astype(int)
)
plain = results.query("variant == '' and dose == 0")
results = results.merge(plain[["model", "seed"]].drop_duplicates())  # equal seeds

# %% [markdown]
# ## More counter-examples
#
# The paper suggests why size helps: a larger model can learn from a group that is too rare for a smaller one. If so,
# it should need a smaller **dose** of overlap pairs before it lets go. Half of a dose are counter-examples, and all are
# passives or conjunctions from HANS's training set. We score only the other constructions.

# %% tags=["hide-input"]
doses = tables.over_seeds(results.query("variant == '' and data == 'hans_unseen'"))
doses = doses.merge(results[["trained_on", "dose"]].drop_duplicates())
doses["model"] = doses.model.map(tables.paper_name)
figure, axes = figures.canvas(2, 2, 8, 6, sharex=True, sharey="row")
colours = [figures.GREY, "#56B4E9", figures.BLUE, figures.ORANGE]
for column, (model, runs) in enumerate(doses.groupby("model")):
    for i, (dose, line) in enumerate(runs.sort_values("stage").groupby("dose")):
        style = {"color": colours[i], "marker": figures.MARKERS[i]}
        axes[column].plot(line.stage, line.heur, label=dose, **style)
        axes[column].fill_between(
            line.stage,
            line.lowest,
            line.highest,
            color=colours[i],
            alpha=0.15,
            lw=0,
        )
        axes[column + 2].plot(line.stage, line.dev, **style)
    seeds = int(runs.seeds.min())
    axes[column].set_title(f"{model}, {seeds} seed{'s' * (seeds > 1)}")
    axes[column + 2].set_xlabel("Epoch")
axes[0].set_ylabel("HEUR on unseen subcases")
axes[2].set_ylabel("Dev accuracy")
figure.legend(
    *axes[0].get_legend_handles_labels(),
    title="Pairs added",
    loc="outside lower center",
    ncols=4,
    frameon=False,
)
figure

# %% [markdown]
# Bands span the seeds. These are the last points of those lines, with both accuracies:

# %% tags=["hide-input"]
late = doses.query("stage == 6").sort_values(["model", "dose"])
late = late.assign(balanced=(late.consistent + late.inconsistent) / 2)
shown = ["dev", "consistent", "inconsistent", "heur", "balanced", "seeds"]
display(tables.Table(late[["model", "dose", *shown, "reading"]]))
Markdown(
    " ".join(
        f"{model}'s balanced accuracy goes from {rows.balanced.iloc[0]:.1f} with nothing added to "
        f"{rows.balanced.iloc[-1]:.1f} with {rows.dose.iloc[-1]} pairs, and its dev accuracy is at most "
        f"{rows.dev.max():.1f}."
        for model, rows in late.groupby("model")
    )
)

# %% [markdown]
# Read HEUR with the balanced accuracy: a small dose can close the gap just by making the model unsure of every pair
# that overlaps. And read the lower panels before you credit size. A model that is near chance on the dev set has not
# learnt the task at all, so it would fail on a rare group whatever the paper's explanation is worth. The two models
# also differ in their pretraining, and not only in size.
#
# ## Three remedies that need no counter-examples
#
# Each is a `lexnb.Hook`: a loss, with whatever it needs.
#
# **A second task.** MT-DNN (Liu et al., 2019) gives one encoder a head for each task, and shuffles their batches
# together. Our second task is PAWS-Wiki, whose labels turn on word order.
#
# ```python
# def loss(batch):
#     logits = batch.head(batch.features) if batch.is_extra else batch.logits
#     return surprise(logits, batch.gold)  # the plain cross-entropy
#
# lexnb.Hook("multi-task", loss, extra=paws, head=lambda width: torch.nn.Linear(width, 2))
# ```
#
# **A robust teacher.** The student is trained to give roberta-large-mnli's probabilities in place of the labels. That
# teacher [hardly takes the shortcut](diagnostic_sets.ipynb). But it is asked only about the student's own pairs, which
# it was itself trained on.
#
# ```python
# def loss(batch):
#     return -(batch.targets * batch.logits.log_softmax(-1)).sum(-1)
#
# lexnb.Hook("distilled", loss, targets=teachers_probabilities)
# ```
#
# **A product of experts.** In training, the model's probabilities $p$ are multiplied by those of the
# [overlap-only model](audit.ipynb), $b$. The model is scored alone.
#
# $$\hat p = \mathrm{softmax}(\log\, p + \log\, b)$$
#
# To see what that does, take a model that is undecided, and an expert that is 90% sure of entailment. The pull of a
# pair on the model is one minus the probability of its label.

# %%
model, expert = np.full(3, 1 / 3), np.array([0.9, 0.05, 0.05])
product = model * expert / (model * expert).sum()
pulls = {"plain": 100 * (1 - model[:2]), "with the expert": 100 * (1 - product[:2])}
tables.Table({"pair": ["supporting", "contradicting"]} | pulls)

# %% [markdown]
# The pairs that reward the shortcut almost stop teaching, and the counter-examples teach more.
#
# ## Did they help?

# %% tags=["hide-input"]
tried = results.query("dose == 0 and model.str.endswith('roberta-base')")
tried = tried.assign(remedy=tried.variant.replace("", "plain"))
medians = tables.over_seeds(tried).merge(
    tried[["trained_on", "remedy"]].drop_duplicates()
)
medians = medians.assign(balanced=(medians.consistent + medians.inconsistent) / 2)
medians = medians.sort_values(["trained_on", "stage"])
figure, axes = figures.canvas(3, width=9, height=3.9)
for i, (remedy, rows) in enumerate(medians.groupby("remedy", sort=False)):
    style = {"color": colours[i], "marker": figures.MARKERS[i]}
    hans, probes = (rows[rows.data == name] for name in ("hans_unseen", "probes"))
    axes[0].plot(hans.stage, hans.heur, label=remedy, **style)
    axes[1].plot(probes.stage, probes.heur, **style)
    axes[2].plot(hans.stage, hans.dev, **style)
for ax, title in zip(
    axes, ["HEUR, HANS", "HEUR, probes", "Dev accuracy"], strict=True
):
    ax.set(title=title, xlabel="Epoch")
for ax in axes[:2]:
    ax.set_ylim(min(0, medians.heur.min()) - 3, 103)
figure.legend(loc="outside lower center", ncols=2, frameon=False)
figure.suptitle("RoBERTa-base")
display(figure)
final = medians.query("stage == 6").sort_values("data", kind="stable")
tables.Table(final[["remedy", "data", *shown]])

# %% tags=["remove-input"]
scores = final.set_index(["remedy", "data"])[["heur", "balanced", "dev"]]
changes = (
    scores.drop("plain", level="remedy")
    .sub(scores.loc["plain"], level="data")
    .unstack()
)
remedied = final.query("remedy != 'plain' and data == 'hans_unseen'")
(mnli,) = [
    run.record for run in lexnb.runs(lexnb.recorded(), kind="audit", model="mnli")
]
rate = mnli["cases"][1]["contradicting"] / mnli["data"]["size"]
Markdown(
    "The change from the plain run, on HANS and then on `probes`:\n\n"
    + "\n".join(
        f"- {name}: HEUR {row.heur.hans_unseen:+z.1f} and {row.heur.probes:+z.1f}; balanced accuracy "
        f"{row.balanced.hans_unseen:+z.1f} and {row.balanced.probes:+z.1f}; dev accuracy {row.dev.probes:+z.1f}"
        for name, row in changes.iterrows()
    )
    + f"\n\nOn HANS, {(remedied.reading == 'leans on overlap').sum()} of the {len(remedied)} still lean on overlap. "
    f"They had little to work with: at MNLI's rate, these training pairs hold about {3000 * rate:.0f} counter-examples "
    "for an expert to stress or a teacher to explain. With the whole of MNLI the result may differ."
    + f"\n\n**Seeds for each: {final.seeds.min()}.** [Seeds alone can move HEUR by tens of points](limits.ipynb), so "
    'these are first looks, and no ranking. `lexnb run remedies -p seed "[1,2,3]"` adds more.'
)

# %% [markdown]
# ## Summary
#
# Judge a remedy against a plain run on the same data and seeds, on constructions that it never saw, with dev accuracy
# and both accuracies beside HEUR.
#
# ## Exercises
#
# **1.** Compare RoBERTa-base at each dose with its plain run, using `lexnb.compare`. The intervals are narrow. Why do
# they not settle which dose is best?

# %% tags=["solution"]
roberta = results.query("variant == '' and model.str.endswith('roberta-base')")
folders = roberta.query("seed == 1").groupby("dose").run.last()
reports = {
    f"dose {dose}": lexnb.runs(folder)[0].report("hans_unseen")
    for dose, folder in folders.items()
}
# They are over pairs, and so compare these models. Another seed gives other models.
lexnb.compare(reports)[["system", "heur", "change", "low", "high", "over"]]

# %% [markdown]
# **2.** Which constructions did the largest dose reach, and which not?

# %% tags=["solution"]
by_dose = {name: report.by("subcase").accuracy for name, report in reports.items()}
tables.Table(pd.DataFrame(by_dose).reset_index())
