# %% [markdown]
# # Does your model only count shared words?
#
# Two sentences with the same words usually mean the same thing, and a model can score well on a benchmark by knowing
# little more than that. This book reruns a study of that shortcut, *Lexical Generalization Improves with Larger Models
# and Longer Training*, by Elron Bandel, Yoav Goldberg and Yanai Elazar (2022). The findings and the method are
# theirs. The words, the code and the runs marked *ours* are lexnb's, and the authors had no part in them.

# %% tags=["remove-input"]
import os

from IPython.display import Markdown

import lexnb
from lexnb import figures, tables

runs = lexnb.runs(lexnb.recorded(), model="FacebookAI/roberta-large-mnli")
run = next(run for run in runs if run.about()["name"] == "probes")
report = run.report(text=run.text())
worst = (
    report.examples.query("not correct and not consistent")
    .nlargest(1, "confidence")
    .iloc[0]
)
Markdown(
    f"> **{worst.text_a}** Does it follow that **{worst.text_b[0].lower()}{worst.text_b[1:-1]}**?\n\n"
    f"It does not. But roberta-large-mnli, one of the better models in this book, says that it does, with a "
    f"confidence of {worst.confidence:.1%}. On {len(report.examples):,} such pairs it is right "
    f"{report.consistent:.0f}% of the time when shared words point to the answer, and {report.inconsistent:.0f}% when "
    f"they mislead. That gap, {report.heur:.0f} points, is called **HEUR**."
)

# %% [markdown]
# The paper finds that the gap closes as models grow and as they train for longer. Its figures are on the left. Ours
# are on the right, and their legend says how much data and how many seeds stand behind them.

# %% tags=["remove-input"]
figures.time_figure(
    lexnb.results(os.environ.get("LEXNB_RESULTS") or lexnb.recorded())
)

# %% tags=["remove-input"]
late = tables.over_seeds(
    lexnb.results(lexnb.recorded()).query(
        "trained_on == '3,000 mnli + 100 hans' and data == 'hans_unseen' and stage == 6"
    )
).set_index("model")
base, large = (late.loc[f"FacebookAI/roberta-{size}"] for size in ("base", "large"))
Markdown(
    "For larger models we ran [a shrunken experiment](larger.ipynb), which is not the paper's protocol. Where shared "
    f"words mislead, RoBERTa-base ends up right {base.inconsistent:.0f}% of the time and RoBERTa-large "
    f"{large.inconsistent:.0f}%. Where they help, it is {base.consistent:.0f}% and {large.consistent:.0f}%. Those are "
    f"from few seeds ({base.seeds} and {large.seeds}), trained on {base.trained_on} pairs and scored on "
    f"{base.pairs:,} HANS pairs of other constructions."
)

# %% [markdown]
# ## Three ways in
#
# **Read.** Start with [the heuristic](heuristic.ipynb), or go straight to [Does it replicate?](replication.ipynb)
# Then go past the paper, to [where the shortcut comes from](audit.ipynb) and [what helps](remedies.ipynb).
# Every chapter downloads as a notebook, and there is a [90-minute lab](instructors.md) for teaching.
#
# **Test your model.** [One call](manual/your_model.md) gives a report, and a second opens its errors.
#
# ```python
# report = lexnb.diagnose("FacebookAI/roberta-large-mnli", "hans")
# lexnb.explore(report)
# ```
#
# **Rerun.** `lexnb run quickstart` takes [minutes on a laptop](manual/quick_start.md), and `lexnb run paper` runs the
# whole study [on your GPUs](manual/clusters.md).
