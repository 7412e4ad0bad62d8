# %% [markdown]
# # Does it matter on real text?
#
# HANS and our probes are short sentences from templates. Your text is not, and a model that passes
# them may still fail you. Here we give [the models of the last chapter](today.ipynb) two sets that
# were not made from templates, and set two plain word counters beside them. After this chapter
# you can:
#
# - choose a model to check claims against long evidence, and say how it should read;
# - say when a classifier for inference mends an embedder's ranking;
# - say how much our probes tell you about real text.
#
# ## Two sets, and two counters
#
# **QAGS** {cite:p}`wang2020` has news articles, and sentences from summaries that machines wrote
# of them. Three people judged whether the article supports each sentence. We call the sentence a
# *claim*, and call it true if most of them said yes.
#
# **SugarCrepe++** {cite:p}`dumpala2024` has captions of photographs, in triplets: a caption, a
# rewording of it, and a false caption with a small change of meaning. A model must rank the
# rewording above the false caption. A language model wrote the rewordings, so this set is only
# partly real.
#
# The **word counter** scores a claim by the share of its words that are in the evidence. The
# **bigram counter** does the same with pairs of neighbouring words. Neither has learnt anything.
#
# We fixed the samples, the measures and the test of windows in `params/real_text.yaml`, after a
# small pilot and before these runs. What we added later is marked *exploratory*.
# `lexnb run real_text` makes the runs.

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import Markdown
from scipy.stats import binomtest

import lexnb
from lexnb import figures, tables

results = lexnb.results(lexnb.recorded()).query("kind == 'diagnose'")
results = results.sort_values(["pairs", "finished"])  # the largest sample counts
results["short"] = results.model.str.split("/").str[-1].str.removesuffix("-Instruct")
WORDS, BIGRAMS = "word counter", "bigram counter"
results["short"] = results.short.replace(
    {"shared_words": WORDS, "shared_bigrams": BIGRAMS}
)

whole, windows, captions = {}, {}, {}  # each model's report
for row in results.query("data in ['qags', 'sugarcrepe_pp']").itertuples():
    report = lexnb.runs(row.run)[0].report()
    if row.data == "sugarcrepe_pp":
        captions[row.short] = report
    elif report.window:
        windows[row.short] = report
    else:
        whole[row.short] = report

FEVER = "DeBERTa-v3-base-mnli-fever-anli"
RERANKER = "ms-marco-MiniLM-L6-v2"
NLI_ONLY = ["nli-MiniLM2-L6-H768", "nli-deberta-v3-small", "nli-deberta-v3-base"]
CLASSIFIERS = [*NLI_ONLY, FEVER]
FLAN = [f"flan-t5-{size}" for size in ["small", "base", "large"]]
SMOL = [f"SmolLM2-{size}" for size in ["135M", "360M", "1.7B"]]
EMBEDDERS = ["all-MiniLM-L6-v2", "all-mpnet-base-v2", "e5-small-v2"]
MODELS = [*CLASSIFIERS, *FLAN, *SMOL, *EMBEDDERS, RERANKER, WORDS, BIGRAMS]


def rows_of(report):
    return report.examples.set_index("id").sort_index()


def listed(words):
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def span(scores, unit=""):
    return f"{scores.min():z.0f}{unit} to {scores.max():z.0f}{unit}"


claims, few_claims = rows_of(whole[FEVER]), rows_of(whole[FLAN[0]])
triplets, few_triplets = rows_of(captions[FEVER]), rows_of(captions[FLAN[0]])
Markdown(f"""
These are samples. Most models scored {len(claims)} of QAGS's 953 claims, and {len(triplets)} of
SugarCrepe++'s 4,757 triplets. Prompted models are slow, so they scored {len(few_claims)} of those
claims and {len(few_triplets)} of those triplets, and their intervals are wider.
""")

# %% [markdown]
# ## Checking a claim against an article
#
# A model can read the **whole article**, in overlapping pieces if it is too long. Or it can read
# **windows** of two sentences, and the claim gets the score of its best window. The idea of reading
# by sentences is from {cite:t}`laban2022`. Guess first: which will beat the bigram counter?
#
# Our measure is the [AUC](knowing.ipynb), since it needs no cut-off. We work it out on every claim,
# whereas a report's own `auc` counts only those that share many words with the evidence. For an
# interval, we draw the articles afresh 2,000 times. Two runs on the same claims get the same draws,
# so the interval of their difference is *paired*.


