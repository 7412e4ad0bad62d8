# %% [markdown]
# # Where generalization comes from
#
# After this chapter you can:
#
# - compute the pseudo-perplexity of a sentence;
# - state the paper's explanation for the effect of size, and its test;
# - name two ways in which that test could mislead.
#
# ## Learning from the rare
#
# Very few training pairs contradict the shortcut, so a model that drops it has learnt from a small minority (Tu et
# al., 2020). The paper suggests that large models are better at rare cases even before fine-tuning. If so, size
# should help most on improbable sentences.
#
# A masked model gives no probability for a whole sentence. Instead we hide each token in turn, and average the
# model's surprise. That gives the **pseudo-perplexity** (Salazar et al., 2020):
#
# $$\text{PPPL} = \exp \left( -\frac{1}{n} \sum_{i} \log P(w_i \mid \text{rest}) \right)$$

# %%
import os

import numpy as np
from IPython.display import Markdown

import lexnb
from lexnb import figures, tables

probabilities = {
    "The": 0.9,
    "ferry": 0.02,
    "carried": 0.3,
    "the": 0.8,
    "cows": 0.005,
}  # made up
round(float(np.exp(-np.log(list(probabilities.values())).mean())), 1)

# %% [markdown]
# Read it as the number of equally likely choices that the model faced at a typical position.
#
# ## The test
#
# Three sizes of GPT-2 rank Wikipedia sentences that are newer than the models. We average their probabilities, and
# rank by the logarithm per token. The top fifth is **probable**, and the bottom fifth **improbable**. This is the
# paper's table 6, which contains its table 2. A change is from the next smaller model that was scored, with a 95%
# interval over sentences. Our rows are from the largest sample in the results folder.

# %% tags=["hide-input"]
table = tables.perplexities(os.environ.get("LEXNB_RESULTS") or lexnb.recorded(), 6)
size = table.Note.str.replace(",", "").str.extract(r"of (\d+)")[0].astype(float)
table = table[size.isna() | (size == size.max())]
table.drop(columns=["Median, probable", "Median, improbable"])

# %% [markdown]
# Our recorded run uses Wikipedia pages from 2022 to 2024, not the paper's, so compare changes more than levels. Compare
# only within a family: BERT and RoBERTa cut a sentence into different tokens.
#
# ## Two cautions
#
# The groups differ in length as well as in probability, and a longer sentence gives a masked model more to go on.

# %%
run = max(
    lexnb.runs(lexnb.recorded(), kind="likelihood"),
    key=lambda run: run.record["data"]["size"],
)
figures.sentence_lengths(run)

# %% [markdown]
# Also, a mean of perplexities can be carried by one strange sentence.

# %% tags=["hide-input"]
scores = run.scores(role="masked").assign(
    perplexity=lambda t: np.exp(-t.log_likelihood / t.tokens)
)
scores["model"] = scores.model.map(tables.paper_name)
improbable = (
    scores.query("group == 'improbable'").groupby("model", sort=False).perplexity
)
display(tables.Table(improbable.agg(["mean", "median", "max"]).reset_index()))
hard = scores.query("group == 'improbable'").set_index(["id", "model"])
each = hard.perplexity.unstack()
odd = each["BERT large"].idxmax()
means = {"all": each.mean(), "rest": each.drop(odd).mean(), "median": each.median()}
change = {
    name: f"{row['BERT large'] / row['BERT base'] - 1:+.0%}"
    for name, row in means.items()
}
Markdown(
    f"These are the {len(each)} improbable sentences of our {run.record['data']['size']:,}. One of them, of "
    f"{hard.words[odd].iloc[0]} words, has a perplexity of {each['BERT large'][odd]:,.0f} under BERT-large. With it, "
    f"the mean changes by {change['all']} from BERT-base to BERT-large, and without it by {change['rest']}. The median "
    f"changes by {change['median']}. We keep it in, since the paper reports means."
)

# %% [markdown]
# ## Summary
#
# The paper's large models gain most on improbable sentences. In our recorded run RoBERTa does too, and BERT's mean is
# too unsteady to tell. Such a gain fits the paper's explanation, but does not show that this skill is what removes the
# shortcut.
#
# ## Exercises
#
# **1.** Perplexity cannot go below 1, so an easy sentence has less room to improve. Compare base with large by the
# share of the *surprise* (the logarithm of perplexity) that goes. Do the improbable sentences still gain more?

# %% tags=["solution"]
surprise = (
    np.log(scores.perplexity).groupby([scores.group, scores.model]).mean().unstack()
)
gains = {
    family: 100 * (surprise[f"{family} large"] / surprise[f"{family} base"] - 1)
    for family in ("BERT", "RoBERTa")
}
tables.Table(gains).reset_index()

# %% [markdown]
# **2.** In each group, on what share of the sentences is BERT-large better than BERT-base?

# %% tags=["solution"]
wide = scores.pivot(index=["group", "id"], columns="model", values="perplexity")
(wide["BERT large"] < wide["BERT base"]).groupby("group").mean().round(2).to_dict()
