# %% [markdown]
# # How ALSQA was made
#
# After this chapter you can:
#
# - measure the overlap between a question and a passage;
# - build a diagnostic set from your own passages;
# - test whether wording alone changes a model's answer.
#
# ## Content overlap
#
# A passage is long, and every question shares *the* with it. So for reading comprehension the paper compares
# **content words**, reduced to their lemmas. Its footnote 2 leaves out function words and names, while its appendix A
# leaves out named entities, determiners and question words. lexnb follows the appendix, using spaCy. An answerable
# question is compared with the answer's sentence and its two neighbours, and an unanswerable one with the whole
# passage. Above 0.85 is High, 0.4 or less is Low, and the rest is Medium.
#
# In this example the content lemmas are written out.

# %%
import numpy as np
from IPython.display import Markdown

import lexnb
from lexnb import figures

passage = {
    "ferry",
    "carry",
    "cow",
    "across",
    "flood",
    "valley",
}  # A ferry carried the cows across the flooded valley.
questions = {
    "Which vessel moved the livestock?": {"vessel", "move", "livestock"},
    "What carried the cows across the valley?": {
        "carry",
        "cow",
        "across",
        "valley",
    },
}
{
    text: len(lemmas & passage) / min(len(lemmas), len(passage))
    for text, lemmas in questions.items()
}

# %% [markdown]
# ## From Low to High
#
# The authors picked Low questions from SQuAD 2.0's dev set. Crowd workers reworded each until a checker called it
# High, keeping its meaning, or skipped it and said why. The checker was not released; `notebooks/alsqa` is lexnb's
# version, for any passages in SQuAD's format.
#
# Every ALSQA question keeps its SQuAD id, so we can set it beside its original.

# %% tags=["hide-input"]
runs = lexnb.runs(lexnb.recorded(), model="deepset/roberta-base-squad2")
reports = {run.about()["name"]: run.report() for run in runs}
original, rewritten = reports["alsqa/originals"], reports["alsqa"]

figure, (ax,) = figures.canvas(height=3)
styles = [
    (original, "original", figures.BLUE, "-"),
    (rewritten, "rewritten", figures.ORANGE, "--"),
]
for report, name, colour, line in styles:
    style = {"color": colour, "linestyle": line, "linewidth": 2}
    ax.hist(
        report.examples.overlap,
        np.linspace(0, 1, 11),
        histtype="step",
        label=name,
        **style,
    )
ax.set(xlabel="Content overlap", ylabel="Questions")
ax.legend(loc="upper left")
display(figure)
high = [
    int((report.examples.overlap > 0.85).sum()) for report in (original, rewritten)
]
Markdown(
    f"The rewriting worked, but by our reading of the rule only {high[1]} of the {len(rewritten.examples)} questions "
    f"are High, against {high[0]} of the originals. The authors' checker must have differed from ours. lexnb therefore "
    "counts every ALSQA question, whatever its class."
)

# %% [markdown]
# ## The contrast that the paper leaves out
#
# HEUR compares answerable questions with unanswerable ones, which may differ in difficulty for other reasons. Asking
# the *same* question in both wordings isolates overlap. Here is how often a public RoBERTa-base reader gives an
# answer, with a 95% interval that is paired over questions.

# %%
contrast = lexnb.contrast(original, rewritten)
contrast

# %% tags=["remove-input"]
row = contrast.set_index("gold").loc["unanswerable"]
Markdown(
    f"When there is no answer, the high-overlap wording changes how often it gives one by {row.change:+.1f} points "
    f"({row.low:+.1f} to {row.high:+.1f}). That interval {'includes' if row.low < 0 < row.high else 'excludes'} zero. "
    f"Its HEUR is {rewritten.heur:.1f} on ALSQA, and {original.heur:.1f} on the originals, where overlap is low."
)

# %% [markdown]
# ## Summary
#
# ALSQA raises overlap and keeps meaning. A gap between answerable and unanswerable questions that is already there at
# low overlap is not evidence of the shortcut, so score the originals too.
#
# ## Exercises
#
# **1.** Recompute the reader's HEUR on only the questions that are High by lexnb's rule.

# %% tags=["solution"]
accuracy = (
    100 * rewritten.examples.query("overlap > 0.85").groupby("label").correct.mean()
)
round(float(accuracy.answerable - accuracy.unanswerable), 1)

# %% [markdown]
# **2.** On what share of the questions does rewording change the model's decision, in either direction?

# %% tags=["solution"]
both = original.examples.merge(rewritten.examples, on="id")
f"{(both.prediction_x != both.prediction_y).mean():.0%}"