# %%
def draws(groups):
    """Each row's weight: first as it is, and then in fresh draws of its groups."""
    numbers, names = pd.factorize(groups)
    chances = np.full(len(names), 1 / len(names))
    counts = np.random.default_rng(0).multinomial(len(names), chances, 2000)
    return np.vstack([np.ones(len(names)), counts])[:, numbers]


def articles_of(rows):
    return rows.index.str.replace(r"-\d+$", "", regex=True)  # cnndm-7-2 is in cnndm-7


def aucs(rows):
    """The AUC of these claims, and then of each draw."""
    weights = draws(articles_of(rows))
    is_true = (rows.label == "entailment").to_numpy()
    true, false = weights[:, is_true], weights[:, ~is_true]
    score = rows.score.to_numpy()
    wins = 50 + 50 * np.sign(score[is_true, None] - score[~is_true])
    return (true @ wins * false).sum(axis=1) / true.sum(axis=1) / false.sum(axis=1)


def estimate(name, values):
    """Three columns of a table: a value, and the ends of its 95% interval."""
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return {name: values[0], f"{name} low": low, f"{name} high": high}


checkers = {}
for model in MODELS:
    before = aucs(rows_of(whole[model]))
    checkers[model] = estimate("Whole article", before)
    if model in windows:
        after = aucs(rows_of(windows[model]))
        checkers[model] |= estimate("Windows", after)
        checkers[model] |= estimate("Change", after - before)
checkers = pd.DataFrame(checkers).T.rename_axis("Model")


# %%
def dots(table, names, ax):
    """Each model's scores, on bars that are their intervals."""
    ends = {name + end: name for name in names for end in ["", " low", " high"]}
    tidy = table[list(ends)].melt(ignore_index=False).reset_index()
    sns.pointplot(
        tidy,
        x="value",
        y="Model",
        hue=tidy.variable.map(ends),
        estimator="median",  # of a value and its two ends, so the value
        errorbar=("pi", 100),
        palette=figures.COLOURS[:2],
        markers=["o", "s"],
        linestyle="none",
        linewidth=1.5,
        dodge=0.35,
        ax=ax,
    )
    ax.axvline(50, color=figures.GREY, linewidth=1)
    ax.set_ylabel("")
    ax.get_legend().remove()
    ax.figure.legend_below(ax)


figure, (ax,) = figures.canvas(width=5.4, height=5.6)
dots(checkers, ["Whole article", "Windows"], ax)
ax.set(xlabel="AUC on QAGS", xlim=(20, 100))
figure.describe(
    "Given a whole article, most models do worse than the bigram counter. Bars are "
    "95% intervals, and a coin scores 50.",
    "A dot plot of each model's AUC, with whole articles and with windows. The table "
    "below has its numbers.",
)

# %% tags=["hide-input"]
table = tables.Table(checkers)
table.caption = (
    f"The AUC, with 95% intervals over articles. flan-t5 and SmolLM2 scored {len(few_claims)} "
    f"claims, and the others {len(claims)}. SmolLM2 was not given windows. The ends are rounded "
    "outward, so an interval that just excludes zero may show a 0."
)
table

# %% tags=["remove-input"]
article, window, change = (
    checkers[name] for name in ["Whole article", "Windows", "Change"]
)
helped = checkers.index[checkers["Change low"] > 0]
unclear = change.dropna().index.difference(helped, sort=False)
accepted = pd.Series(
    {
        model: 100 * rows_of(whole[model]).query("label == 'entailment'").correct.mean()
        for model in NLI_ONLY
    }
)
on_few = aucs(rows_of(whole[BIGRAMS]).loc[few_claims.index])
# The words of this chapter rest on its asserts, so new runs that overturn one will stop the build.
assert (checkers.loc[NLI_ONLY, "Whole article low"] < 50).all()
assert set(article.index[article > article[BIGRAMS]]) == {FLAN[2], SMOL[2]}
assert set(CLASSIFIERS) <= set(helped) and not (checkers["Change high"] < 0).any()
Markdown(f"""
**On whole articles, counting bigrams is hard to beat.** The counter has an AUC of
{article[BIGRAMS]:.0f}. Only the two largest prompted models have more: flan-t5-large has
{article[FLAN[2]]:.0f} and SmolLM2-1.7B has {article[SMOL[2]]:.0f}, on claims where the counter has
{on_few[0]:.0f}. On so few claims, neither lead is clear.
The three `nli-` classifiers do well on `probes`, and here they score
{span(article[NLI_ONLY])}, which hides opposite results on the two sources, as we will
see. They accept only {span(accepted, "%")} of the true
claims. The embedders score {span(article[EMBEDDERS])}.

**Windows help.** By our rule, they help a model if the paired interval of its change excludes zero.
That holds for {len(helped)} of the {change.count()} that we tried. The four classifiers gain
{span(change[CLASSIFIERS])} points. The change is not clear for {listed(unclear)}, and over
both sources together windows clearly harm none.
""")

