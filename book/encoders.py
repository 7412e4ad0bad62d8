# %% [markdown]
# # Background: the encoders
#
# After this chapter you can:
#
# - say what BERT, RoBERTa, XLNet, SpanBERT and ERNIE each hide from themselves in pretraining;
# - draw XLNet's two attention masks for a given order;
# - explain why hiding a whole span is a harder task than hiding its words apart.
#
# All of these models learn by restoring hidden text. They differ in what they hide. Nothing here is pretrained, and
# for simplicity a token is a word.

# %%
import numpy as np
import torch
from IPython.display import Markdown
from matplotlib.colors import ListedColormap

from lexnb import figures, tables

text = (
    "the night ferry from Port Ellen took a piano to the Isle of Skye for Lady Grey"
)
words = text.split()
rng = np.random.default_rng(0)


# %% tags=["hide-input"]
def draw(grid, rows, columns=words, ax=None, marks=None):
    """A row of squares for each row of `grid`, coloured where it is not zero."""
    grid = np.array(grid, int)
    if ax is None:
        _, (ax,) = figures.canvas(height=1.1 + 0.3 * len(grid))
    shades = ListedColormap(["#eeeeee", figures.BLUE, figures.ORANGE, figures.GREY])
    ax.pcolormesh(grid, cmap=shades, vmin=0, vmax=3, edgecolors="white")
    for row, column in np.argwhere(grid) if marks else []:
        mark = marks[grid[row, column] - 1]
        ax.text(column + 0.5, row + 0.5, mark, ha="center", va="center", color="w")
    ax.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=60)
    ax.set_yticks(np.arange(len(rows)) + 0.5, rows)
    ax.invert_yaxis()
    return ax.figure


# %% [markdown]
# ## BERT: scattered masks
#
# BERT (Devlin et al., 2019) picks 15% of the tokens to predict. Of those, 80% become `[MASK]` (M below), 10% a random
# token (R), and 10% are kept (K). The last two exist because fine-tuning has no masks: the model must not learn that
# only masked places matter.


# %%
def bert_mask(length):
    fates = np.zeros(length, int)
    chosen = rng.choice(length, round(0.15 * length), replace=False)
    fates[chosen] = rng.choice([1, 2, 3], len(chosen), p=[0.8, 0.1, 0.1])
    return fates


draws = [bert_mask(len(words)) for _ in range(6)]
draw(draws, [f"draw {i + 1}" for i in range(6)], marks="MRK")

# %% [markdown]
# ## RoBERTa: a new mask every time
#
# BERT's masks were drawn once, when its data was prepared, for ten copies of each text. RoBERTa (Liu et al., 2019)
# draws one each time that it meets the text. How many of a text's tokens are ever asked for?

# %%
fresh = np.array([bert_mask(500) > 0 for _ in range(40)])
schemes = {
    "one fixed mask": fresh[np.zeros(40, int)],
    "ten fixed masks (BERT)": fresh[np.arange(40) % 10],
    "dynamic (RoBERTa)": fresh,
}
figure, (ax,) = figures.canvas(width=6.5, height=3)
for i, (name, masks) in enumerate(schemes.items()):
    asked = 100 * np.logical_or.accumulate(masks).mean(axis=1)
    style = {"color": figures.COLOURS[2 - i], "linestyle": [":", "--", "-"][i]}
    ax.plot(range(1, 41), asked, label=name, **style)
ax.set(xlabel="Epoch", ylabel="Tokens ever predicted, %", ylim=(0, 103))
ax.legend(loc="center right")
figure

# %% [markdown]
# Its authors found that this helps only a little. RoBERTa also drops BERT's next-sentence task, and trains for longer
# with larger batches on ten times the text.
#
# ## XLNet: a random order, and two streams
#
# If BERT hides both "Port" and "Ellen", it predicts each without the other. XLNet (Yang et al., 2019) draws a random
# order $z$, and predicts each token from those that come earlier in it. The words stay in their places; only attention
# is restricted.
#
# $$\log\, p(x) = \sum_t \log\, p(x_{z_t} \mid x_{z_1}, \ldots, x_{z_{t-1}})$$
#
# To predict a token, its position must not see it. To help predict later tokens, it must. So each position has two
# states. The **query stream** sees the earlier tokens, and the **content stream** sees those and its own.

# %%
short = words[2:7]
order = [3, 0, 4, 1, 2]  # positions, in the order that they are predicted
turn = np.argsort(order)
query = turn[:, None] > turn[None, :]  # [who looks, at whom]
content = query | np.eye(5, dtype=bool)

figure, axes = figures.canvas(2, height=3.3)
rows = [f"{word} ({turn[i] + 1})" for i, word in enumerate(short)]
for ax, (name, mask) in zip(
    axes, {"Query": query, "Content": content}.items(), strict=True
):
    draw(mask, rows, short, ax)
    ax.set_title(f"{name} stream: each row sees")
figure

# %% [markdown]
# The numbers are the order. We can check the left picture on a real XLNet with random weights: change one token, and
# see which predictions move.

