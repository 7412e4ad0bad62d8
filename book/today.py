# %% [markdown]
# # Do today's models still count words?
#
# The paper ends by saying that its models are small by the standards of the day. People now choose
# among prompted language models, ready-made classifiers and embedders. Some of those have dropped
# the shortcut, and some do little else. After this chapter you can:
#
# - put those three kinds of model on the paper's scale;
# - tell a word counter from a model that likes one answer, or has a misplaced cut-off;
# - say how far "larger is better" still holds, and what harder tests change.
#
# ## The models
#
# A **classifier** was fine-tuned for inference, as the paper's models were. A **prompted** model is
# a general one, which we [ask in words](manual/prompted.md) whether one sentence follows from
# another. An **embedder** turns each text into a list of numbers, and calls two texts alike if
# their lists are. A **reranker** reads a search query with a text, and scores how well they fit.
#
# | Kind | Models | Trained on, by their makers' accounts |
# |---|---|---|
# | Classifier | `nli-MiniLM2` and `nli-deberta-v3` | MNLI and SNLI |
# | Classifier | `DeBERTa-v3-base-mnli-fever-anli` | MNLI, fact checking and adversarial pairs |
# | Prompted | `flan-t5` in three sizes | many tasks, among them MNLI, PAWS and HANS |
# | Prompted | `SmolLM2` in three sizes | general text, then conversations |
# | Embedder | `all-MiniLM` and `all-mpnet` | many sets, among them MNLI, Quora's and SQuAD |
# | Embedder | `e5-small` | we have not traced its sets |
# | Reranker | `ms-marco-MiniLM` | web searches |
#
# **flan-t5 has probably met HANS.** The collection that it was trained on lists PAWS, and a task
# made from HANS (`task1364`). HANS has been public since 2019, so the others may have met it too.
# None can have met our [probes](manual/probes.md), and so we lead with those.
#
# ## The scores
#
# Choose a set, and press a heading to sort by it. The gap between a model's two marks is its HEUR.

# %% tags=["hide-input"]
from html import escape
from itertools import pairwise

import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import HTML, Markdown
from scipy.special import expit

import lexnb
from lexnb import figures, tables

everything = lexnb.results(lexnb.recorded()).query("kind == 'diagnose'")
everything = everything.sort_values(["pairs", "finished"])  # the largest sample counts
everything = everything.drop_duplicates(["model", "task", "data"], keep="last")
names = everything.model.str.partition(", prompt ")
everything["prompt"] = names[2].replace("", "1")
everything["short"] = names[0].str.split("/").str[-1].str.removesuffix("-Instruct")
today = everything[names[0].isin(lexnb.study("today").model)]
nli = today.query("task == 'nli' and prompt == '1'")
plain, hans, hard, low, mnli = (
    nli[nli.data == data].set_index("short")
    for data in ["probes", "hans", "probes_hard", "probes_low", "mnli"]
)


def report_of(row):
    (run,) = lexnb.runs(row.run)
    return run.report()


def listed(words):
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def sizes(rows):
    least, most = rows.pairs.min(), rows.pairs.max()
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def marks(row):
    """Both accuracies on a line from 0 to 100, each on a bar that is its interval."""
    shapes = '<rect y="9" width="100%" height="1" fill="#999"/>'
    for side, colour, y, radius in [
        ("Consistent", figures.BLUE, 6, 4),
        ("Inconsistent", figures.ORANGE, 13, 0),
    ]:
        start, end = row[[f"{side} low", f"{side} high"]].fillna(row[side])
        shapes += (
            f'<g class="{side.lower()}" fill="{colour}">'
            f'<rect x="{start:.1f}%" y="{y - 1}" width="{end - start:.1f}%" height="2"/>'
            f'<rect x="{row[side]:.1f}%" y="{y}" width="8" height="8" rx="{radius}" '
            'transform="translate(-4 -4)"/></g>'
        )
    style = "display: block; width: 96%; margin: 2px 2%; overflow: visible"
    return f'<svg height="19" style="{style}" aria-hidden="true">{shapes}</svg>'