# %% [markdown]
# ### At the model's own cut-off
#
# To accept or reject a claim you need a cut-off. Classifiers and prompted models have their own.
# The counters, the embedders and the reranker have none, so theirs were set on MNLI's short pairs.
# **Those cut-offs do not suit articles**, so judge those six by their AUC. The first exercise sets
# a better one.

# %% tags=["hide-input"]
balanced = {model: {} for model in MODELS}
for name, reports in {"Whole article": whole, "Windows": windows}.items():
    for model, report in reports.items():
        low, high = report.overall_interval
        balanced[model] |= {
            name: report.overall,
            f"{name} low": low,
            f"{name} high": high,
        }
balanced = tables.Table(balanced).T.rename_axis("Model")
balanced.caption = "Balanced accuracy on the same claims, with 95% intervals."
balanced

# %% tags=["remove-input"]
false = rows_of(windows[FEVER]).query("label != 'entailment'")
true = rows_of(windows[FEVER]).query("label == 'entailment'")
Markdown(f"""
With windows, the classifiers reach {span(balanced.Windows[CLASSIFIERS], "%")}, and flan-t5
{span(balanced.Windows[FLAN], "%")}. That is far from solved. {FEVER} still accepts
{(~false.correct).sum()} of the {len(false)} false claims, and rejects {(~true.correct).sum()} of
the {len(true)} true ones.
""")

# %% [markdown]
# ### One source at a time
#
# This part is exploratory. QAGS joins two sources of articles, CNN and the Daily Mail (`cnndm`) and
# the BBC (`xsum`). Joining them can flatter a model.

# %% tags=["hide-input"]
is_true = claims.label == "entailment"
share_true = 100 * is_true.groupby(claims.subcase).mean()
by_source_alone = aucs(
    claims.assign(score=claims.subcase.map(share_true).astype(float))
)
Markdown(f"""
In our sample {share_true.cnndm:.0f}% of the `cnndm` claims are true, and {share_true.xsum:.0f}% of
the `xsum` claims. So a scorer that only recognised the source would have an AUC of
{by_source_alone[0]:.0f}. Within one source that trick earns nothing.
""")


# %% tags=["hide-input"]
def by_source(reports):
    table = {model: {} for model in MODELS if model in reports}
    for model in table:
        for source, rows in rows_of(reports[model]).groupby("subcase"):
            table[model] |= estimate(source, aucs(rows))
    return pd.DataFrame(table).T.rename_axis("Model")


apart = by_source(windows)
table = tables.Table(by_source(whole).add_prefix("Whole, "))
table = table.join(apart.add_prefix("Windows, "))
many, few = claims.subcase.value_counts(), few_claims.subcase.value_counts()
table.caption = (
    f"The AUC within each source, on {many.cnndm} claims of cnndm and {many.xsum} of xsum. "
    f"flan-t5 and SmolLM2 scored only {few.cnndm} and {few.xsum}."
)
table

# %% tags=["remove-input"]
gains = {model: {} for model in CLASSIFIERS}
for model in CLASSIFIERS:
    before, after = rows_of(whole[model]), rows_of(windows[model])
    for source, rows in after.groupby("subcase"):
        gains[model] |= estimate(source, aucs(rows) - aucs(before.loc[rows.index]))
