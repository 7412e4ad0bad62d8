# %% [markdown]
# # The heuristic, and HEUR
#
# After this chapter you can:
#
# - say what the lexical overlap heuristic is, and why ordinary test sets do not expose it;
# - compute HEUR;
# - tell a robust model from one that is guessing.
#
# ## A model in one line
#
# In natural language inference (NLI), a model reads a premise and says whether a hypothesis follows from it. The
# **overlap** of two texts is the share of distinct words that they have in common, counted in the text with fewer:
#
# $$\mathrm{overlap}(A, B) = \frac{|A \cap B|}{\min(|A|, |B|)}$$
#
# Here is a model that knows nothing else. We try it on the test part of lexnb's teaching corpus, which is built so
# that, as in real training sets, most pairs with high overlap are entailed.

# %%
import numpy as np
import pandas as pd
from IPython.display import Markdown

import lexnb
from lexnb import figures, tables


def count_words(pairs):
    return [
        "entailment" if lexnb.overlap(a, b) == 1 else "non-entailment"
        for a, b in pairs
    ]


ordinary = lexnb.diagnose(count_words, {"data": "probes", "split": "test"})
Markdown(
    f"It gets **{ordinary.accuracy:.0f}%** of {len(ordinary.examples)} pairs right, without reading word order."
)

# %% [markdown]
# ## A test that it cannot pass
#
# A **diagnostic set** has only pairs with high overlap. In the **consistent** half, the right label is the one that
# overlap suggests. In the **inconsistent** half, it is not.

# %%
pairs = lexnb.load("probes")
tables.Table(pairs.groupby("label").head(2)[["text_a", "text_b", "label"]])

# %% [markdown]
# The paper's measure is the difference between the two accuracies, in points:
#
# $$\mathrm{HEUR} = \mathrm{accuracy}_{\mathrm{consistent}} - \mathrm{accuracy}_{\mathrm{inconsistent}}$$

# %%
said = pd.Series(count_words(zip(pairs.text_a, pairs.text_b, strict=True)))
accuracy = 100 * (said == pairs.label).groupby(pairs.label).mean()
float(accuracy["entailment"] - accuracy["non-entailment"])

# %% [markdown]
# That is the highest HEUR there is. From here on, `lexnb.diagnose` does this sum.
#
# ## A low HEUR is not enough
#
# A coin treats both halves alike, so its HEUR is near zero.

# %%
coin = np.random.default_rng(0)
lexnb.diagnose(
    lambda pairs: coin.choice(["entailment", "non-entailment"], len(pairs)),
    "probes",
    name="A coin",
)

# %% [markdown]
# So HEUR never appears in this book without both accuracies. Now a real model, read from a recorded run:

# %%
runs = lexnb.runs(lexnb.recorded(), model="FacebookAI/roberta-large-mnli")
run = next(run for run in runs if run.about()["name"] == "probes")
report = run.report(text=run.text())
report

# %% [markdown]
# The report has two intervals. The narrow one treats every pair as a fresh draw. But these pairs come from a few
# templates, and a model tends to get a whole template right or wrong, so the wide one is the better guide to how it
# would do on other constructions. The errors do gather in a few of them:

# %%
figures.by_slice(report)

# %% [markdown]
# Click the count of inconsistent pairs that were wrong, and read some.

# %%
lexnb.explore(report)

# %% [markdown]
# ## Summary
#
# Counting shared words pays on ordinary data. A diagnostic set holds overlap high and varies the label, and HEUR is
# how much better a model does where overlap helps. It means something only when the model is well above chance.
#
# ## Exercises
#
# **1.** Write a model whose HEUR is -100. What does the report call it?

# %% tags=["solution"]
lexnb.diagnose(
    lambda pairs: ["non-entailment"] * len(pairs), "probes", name="Never"
)

# %% [markdown]
# **2.** Make `count_words` respect word order: say entailment only if the hypothesis's words occur in the premise in
# the same order. Which constructions still fool it?


# %% tags=["solution"]
def in_order(premise, hypothesis):
    remaining = iter(premise.lower().replace(",", "").rstrip(".").split())
    return all(word in remaining for word in hypothesis.lower().rstrip(".").split())


ordered = lexnb.diagnose(
    lambda pairs: [float(in_order(*pair)) for pair in pairs],
    "probes",
    name="Words in order",
)
figures.by_slice(ordered)