def table_row(row):
    note = "; ".join(row.reindex(["Reading", "Standing"]).dropna())
    name = escape(row.Model).replace("/", "/<wbr>")
    balanced = f"{row.Overall:.0f}"
    if pd.notna(row["Overall low"]):
        interval = f"{row['Overall low']:.0f} to {row['Overall high']:.0f}"
        balanced += f" <br><small>{interval}</small>"
    others = row.reindex(["Consistent", "Inconsistent", "HEUR", "AUC"])
    numbers = [balanced, *("" if pd.isna(n) else f"{n:z.0f}" for n in others)]
    html = f'<td style="text-align:left">{name}{marks(row)}<small>{note}</small></td>'
    html += "".join(f'<td style="text-align:right">{each}</td>' for each in numbers)
    return f"<tr>{html}</tr>"


def scoreboard(title, rows, beside=None):
    """One set's table. On the site, several of them become a choice."""
    table = tables.leaderboard(rows)
    standings = {"ties": "ties with the best", "no test": "not tested against the best"}
    table["Standing"] = table.Standing.replace(standings)
    table = pd.concat([table, beside]).sort_values("Overall", ascending=False)
    body = "".join(table_row(row) for _, row in table.iterrows())
    return f"""<div class="lexnb-set lexnb-sortable"><p><b>{title}</b></p>
    <table class="dataframe"><thead><tr><th style="text-align:left">Model</th>
    <th>Balanced</th><th class="consistent" aria-label="Consistent">●</th>
    <th class="inconsistent" aria-label="Inconsistent">■</th><th>HEUR</th><th>AUC</th>
    </tr></thead><tbody>{body}</tbody></table>
    <p><small>Each of our runs scored {sizes(rows)} pairs. ● is accuracy where shared words help,
    and ■ where they mislead, on a line from 0 to 100. Bars and ranges are 95% intervals. A model
    ties if these pairs cannot show that it is worse than the best.</small></p></div>"""


printed = lexnb.published("heur").query("task == 'nli' and stage == 'late'")
papers = pd.DataFrame(
    {
        "Model": printed.model.map(lexnb.plain_name),
        "Reading": "the paper's figures, on all of its pairs",
        "Overall": (printed.consistent + printed.inconsistent) / 2,
        "Consistent": printed.consistent,
        "Inconsistent": printed.inconsistent,
        "HEUR": printed.heur,
    }
)
HTML(
    scoreboard("probes", plain)
    + scoreboard("HANS", hans, beside=papers)
    + scoreboard("probes_hard", hard)
    + scoreboard("probes_low", low)
)

# %% [markdown]
# These are samples, of sizes that we fixed beforehand. The intervals are wide even on a
# large sample, because each set has few templates, so read the large gaps only. The HANS table also
# has the paper's models, after six epochs.
#
# `lexnb run today` makes these runs.
#
# ## Does size still help?

# %% tags=["remove-input"]
flan = [f"flan-t5-{size}" for size in ["small", "base", "large"]]
smol = [f"SmolLM2-{size}" for size in ["135M", "360M", "1.7B"]]
counter, sceptic = hans.loc[flan[0]], hans.loc[smol[2]]


def in_turn(scores, unit=""):
    return listed([f"{score:z.0f}{unit}" for score in scores])


# The words below rest on these, so new runs that overturn one will stop the build.
assert plain.heur[flan[0]] > plain.heur[flan[2]] + 30 and counter.control > 80
assert all(abs(each.heur[flan[1]] - each.heur[flan[2]]) < 12 for each in [plain, hans])
assert hans.consistent[smol[:2]].min() > 90 and hans.control[smol[:2]].max() < 60
assert counter.auc < 60 and sceptic.auc > 70 and sceptic.heur < -15
assert plain.auc[flan].idxmax() == flan[2] and plain.auc[smol].idxmax() == smol[2]
Markdown(f"""
flan-t5 repeats the paper's finding. From small to large, it gets
{in_turn(plain.inconsistent[flan], "%")} of the misleading pairs of `probes` right, and
on average {plain.consistent[flan].mean():.0f}% of the others. Its HEUR goes from
{plain.heur[flan[0]]:z.0f} to {plain.heur[flan[2]]:z.0f}. On HANS, which it may have met, it goes
from {counter.heur:z.0f} to {hans.heur[flan[2]]:z.0f}. Most of that fall is from small to base:
these samples cannot tell base's HEUR from large's.

SmolLM2 is another story. On HANS its two small sizes have HEURs of {in_turn(hans.heur[smol[:2]])},
like the smallest flan-t5. But they are not counting words. Give all three the **control**, a few
easy pairs on which counting words works, and flan-t5-small gets {counter.control:.0f}% right. The
two SmolLM2s get {in_turn(hans.control[smol[:2]], "%")}, as a coin would. They just like to say yes.
On ordinary pairs of MNLI, flan-t5-small has a balanced accuracy of {mnli.control[flan[0]]:.0f}%,
and the smallest SmolLM2 {mnli.control[smol[0]]:.0f}%.

The largest SmolLM2 gets {sceptic.control:.0f}% on the control, and errs the other way:
{sceptic.consistent:.0f}% of HANS right where shared words help, and {sceptic.inconsistent:.0f}%
where they mislead.
""")