gains = pd.DataFrame(gains).T
assert (gains["cnndm low"] > 0).all() and (
    gains["xsum low"] * gains["xsum high"] < 0
).all()
nli_only = table.loc[NLI_ONLY]
assert (nli_only["Whole, cnndm"] < 50).all()
Markdown(f"""
**The two sources tell different stories.** On whole articles, the `nli-` classifiers score
{span(nli_only["Whole, xsum"])} on `xsum`, and {span(nli_only["Whole, cnndm"])}
on `cnndm`, which is on the wrong side of a coin. All that the classifiers gain from windows is on
`cnndm`, where it is {span(gains.cnndm)} points. On `xsum` their change is {span(gains.xsum)}
points, and each paired interval includes zero.

A likely reason is that a `cnndm` claim is mostly copied from one place, while an `xsum` claim sums
up the whole article, so that no two sentences support it. The bigram counter fits that account:
with windows it scores {apart.cnndm[BIGRAMS]:.0f} on `cnndm`, and {apart.xsum[BIGRAMS]:.0f} on
`xsum`.
""")

# %% [markdown]
# ### Does any model beat the bigram counter?
#
# This is exploratory too. We compare each model with the counter on the very claims that it scored,
# and both read windows.

# %% tags=["hide-input"]
counted = rows_of(windows[BIGRAMS])
leads = {model: {} for model in [*CLASSIFIERS, *FLAN]}
for model in leads:
    rows = rows_of(windows[model])
    for name, part in [("Both", rows), *rows.groupby("subcase")]:
        leads[model] |= estimate(name, aucs(part) - aucs(counted.loc[part.index]))
leads = tables.Table(leads).T.rename_axis("Model")
leads.caption = "The AUC less the bigram counter's, with paired 95% intervals."
leads

# %% tags=["remove-input"]
names = ["Both", "cnndm", "xsum"]
behind = leads.index[leads["cnndm high"] < 0]
assert not any((leads[f"{name} low"] > 0).any() for name in names)
Markdown(f"""
**None does so clearly.** {FEVER} leads it by {leads.Both[FEVER]:.0f} points and flan-t5-large by
{leads.Both[FLAN[2]]:.0f}, but every interval reaches below zero. On `cnndm` the counter is clearly
ahead of {listed(behind)}. On `xsum` most models are ahead of the counter, on too few claims to be
sure. So shared words are good evidence where a summariser mostly copies. Do not expect that of a
writer that rewords.
""")

# %% [markdown]
# ## Ranking a rewording
#
# On SugarCrepe++ the measure is the share of triplets that are ranked right, and a tie is wrong. A
# classifier ranks the two texts by how surely each entails the caption. As an exploratory step, we
# also part the triplets by whether the right text or the false one has more of the caption's words.


# %%
def share_right(name, rows):
    """With Wilson's 95% interval, which keeps a width even at 100%."""
    test = binomtest(int(rows.correct.sum()), len(rows))
    low, high = 100 * np.array(test.proportion_ci(method="wilson"))
    return {name: 100 * test.statistic, f"{name} low": low, f"{name} high": high}


rankers = {}
for model in MODELS:
    rows = rows_of(captions[model])
    rankers[model] = share_right("All triplets", rows)
    for name, side in {"Words help": True, "Words mislead": False}.items():
        rankers[model] |= share_right(name, rows[rows.consistent.isin([side])])
rankers = pd.DataFrame(rankers).T.rename_axis("Model")

figure, (ax,) = figures.canvas(width=5.4, height=5.6)
dots(rankers, ["Words help", "Words mislead"], ax)
ax.set(xlabel="Triplets ranked right, %", xlim=(-3, 103))
figure.describe(
    "Embedders fail where the false caption shares more words. Bars are 95% intervals.",
    "A dot plot of each model's accuracy on SugarCrepe++, where shared words help and "
    "where they mislead. The table below has its numbers.",
)

# %% tags=["hide-input"]
table = tables.Table(rankers)
sides = triplets.consistent.value_counts()
table.caption = (
    f"The percentage ranked right, with 95% intervals. Of the {len(triplets)} triplets, shared "
    f"words help in {sides[True]} and mislead in {sides[False]}. In the rest, both texts share as "
    f"many. flan-t5 and SmolLM2 scored {len(few_triplets)} triplets."
)
table

