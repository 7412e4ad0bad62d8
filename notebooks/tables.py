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
# # Our runs, beside the paper's tables
#
# This notebook reads a results folder and loads no model. Runs share a median only if they differ in nothing but the
# seed. Rows marked *paper* are the figures printed by Bandel, Goldberg and Elazar (2022); rows marked *ours* come
# from the folder.

# %% tags=["parameters"]
out = "runs"  # the results folder
export = None  # where to write tables and figures; None is the folder `tables` inside it
early = 1  # the epochs that the first table shows; None for late is each run's last
late = None

# %%
from pathlib import Path

import lexnb
from lexnb import figures, tables

params = lexnb.parameters("tables", globals())
results = lexnb.results(params.out)
print(f"{results.run.nunique()} runs scored on pairs")

# %% [markdown]
# ## Everything in the folder
#
# Each accuracy is a median over seeds, and HEUR is the difference of those medians. *Range* is the lowest and the
# highest HEUR of any seed, and *Change* is HEUR's since the early epoch. A collapsed seed stayed at chance on the dev
# set, or gave one answer to everything; it is counted in the median, and noted.

# %%
made = {"summary": tables.summary(results, params.early, params.late)}
made["summary"]

# %% [markdown]
# Plain accuracy at each run's last stage, on the dev sets too. For ARCT, which has no HEUR, this is the result.

# %%
made["accuracy"] = tables.accuracies(results)
made["accuracy"]

# %% [markdown]
# The same runs through training. Bands span the seeds.

# %%
drawn = {"training": figures.accuracies_over_time(results)}
drawn["training"]

# %% [markdown]
# ## Table 1: larger models and longer training
#
# Early is after epoch 1, and late after epoch 6. One of our rows appears under the paper's when the same model was
# trained on the same data set and scored on the same diagnostic set. Its note says if the data was partial.

# %%
made["table_1"] = tables.beside_paper(results, 1)
made["table_1"]

# %% [markdown]
# ## Table 7: the same, with the small models

# %%
made["table_7"] = tables.beside_paper(results, 7)
made["table_7"]

# %% [markdown]
# ## Table 8: span prediction
#
# These accuracies are about whether the model answers at all, not about which span it picks.

# %%
made["table_8"] = tables.beside_paper(results, 8)
made["table_8"]

# %% [markdown]
# ## Figure 3: size
#
# If larger models lean less on overlap, the gap between each pair of bars narrows toward the right.

# %%
drawn["figure_3"] = figures.size_figure(results)
drawn["figure_3"]

# %% [markdown]
# ## Figure 4: time
#
# If longer training helps, the lines fall. The paper's tables give only the first and the last epoch.

# %%
drawn["figure_4"] = figures.time_figure(results)
drawn["figure_4"]

# %% [markdown]
# ## Tables 2 and 6: pseudo-perplexity
#
# A change is relative to the next smaller model that was scored, with a 95% interval over sentences. Perplexities
# are not comparable across tokenizers, so compare within a family.

# %%
made["table_2"] = tables.perplexities(params.out, 2)
made["table_2"]

# %%
made["table_6"] = tables.perplexities(params.out, 6)
made["table_6"]

# %% [markdown]
# Every pseudo-perplexity study in the folder, whatever its text:

# %%
made["perplexity"] = tables.perplexities(params.out)
made["perplexity"]

# %% [markdown]
# ## Export
#
# Each table is written as CSV, Markdown and LaTeX, and each figure as PNG and PDF.

# %%
folder = Path(params.export or Path(params.out, "tables")).expanduser()
for name, table in made.items():
    table.export(folder / name)
for name, figure in drawn.items():
    for kind in ("png", "pdf"):
        figure.savefig(folder / f"{name}.{kind}", dpi=200)
print(f"Wrote {len(made)} tables and {len(drawn)} figures to {folder}")