# %% [markdown]
# ## A ladder of sizes
#
# `nli-deberta-v3` comes in four sizes. `lexnb run ladder` scores them on our probes, and on a
# sample of `hans_all`, which has all three of HANS's [shortcuts](audit.ipynb). We set each size
# beside the next, on the same pairs. A step counts only if the 95% interval of its change excludes
# zero, a rule that we fixed beforehand.

# %% tags=["hide-input"]
SIZES = ["xsmall", "small", "base", "large"]
ladder = everything[everything.model.isin(lexnb.study("ladder").model)]
ladder = ladder.query(
    "task == 'nli' and data in ['hans_all', 'probes', 'probes_hard', 'probes_low']"
)
ladder = ladder.assign(
    size=pd.Categorical(ladder.short.str.split("-").str[-1], SIZES),
    set=ladder.data,
)

figure, axes = figures.canvas(2, width=7, height=3.4, sharey=True)
titles = {"overall": "Balanced accuracy", "auc": "AUC"}
for ax, (score, title) in zip(axes, titles.items(), strict=True):
    markers = list(figures.MARKERS)
    style = {"palette": figures.COLOURS[: ladder.set.nunique()], "markers": markers}
    sns.pointplot(ladder, x="size", y=score, hue="set", linewidth=1.5, ax=ax, **style)
    ax.set(title=title, xlabel="", ylabel="Percent")
    ax.get_legend().remove()
figure.legend_below(axes[0])
words = [f"{row.size} on {row.set}, {row.overall:.0f}" for row in ladder.itertuples()]
figure.describe(
    f"The sizes of nli-deberta-v3, on {sizes(ladder)} pairs of each set. Each size is one "
    "checkpoint, so we do not know how far its seeds would differ.",
    f"Two line charts by size. Balanced accuracy: {'; '.join(words)}.",
)


# %% tags=["hide-input"]
def change_in_accuracy(before, after):
    """With its interval, from two reports on the same pairs."""
    step = lexnb.compare({"before": before, "after": after}).iloc[1]
    return step.overall_change, step.overall_low, step.overall_high


def redrawn(pairs):
    """Each pair's weight, in 1,000 fresh draws of the templates that these pairs are from."""
    numbers, templates = pd.factorize(pairs.template)
    chances = [1 / len(templates)] * len(templates)
    drawn = random.multinomial(len(templates), chances, 1000)[:, numbers]
    return drawn / drawn.sum(axis=1, keepdims=True)


def change_in_auc(before, after):
    """With its interval over templates, from two reports on the same pairs."""
    wins = []
    for report in (before, after):
        pairs = report.examples.sort_values("id")
        score = pairs["score" if "score" in pairs else "p0"].to_numpy()
        is_true = (pairs.label == "entailment").to_numpy()
        wins.append(50 * np.sign(score[is_true, None] - score[~is_true]))
    gains = wins[1] - wins[0]  # for each true pair, against each false one
    changes = (redrawn(pairs[is_true]) @ gains * redrawn(pairs[~is_true])).sum(axis=1)
    return gains.mean(), *np.percentile(changes, [2.5, 97.5])


random = np.random.default_rng(0)
rows = []
for smaller, larger in pairwise(SIZES):
    for name, runs in ladder.groupby("set"):
        both = runs[runs["size"].isin([smaller, larger])].sort_values("size")
        if len(both) == 2 and both.fingerprint.nunique() == 1:
            reports = [report_of(row) for row in both.itertuples()]
            changes = [*change_in_accuracy(*reports), *change_in_auc(*reports)]
            rows.append([f"{smaller} to {larger}", name, *changes])
measures = {"Balanced": "balanced accuracy", "AUC": "the AUC"}
columns = [name + end for name in measures for end in ["", " low", " high"]]
steps = tables.Table(rows, columns=["Step", "Set", *columns])
steps.caption = (
    "The change in each score, in points, with its 95% interval. Its ends are rounded outward, "
    "so an interval that just excludes zero may show a 0."
)
steps