# %% tags=["remove-input"]
right, misled = rankers["All triplets"], rankers["Words mislead"]
searchers = [*EMBEDDERS, RERANKER]
counted_words = rows_of(captions[WORDS])
reversed_counter = 100 * (~counted_words.correct & (counted_words.score != 0)).mean()
assert right[CLASSIFIERS].min() > right[searchers].max()
assert right[searchers].min() > right[[WORDS, BIGRAMS]].max()
assert (rankers["Words help low"] > rankers["Words mislead high"])[searchers].all()
Markdown(f"""
**Here the shortcut does harm.** The embedders and the reranker get
{span(rankers["Words help"][searchers], "%")} right where shared words help, and
{span(misled[searchers], "%")} where they mislead. Over all triplets they get
{span(right[searchers], "%")}. The classifiers get {span(right[CLASSIFIERS], "%")}, flan-t5
{span(right[FLAN], "%")}, and SmolLM2 {span(right[SMOL], "%")}.

The counters come last, with {right[WORDS]:.0f}% and {right[BIGRAMS]:.0f}%. They fail even where
words help, since they score the *share* of a text that is in the caption, and each new word of a
rewording lowers it. The set is built against them: a false caption is a light edit, and a rewording
is a heavy one. A rule that chose the text with the smaller share would get {reversed_counter:.0f}%.
So read this set as a hard case, and not as typical of search.
""")

# %% [markdown]
# ### Does a classifier mend an embedder's ranking?
#
# Suppose that an embedder has fetched both texts, and a classifier then puts them in order. We try
# the smallest of our classifiers. This comparison is exploratory.


# %% tags=["hide-input"]
def shares(rows):
    """The percentage of these triplets that is right, and then of each draw."""
    weights = draws(rows.index)
    return 100 * weights @ rows.correct.to_numpy(float) / weights.sum(axis=1)


second = rows_of(captions[NLI_ONLY[0]])
mended = []
for model in searchers:
    first = rows_of(captions[model])
    counts = {
        "Errors": (~first.correct).sum(),
        "Mended": (~first.correct & second.correct).sum(),
        "Broken": (first.correct & ~second.correct).sum(),
    }
    gain = estimate("Change", shares(second) - shares(first))
    mended.append({"Model": model, **counts, **gain})
mended = tables.Table(mended).set_index("Model")
mended.caption = (
    f"What {NLI_ONLY[0]} does to each model's order of {len(second)} triplets. The change in the "
    "percentage right has a paired 95% interval."
)
mended

# %% tags=["remove-input"]
ranking = results.query("data == 'probes' and task == 'ranking'")
on_probes = ranking.drop_duplicates("short", keep="last").set_index("short").accuracy
assert (mended["Change low"] > 0).all()
classifiers = on_probes.reindex(CLASSIFIERS).dropna()
assert on_probes[searchers].max() < classifiers.min()
Markdown(f"""
**It does.** The classifier mends {span(100 * mended.Mended / mended.Errors, "%")} of their errors,
and breaks few of their right answers, for a gain of {span(mended.Change)} points. Our ranking
probes point the same way. On {ranking.pairs.min()} of them, the embedders and the reranker average
{on_probes[searchers].mean():.0f}%, and the classifiers {classifiers.mean():.0f}%.

This is the classifier's best case. Each query is a short statement, there are only two texts to
order, and it was trained on SNLI, whose premises are captions too. We have not tried it on
questions, or on a long list of candidates.
""")

# %% [markdown]
# ## Do our probes predict these scores?
#
# This part is exploratory. A model that is good at everything will be good on the probes and on
# real text. So we ask whether the probes say anything *beyond* ordinary accuracy, which is balanced
# accuracy on MNLI. We use the classifiers and the prompted models, whose scores on MNLI and on the
# probes are those of the last chapter. Their real scores are on the rows that all of them read.

# %%
readers = [*CLASSIFIERS, *FLAN, *SMOL]
tested = results.query("task == 'nli' and short in @readers")
tested = tested.drop_duplicates(["short", "data"], keep="last")
scores = tested.pivot(index="short", columns="data", values="overall").loc[readers]
TARGETS = {
    "QAGS, whole": (whole, aucs, few_claims),
    "QAGS, windows": (windows, aucs, few_claims),
    "SugarCrepe++": (captions, shares, few_triplets),
}
for target, (reports, measure, common) in TARGETS.items():
    for model in scores.index.intersection(list(reports)):
        rows = rows_of(reports[model]).loc[common.index]
        scores.loc[model, target] = measure(rows)[0]
families = ["classifier"] * 4 + ["flan-t5"] * 3 + ["SmolLM2"] * 3