# %%
from transformers import XLNetConfig, XLNetLMHeadModel

torch.manual_seed(0)
sizes = {"d_model": 16, "d_inner": 16, "n_layer": 2, "n_head": 2}
xlnet = XLNetLMHeadModel(XLNetConfig(vocab_size=20, **sizes)).eval()


def predictions(ids):
    hidden = torch.tensor(~query).float()[None]
    everywhere = torch.eye(5)[None]
    return xlnet(ids[None], perm_mask=hidden, target_mapping=everywhere).logits[0]


ids = torch.arange(10, 15)
before = predictions(ids)
moved = np.array(
    [
        (predictions(ids + 5 * (torch.arange(5) == j)) != before).any(-1)
        for j in range(5)
    ]
).T
later = turn > 0  # the first in the order has nothing to look at
bool((moved[later] == query[later]).all())

# %% [markdown]
# ## SpanBERT: spans, and their boundaries
#
# SpanBERT (Joshi et al., 2020) hides runs of words. Their lengths are geometric with $p = 0.2$, up to ten. It stops
# once 15% of the text is hidden, which a single span can overshoot in a sentence as short as ours.

# %%
lengths = np.arange(1, 11)
chances = 0.2 * 0.8 ** (lengths - 1)
chances /= chances.sum()


def span_mask(length):
    hidden = np.zeros(length, bool)
    while hidden.mean() < 0.15:
        size = rng.choice(lengths, p=chances)
        start = rng.integers(length - size + 1)
        hidden[start : start + size] = True
    return hidden


display(Markdown(f"A span has {lengths @ chances:.1f} words on average."))
draw([span_mask(len(words)) for _ in range(4)], [f"draw {i + 1}" for i in range(4)])

# %% [markdown]
# It also adds a **span boundary objective**. Each hidden word must be predicted a second time, from just three things:
# the states on either side of its span, and its place within it. The gradient shows which states have to hold the
# answer.

# %%
states = torch.randn(len(words), 8, requires_grad=True)  # as if from an encoder
first, last = words.index("Isle"), words.index("Skye")
place = torch.nn.Embedding(10, 8)
head = torch.nn.Sequential(
    torch.nn.Linear(24, 8), torch.nn.GELU(), torch.nn.Linear(8, len(words))
)
loss = sum(
    -head(
        torch.cat([states[first - 1], states[last + 1], place.weight[i - first]])
    ).log_softmax(-1)[i]
    for i in range(first, last + 1)
)
loss.backward()
span = [first <= i <= last for i in range(len(words))]
draw([span, 2 * states.grad.any(-1).numpy()], ["hidden", "has a gradient"])

# %% [markdown]
# That suits [span prediction](spans.ipynb), where a reader points at an answer by its two ends.
#
# ## ERNIE: whole names
#
# With "Isle of" in view, "Skye" can be guessed from the name alone. ERNIE (Sun et al., 2019) finds names and phrases
# first, and hides each one whole, so that the rest of the sentence is the only help.

# %%
units = np.arange(len(words))
for name in ("Port Ellen", "Isle of Skye", "Lady Grey"):
    start = words.index(name.split()[0])
    units[start : start + len(name.split())] = start


def entity_mask():
    return np.isin(units, [u for u in set(units) if rng.random() < 0.15])


token_masks = np.array([bert_mask(len(words)) > 0 for _ in range(2000)])
entity_masks = np.array([entity_mask() for _ in range(2000)])
skye = words.index("Skye")
draw(
    [
        *token_masks[token_masks[:, skye]][:3],
        *2 * entity_masks[entity_masks[:, skye]][:3],
    ],
    ["BERT"] * 3 + ["ERNIE"] * 3,
)

# %% [markdown]
# Those are the first draws of each kind that hide "Skye".
#
# ## Summary
#
# Each successor of BERT takes away an easy way to fill a gap. None of them changes what a fine-tuning set rewards, so
# each still has to be [diagnosed](manual/your_model.md). `lexnb.finetune` takes all five, and ALBERT and ELECTRA too;
# a SpanBERT checkpoint loads as a BERT.
#
# ## Exercises
#
# **1.** When "Skye" is hidden, how often is the rest of its name in view, under each of the three kinds of mask?

# %% tags=["solution"]
span_masks = np.array([span_mask(len(words)) for _ in range(2000)])
kinds = {"BERT": token_masks, "SpanBERT": span_masks, "ERNIE": entity_masks}
tables.Table(
    {
        "masks": name,
        "in view, %": 100 * (~masks[masks[:, skye], first:last]).all(axis=1).mean(),
    }
    for name, masks in kinds.items()
)

# %% [markdown]
# **2.** Which order makes XLNet an ordinary left-to-right language model? And over all orders, how often does a word
# see each of the others?

# %% tags=["solution"]
from itertools import permutations

turns = np.array(list(permutations(range(5))))
sees = turns[:, :, None] > turns[:, None, :]
print(sees[0].astype(int))  # the words' own order: each sees those to its left
sees.mean(axis=0)  # every other word, half of the time