# %% tags=["remove-input"]
sentences = []
for step, sets in steps.groupby("Step", sort=False):
    clear = []
    for column, measure in measures.items():
        rises, falls = sets[f"{column} low"] > 0, sets[f"{column} high"] < 0
        for verb, where in {"rises": rises, "falls": falls}.items():
            if where.any():
                names = "each of these sets" if where.all() else listed(sets.Set[where])
                clear.append(f"{measure} {verb} on {names}")
    found = "; ".join(clear) or "we find no clear difference"
    sentences.append(f"- **From {step},** {found}.")

both = hans.loc[["nli-deberta-v3-small", "nli-deberta-v3-base"]]
on_hans = (
    f"On the paper's part of HANS, small and base score {in_turn(both.overall, '%')}."
)
if both.fingerprint.nunique() == 1:
    _, least, most = change_in_accuracy(*map(report_of, both.itertuples()))
    on_hans += (
        " They show no difference." if least <= 0 <= most else " That is a clear gap."
    )
by_size = ladder.pivot(index="size", columns="set", values="overall")
assert len(ladder) == len(lexnb.study("ladder"))
assert (by_size.loc["xsmall"] > by_size.loc["small"]).all()
bullets = "\n".join(sentences)
Markdown(f"""
The clear changes are these. We make {2 * len(steps)} comparisons, so one that only just counts may
be luck.

{bullets}

**Larger is not always better.** xsmall scores above small on every set. It is narrower, but it has
twelve layers to small's six, so depth may matter more than the number of weights. From small to
large, `probes_hard` shows the gain best, with {in_turn(by_size.probes_hard[SIZES[1:]], "%")}.
{on_hans}
""")

# %% [markdown]
# ## Is it only the cut-off?
#
# A prompted model gives us a score, in log-odds: how much likelier it finds *yes* than *no*. We
# took the answer to be yes from a probability of 0.5, which is a score of 0. What if we had put
# that [cut-off](knowing.ipynb) somewhere else? Here are two models with a large HEUR, one of each
# sign.

# %%
figures.by_cutoff(report_of(counter)).describe(
    "No cut-off can mend flan-t5-small on HANS: whatever one half gains, the other loses."
)

# %%
figures.by_cutoff(report_of(sceptic)).describe(
    "SmolLM2-1.7B is slow to say yes. A lower cut-off mends part of its error, but not all."
)

# %% tags=["remove-input"]
Markdown(f"""
The AUC says this in one number: these two have {counter.auc:.0f} and {sceptic.auc:.0f}, where 50 is
a coin. By that measure the largest is the best in both families. From small to large, flan-t5's AUC
on `probes` is {in_turn(plain.auc[flan])}, and SmolLM2's is {in_turn(plain.auc[smol])}.
""")

# %% [markdown]
# ## The prompt matters
#
# We wrote [three plain prompts](manual/prompted.md#prompts) before scoring any model, and have used
# the first so far. Here are all three, on HANS.

# %% tags=["hide-input"]
prompted = today[(today.data == "hans") & today.short.isin(flan + smol)]
by_prompt = prompted.pivot(index="short", columns="prompt", values=["heur", "auc"])
by_prompt = by_prompt.loc[flan + smol].astype(float)
table = tables.Table({"Model": by_prompt.index})
for score in ["heur", "auc"]:
    for prompt, values in by_prompt[score].items():
        table[f"{score.upper()} {prompt}"] = values.round().astype(int).to_numpy()
table.caption = f"HEUR and the AUC under prompts 1 to 3, on {sizes(prompted)} pairs."
table

# %% tags=["remove-input"]
by_model = prompted.groupby("short")[["heur", "auc"]]
spread = by_model.max() - by_model.min()
widest = spread.heur.idxmax()
Markdown(f"""
The wording moves {widest}'s HEUR by {spread.heur[widest]:.0f} points, and its AUC by
{spread.auc[widest]:.0f}. So a HEUR belongs to a model *and* a prompt. Test the one that you
will use.
""")

# %% [markdown]
# ## Harder tests
#
# HANS has short sentences, and tests only one half of the shortcut. Two of the sets in
# [the table above](#the-scores) go further. `probes_hard` is like fact checking: several sentences
# of evidence, and a claim in which a name, a number or a role may have moved. `probes_low` tests
# the other half: will the model accept a true rewording that shares few words? There, shared words
# suggest *no*, so the true rewordings are the inconsistent pairs.