figure, axes = figures.canvas(3, width=6.5, height=2.9, sharex=True, sharey=True)
for ax, target in zip(axes, TARGETS, strict=True):
    style = {"hue": families, "style": families, "palette": figures.COLOURS[:3]}
    sns.scatterplot(scores, x="probes", y=target, s=50, ax=ax, **style)
    ax.set(title=target, xlabel="Balanced, on probes", ylabel="AUC, or % right")
    ax.get_legend().remove()
figure.legend_below(axes[0])
figure.describe(
    "Each mark is a model. Some that do well on the probes cannot read a whole article.",
    "Three scatter plots of real scores against balanced accuracy on the probes. The "
    "table below gives their correlations.",
)

# %% [markdown]
# A **rank correlation** is 1 if two scores put the models in the same order, and 0 if the orders
# are unrelated. To allow for MNLI, we first take from both ranks what a straight line on the MNLI
# rank predicts.


# %% tags=["hide-input"]
def correlation(name, table, allow_for=None):
    """Of the ranks of a table's first two columns, with Fisher's rough 95% interval."""
    ranks = table.dropna().rank()
    x, y = ranks.iloc[:, 0], ranks.iloc[:, 1]
    freedom = len(ranks) - 3
    if allow_for:
        known = ranks[allow_for]
        x, y = (v - np.polyval(np.polyfit(known, v, 1), known) for v in (x, y))
        freedom -= 1
    value = x.corr(y)
    margin = 1.96 * np.sqrt(1.06 / freedom)  # ranks vary a little more than scores
    low, high = np.tanh(np.arctanh(value) + np.array([-margin, margin]))
    return {name: value, f"{name} low": low, f"{name} high": high}


def in_words(row, name):
    low, high = row[f"{name} low"], row[f"{name} high"]
    return f"{row[name]:z.2f} [{low:z.1f}, {high:z.1f}]"


ALONE, BEYOND = "Alone", "Beyond MNLI"
found = {}
for target in TARGETS:
    for probes in ["probes", "probes_hard"]:
        three = scores[[probes, target, "mnli"]]
        found[target, probes] = correlation(ALONE, three)
        found[target, probes] |= correlation(BEYOND, three, allow_for="mnli")
found = pd.DataFrame(found).T.rename_axis(["Real set", "Our set"])
table = tables.Table(
    {name: found.apply(in_words, axis=1, name=name) for name in [ALONE, BEYOND]}
)
table.caption = (
    f"Rank correlations over {len(readers)} models, or the {scores['QAGS, windows'].count()} that "
    "had windows, with rough 95% intervals. The scores on MNLI and on the probes are from as few "
    f"as {tested[tested.data == 'mnli'].pairs.min()} pairs."
)
table

# %% tags=["remove-input"]
clear = found[found[f"{BEYOND} low"] > 0]
best_target, best_set = found[BEYOND].idxmax()
assert len(clear) <= len(found) / 2 and best_set == "probes_hard"
Markdown(f"""
**Only in part.** We find no link between `probes` and whole articles: the correlation is
{found.loc[("QAGS, whole", "probes"), ALONE]:z.2f},
though ten models are too few to rule a link out.
`probes` says more about the captions, with
{found.loc[("SugarCrepe++", "probes"), ALONE]:z.2f}, but once MNLI is allowed for, that becomes
{found.loc[("SugarCrepe++", "probes"), BEYOND]:z.2f}. Beyond MNLI, the interval is above zero in
{len(clear)} of the {len(found)} rows. The best case is "{best_target}", where `{best_set}` has
{found[BEYOND].max():.2f}. That is the set that we made to resemble fact checking.

**Ten models are few.** They come in three families, and the seven that had windows come in two. So
they are not independent, and these intervals are too narrow if anything. The classifiers nearly tie
on the captions, so their order there is luck, and another sample of the probes can move a figure by
about 0.2. Take this as a lead, and not as a way to choose a model.
""")

# %% [markdown]
# ## What we would use
#
# These are starting points, from small models and two English sets. Score your candidates on a few
# hundred labelled pairs of your own, and [compare them](manual/reports.md).

