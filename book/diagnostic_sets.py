# %% [markdown]
# # Three diagnostic sets
#
# After this chapter you can:
#
# - name the diagnostic set for each of the paper's tasks, and say how it was made;
# - work out how large a difference in HEUR each set can detect;
# - judge how far the built-in probes can stand in for HANS.
#
# ## One shortcut, three tasks
#
# | Task | Trained on | Diagnosed on | How its pairs were made |
# |---|---|---|---|
# | Inference | MNLI | HANS (McCoy et al., 2019), the lexical overlap part | from templates |
# | Paraphrase | QQP | PAWS-QQP (Zhang et al., 2019) | by swapping words and translating back, then checked by people |
# | Reading comprehension | SQuAD 2.0 | ALSQA, new in the paper | by people, who reworded questions |
#
# The paper's figures 1 and 2 show examples from these sets. We do not republish their rows, so here are pairs of the
# same kinds from lexnb's own generator, `probes`.

# %%
import numpy as np
import pandas as pd
from IPython.display import Markdown

import lexnb
from lexnb import figures, tables

tasks = ["nli", "paraphrase", "answerability"]
examples = [
    lexnb.load("probes", task=task).groupby("label").head(1).assign(task=task)
    for task in tasks
]
tables.Table(pd.concat(examples)[["task", "text_a", "text_b", "label"]])

# %% [markdown]
# ## How much can each set see?
#
# These are the sizes in the paper's table 5.

# %%
sizes = lexnb.published("datasets").astype({"train": "Int64"})
tables.Table(sizes)

# %% [markdown]
# HEUR is a difference of two proportions, so its 95% margin follows from the sizes of the two halves:
#
# $$1.96 \sqrt{a (1 - a) / n_a + b (1 - b) / n_b}$$


# %%
def margin(consistent, inconsistent, pairs, percent_consistent):
    a, b, share = consistent / 100, inconsistent / 100, percent_consistent / 100
    return 196 * np.sqrt(
        a * (1 - a) / (pairs * share) + b * (1 - b) / (pairs * (1 - share))
    )


sets = {
    "nli": "hans",
    "paraphrase": "paws_qqp",
    "answerability": "alsqa",
    "span": "alsqa",
}
printed = (
    lexnb.published("heur")
    .assign(data=lambda t: t.task.map(sets))
    .merge(sizes, on="data", suffixes=("_", ""))
)
printed["margin"] = margin(
    printed.consistent,
    printed.inconsistent,
    printed.dev,
    printed.consistent_percent,
)
typical = printed.groupby("data").margin.median()
Markdown(
    f"At the paper's printed accuracies, a model's HEUR has a margin of about **{typical.alsqa:.0f} points on ALSQA** "
    f"and **{typical.paws_qqp:.0f} on PAWS-QQP**. On HANS it is {typical.hans:.0f}, if its pairs were independent."
)

# %% [markdown]
# They are not. McCoy et al. publish their BERT's predictions, and resampling its templates tells another story:

# %%
published_bert = lexnb.runs(lexnb.recorded(), model="BERT (McCoy et al.)")
bert = next(run for run in published_bert if run.about()["name"] == "hans").report()
bert

# %% [markdown]
# ## Models on these sets
#
# These are our diagnoses of public checkpoints and of published predictions. We trained none of them. `hans_all` adds
# HANS's [two other heuristics](audit.ipynb), and on `mnli`, an ordinary dev set, only high-overlap pairs count.

# %%
results = lexnb.results(lexnb.recorded())
public = results.query("kind == 'diagnose' and source.notna()")
tables.summary(public).drop(columns=["Task", "Seeds"])

# %% [markdown]
# ## Do the probes track HANS?
#
# HANS has been public since 2019, so a recent model may have trained on it. `probes` has its own templates and words.
# Each point below is one model at one stage, scored on both. For models that trained on some HANS pairs, only the
# subcases that they did not see count.

# %% tags=["hide-input"]
same = ["model", "setting", "seed", "stage"]
hans = results.query("data in ['hans', 'hans_unseen'] and not collapsed")
for run in lexnb.runs(lexnb.recorded(), kind="diagnose"):
    (row,) = run.rows()
    if row["data"] == "hans_all" and row["model"] not in set(hans.model):
        row["heur"] = run.report().by("heuristic").heur["lexical_overlap"]
        hans = pd.concat([hans, lexnb.results(run.path).assign(heur=row["heur"])])
both = hans.merge(
    results.query("data == 'probes'"), on=same, suffixes=("_hans", "_probes")
)
figure, (ax,) = figures.canvas(width=6.5, height=4.6)
for (model, rows), marker in zip(
    both.groupby("model"), figures.MARKERS, strict=False
):
    ax.plot(
        rows.heur_hans,
        rows.heur_probes,
        marker,
        alpha=0.7,
        label=tables.paper_name(model).split("/")[-1],
    )
ax.axline((0, 0), slope=1, color=figures.GREY, linewidth=1)
ax.set(xlabel="HEUR on HANS", ylabel="HEUR on probes")
figure.legend(loc="outside lower center", ncols=3, frameon=False)
display(figure)
dosed = both[both.trained_on_hans.str.contains("hans") & (both.heur_hans < 70)]
Markdown(
    f"The correlation is {both.heur_hans.corr(both.heur_probes):.2f}, and the two differ by "
    f"{(both.heur_hans - both.heur_probes).abs().mean():.0f} points on average. The {len(both)} points come from only "
    f"{both.model.nunique()} models and many sit in one corner, so this is a rough guide. Where training "
    f"on HANS's pairs has brought HEUR under 70 there, it is {(dosed.heur_probes - dosed.heur_hans).mean():.0f} points "
    "higher on `probes`, on average: HANS's unseen subcases still share its words and its style."
)

# %% [markdown]
# ## Summary
#
# HANS is large but has few templates. PAWS-QQP and ALSQA are natural but small. On any of them, a difference of a few
# points between two models may be noise.
#
# ## Exercises
#
# **1.** How many questions would ALSQA need for a margin of 2 points, for a model that scores 90 and 70?

# %% tags=["solution"]
round(
    (margin(90, 70, 1, 50) / 2) ** 2
)  # the margin shrinks with the square root of the size

# %% [markdown]
# **2.** Which subcases of HANS does McCoy et al.'s BERT get wrong nearly always?

# %% tags=["solution"]
figures.by_slice(bert)