# %% tags=["remove-input"]
ready_made = [name for name in hard.index if "nli" in name]
before, after = plain.overall[ready_made], hard.overall[ready_made]
rewordings = low.inconsistent[ready_made]
assert after.mean() < before.mean() and hard.heur[smol[2]] < 0 < low.heur[smol[2]]
Markdown(f"""
**The classifiers are far from done.** Their balanced accuracy is {before.min():.0f}% to
{before.max():.0f}% on `probes`, and {after.min():.0f}% to {after.max():.0f}% on `probes_hard`. The
best of these four there is {after.idxmax()}.
Their HEURs run from {hard.heur[ready_made].min():z.0f} to
{hard.heur[ready_made].max():z.0f}, so on these pairs read the accuracies, and not the gap.

**With few shared words,** they accept {rewordings.min():.0f}% to {rewordings.max():.0f}% of the
true rewordings. flan-t5-small, our word counter, accepts {low.inconsistent[flan[0]]:.0f}%, where a
pure word counter would accept none.

**From small to large,** flan-t5's AUC on `probes_hard` is {in_turn(hard.auc[flan])}.

**The two sets together unmask a bias.** SmolLM2-1.7B has a HEUR of {hard.heur[smol[2]]:.0f} on one
and {low.heur[smol[2]]:+.0f} on the other. A word counter's would be positive on both. This model
leans toward *no* on both, whether many words are shared or few. The lean does depend on the set: on
`probes` its HEUR is only {plain.heur[smol[2]]:z.0f}.
""")

# %% [markdown]
# ### Is it the length of the evidence?
#
# `probes_hard` differs from `probes` in two ways. Its sentences are harder, and its evidence is
# longer, because each pair has a **distractor**: a sentence or two about something else. To tell
# which matters, we score the same pairs without their distractors.

# %% tags=["hide-input"]
rows = []
for short in today.query("data == 'probes_hard/no_distractors'").itertuples():
    long = hard.loc[short.short]
    if long.pairs == short.pairs:
        pairs, shorter = (
            report_of(row).examples.set_index("id") for row in (long, short)
        )
        pairs["gain"] = 100 * (shorter.correct.astype(int) - pairs.correct)
        sides = [side for _, side in pairs.groupby("label")]
        changes = sum(redrawn(side) @ side.gain.to_numpy() for side in sides) / 2
        change = short.overall - long.overall, *np.percentile(changes, [2.5, 97.5])
        rows.append([short.short, long.overall, short.overall, *change])
columns = ["Model", "With", "Without", "Change", "Change low", "Change high"]
lengths = tables.Table(rows, columns=columns)
lengths.caption = (
    "Balanced accuracy on probes_hard, with its distractors and without. The change has a paired "
    f"95% interval over templates, on {sizes(hard.loc[lengths.Model])} pairs. Its ends are "
    "rounded outward."
)
lengths

# %% tags=["remove-input"]
helped = lengths["Change low"] > 0
easy, harder, longer = before.mean(), lengths.Without.mean(), lengths.With.mean()
assert easy - harder > harder - longer and (lengths.Change > 0).all()
Markdown(f"""
**Mostly not.** On average these classifiers score {easy:.0f}% on `probes`, {harder:.0f}% on the
harder sentences alone, and {longer:.0f}% once the distractors are added. Each does a little better
without them. But by the rule that we fixed beforehand, length is a cause only where the interval
excludes zero, and that holds for {listed(lengths.Model[helped])} alone. Evidence as long as a
whole article is [another matter](real_text.ipynb).
""")

# %% [markdown]
# ## Embedders and rerankers
#
# A **semantic cache** saves work by serving a stored answer when a new question is close enough to
# an old one. We set each embedder's cut-off on ordinary pairs of Quora questions. Then we gave it
# PAWS-QQP, where most pairs share nearly all their words and still differ in meaning.
#
# Search needs no cut-off, only an order. So in the **ranking** test a query comes with two texts,
# and the right one must outscore the wrong one. In the inconsistent half, the wrong one shares more
# words with the query.

# %% tags=["hide-input"]
paws = today.query("data == 'paws_qqp'")
ranked = today.query("data == 'probes' and task == 'ranking'").set_index("short")
squad = today.query("data == 'squad_ranking'")
HTML(
    scoreboard("Caches on PAWS-QQP", paws)
    + scoreboard("Ranking on probes", ranked)
    + scoreboard("Ranking on SQuAD", squad)
)