# %% tags=["remove-input"]
caches = results.query("data == 'paws_qqp' and short in @EMBEDDERS")
caches = caches.drop_duplicates("short", keep="last").set_index("short")
squad = results.query("data == 'squad_ranking'").drop_duplicates("short", keep="last")
squad = squad.set_index("short")
assert window[CLASSIFIERS].idxmax() == FEVER
assert balanced.Windows[CLASSIFIERS].idxmax() == "nli-deberta-v3-base"
assert squad.accuracy.idxmax() == RERANKER
Markdown(f"""
**To check claims against long evidence,** start with `MoritzLaurer/{FEVER}` and `window=2`. It has
the best AUC of the classifiers, {window[FEVER]:.0f}. `cross-encoder/nli-deberta-v3-base` with
`window=2` does about as well at its own cut-off, with {balanced.Windows[NLI_ONLY[2]]:.0f}% against
{balanced.Windows[FEVER]:.0f}%. If a claim may draw on the whole text, try `google/flan-t5-large`,
which scored {article[FLAN[2]]:.0f} with no windows. Set the cut-off on your own pairs, and keep the
bigram counter as the score to beat.

**For a semantic cache,** do not let an embedder decide alone. At an ordinary cut-off, ours would
serve a wrong answer for {100 - caches.inconsistent.max():.0f}% or more of
[PAWS-QQP's look-alike questions](today.ipynb) that differ in meaning. Fetch with
`sentence-transformers/all-MiniLM-L6-v2`,
and have `cross-encoder/nli-deberta-v3-base` check each hit. It ranks {right[NLI_ONLY[2]]:.0f}% of
the captions right, which takes no cut-off, and gets {scores.probes[NLI_ONLY[2]]:.0f}% of `probes`.
But we have not measured that second step on questions, so test it on yours.

**To rerank,** choose by the query. For questions against passages, use
`cross-encoder/{RERANKER}`, which ranks {squad.accuracy[RERANKER]:.0f}% of {squad.pairs[RERANKER]}
[triplets from SQuAD](today.ipynb) right. For statements, where a near copy may mean something else,
use `cross-encoder/nli-MiniLM2-L6-H768`, which gets {right[NLI_ONLY[0]]:.0f}% of the captions to
that reranker's {right[RERANKER]:.0f}%.
""")

# %% [markdown]
# ## Summary
#
# Whether counting words matters depends on the text. Where a false text is a near copy, as in the
# captions, embedders fall for it and a classifier mends their order. Where true claims are copied
# from the evidence, a bigram counter with windows is hard to beat, and no model that read windows
# clearly did. There
# the larger danger is length: three classifiers that do well on `probes` reject most true claims
# about an article, until they read it in windows. The probes test one fault, and do not replace a
# test on your own text.
#
# ## Exercises
#
# **1.** Give the bigram counter, with windows, a cut-off that suits articles. Set it on half of the
# articles, and score the other half. How does that compare with the cut-off from MNLI?


# %% tags=["solution"]
def balanced_accuracy(rows, cutoff):
    is_right = (rows.score >= cutoff) == (rows.label == "entailment")
    return 100 * is_right.groupby(rows.label).mean().mean()


is_even = pd.factorize(articles_of(counted))[0] % 2 == 0
setting, scoring = counted[is_even], counted[~is_even]
best = max(setting.score, key=lambda cutoff: balanced_accuracy(setting, cutoff))
from_mnli = windows[BIGRAMS].cutoff
Markdown(f"""
The cut-off rises from {from_mnli:.2f} to {best:.2f}. On the other {len(scoring)} claims, balanced
accuracy goes from {balanced_accuracy(scoring, from_mnli):.0f}% to
{balanced_accuracy(scoring, best):.0f}%. Summaries copy from their articles, so even a false claim
shares many bigrams. For your own text, give `cutoff=` a file of other labelled pairs.
""")

# %% [markdown]
# **2.** How wide would the interval of flan-t5-large's lead over the bigram counter be, if we
# forgot that both scored the same claims? Shuffle one of the two lists of draws.

# %% tags=["solution"]
model = aucs(rows_of(windows[FLAN[2]]))[1:]
counter = aucs(counted.loc[few_claims.index])[1:]
shuffled = np.random.default_rng(1).permutation(counter)
paired, unpaired = (
    np.ptp(np.percentile(model - each, [2.5, 97.5])) for each in (counter, shuffled)
)
Markdown(f"""
It would be {unpaired:.0f} points wide, where the paired one is {paired:.0f}. A draw with many easy
claims lifts both scores, and pairing takes that out of their difference. So score every candidate
on the same rows, as `lexnb.compare` requires.
""")