# %% tags=["remove-input"]
classifier = ranked.loc["nli-deberta-v3-base"]
searchers = ranked[~ranked.index.str.contains("nli")]
assert searchers.inconsistent.max() < 50 < classifier.inconsistent
Markdown(f"""
At the cut-off that suits ordinary questions, all {len(paws)} embedders would serve the wrong answer
for {100 - paws.inconsistent.max():.0f}% or more of the pairs that differ in meaning. That figure
belongs to the cut-off. Their AUCs run from {paws.auc.min():.0f} to {paws.auc.max():.0f}, so a much
stricter one would catch more of those pairs, and lose true hits.

On our ranking probes, the embedders and the reranker average {searchers.consistent.mean():.0f}%
where shared words help, and {searchers.inconsistent.mean():.0f}% where they mislead. There
the wrong text has two roles exchanged. The test is fair: a classifier for inference gets
{classifier.consistent:.0f}% and {classifier.inconsistent:.0f}%. It is also the worst case. On real
questions from SQuAD, those that we tried find the right passage {squad.inconsistent.min():.0f}% to
{squad.inconsistent.max():.0f}% of the time when a wrong one shares more words, against
{squad.consistent.min():.0f}% to {squad.consistent.max():.0f}% otherwise.
""")

# %% [markdown]
# ## What others have found
#
# Our largest model has 1.7 billion weights, which is still small. Others have looked further.
#
# - {cite:t}`yuan2024` tested much larger prompted models on six shortcuts, and report that the
#   larger ones used them *more*, unless asked to reason step by step. So do not extend our trend.
# - {cite:t}`rajaee2022` showed the other half of the shortcut in classifiers: few shared words
#   draw a *no*, and the usual remedies do little for it.
# - {cite:t}`modarressi2025` hid a fact in a long text, in words that the question does not use.
#   Most of their models lost over half their score by 32,000 tokens.
# - {cite:t}`fayyaz2025` found that embedders favour literal matches over texts that hold the
#   answer, and {cite:t}`hagstrom2025` trace rerankers' errors to shared words too.
#
# ## Summary
#
# In both prompted families, the largest model tells true pairs from false ones far better than the
# smallest. But a HEUR alone can hide that: it moves with the cut-off and the prompt, and means
# nothing if the model cannot do the task. Classifiers that do well on short, plain pairs do worse
# on pairs like those of fact checking. When two roles are exchanged, the embedders and the
# reranker that we tried go by shared words, and not by who did what to whom.
# The next chapter asks whether that
# [matters on real text](real_text.ipynb).
#
# ## Exercises
#
# **1.** Suppose that you chose a model by the smallest HEUR on `probes_hard`, of either sign. Which
# would you take, and what else should you have looked at?

# %% tags=["solution"]
chosen = hard.loc[hard.heur.abs().idxmin()]
even, best = hard.loc["nli-MiniLM2-L6-H768"], hard.loc[hard.overall.idxmax()]
assert chosen.overall > hard.overall.median() and abs(even.heur - best.heur) < 10
Markdown(f"""
{chosen.name}, with a HEUR of {chosen.heur:z.0f} and a balanced accuracy of {chosen.overall:.0f}%.
Here the rule happens to pick a good model. But a small HEUR says only that a model errs evenly, as
a coin does. {even.name} has a HEUR of {even.heur:z.0f} and gets {even.overall:.0f}%, while
{best.name} has {best.heur:z.0f} and gets {best.overall:.0f}%. Look at both accuracies, and at the
AUC.
""")

# %% [markdown]
# **2.** Find the cut-off that gives SmolLM2-1.7B its best balanced accuracy on HANS. Why would it
# be wrong to report that accuracy?

# %% tags=["solution"]
examples = report_of(sceptic).examples


def balanced_accuracy(cutoff):
    is_right = (examples.score >= cutoff) == (examples.label == "entailment")
    return 100 * is_right.groupby(examples.label).mean().mean()


cutoff = max(examples.score, key=balanced_accuracy)
Markdown(f"""
Saying yes from a probability of {expit(cutoff):.2f} gives {balanced_accuracy(cutoff):.0f}%, against
{balanced_accuracy(0):.0f}% from 0.5. But we chose it by looking at the answers of the very pairs
that we then scored. Set a cut-off on other pairs, as `cutoff="probes"` does, or report the AUC.
""")
