# %% [markdown]
# # Knowing and saying
#
# A model gives each pair a score, and says "entailment" if the score is above some line, its
# **cut-off**. So it can fail in two ways. Its scores may not tell true pairs from false ones, or it
# may tell them apart and draw the line in the wrong place. HEUR cannot say which. In our runs,
# **RoBERTa-base tells HANS's pairs apart several epochs before its answers show it**. After this
# chapter you can:
#
# - separate what a model can tell apart from what it answers;
# - set a cut-off on other pairs, and say what it costs;
# - say what longer training changes, and what size changes.
#
# ## Two humps and a line
#
# These are the scores that one run of RoBERTa-base gives to HANS, after one epoch, two and six.
# The scale is **log-odds**: 0 is an even chance of entailment, and 3 is 95%.

# %%
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import Markdown
from scipy.special import logit

import lexnb
from lexnb import figures, tables

ours = tables.like_the_papers(lexnb.results(lexnb.recorded()))
ours = ours.assign(model=ours.model.map(lexnb.plain_name))
ours = ours.query("train_share > 0.1 and model != 'BERT-tiny'")
first = ours.query("task == 'nli' and model == 'RoBERTa-base' and seed == 1")
(run,) = lexnb.runs(first.run.iloc[0])

figure, axes = figures.canvas(rows=3, height=4.6, sharex=True)
for ax, epoch in zip(axes, [1, 2, 6], strict=True):
    report = run.report("hans", stage=epoch)
    pairs = report.examples
    pairs = pairs.assign(score=logit(pairs.p0.clip(0.0005, 0.9995)))
    sns.histplot(
        pairs,
        x="score",
        hue="label",
        palette={"entailment": figures.BLUE, "non-entailment": figures.ORANGE},
        bins=np.linspace(-8, 8, 49),
        element="step",
        legend=epoch == 1,
        ax=ax,
    )
    ax.axvline(0, color="black")
    title = f"Epoch {epoch}: HEUR {report.heur:.0f}, AUC {report.auc:.0f}"
    ax.set(title=title, xlabel="Log-odds of entailment", ylabel="Pairs")
sns.move_legend(axes[0], "upper left", title=None, frameon=False)
figure.describe(
    "The false pairs first part from the true ones, and only later cross the line.",
    "Three histograms of scores. After one epoch both kinds of pair lie together, right of the "
    "line. After two the false ones lie lower, but still right of it. After six, many are left "
    "of it.",
)

# %% [markdown]
# After two epochs almost every pair is still right of the line, so the model answers as a word
# counter would. Yet the false pairs already score lower than the true ones.
#
# The **AUC** measures that. It is the chance that a true pair outscores a false one, so 50 is a
# coin and 100 is perfect, and no cut-off changes it. HEUR measures something else. On a set that is
# half true, it is just twice the percentage of "yes" answers, less 100: it says where the line is.
#
# ## Move the line
#
# If the line is all that is wrong, moving it should mend the answers. To choose it on HANS itself
# would be cheating, so we choose it on `probes`, and then score HANS.

# %%
probes, hans = (run.report(data, stage=2).examples for data in ["probes", "hans"])


def balanced_accuracy(pairs, cutoff):
    is_right = (pairs.p0 >= cutoff) == (pairs.label == "entailment")
    return 100 * is_right.groupby(pairs.label).mean().mean()


best = max(probes.p0.unique(), key=lambda cutoff: balanced_accuracy(probes, cutoff))
print(f"From a probability of 0.5: {balanced_accuracy(hans, 0.5):.0f}% on HANS")
print(f"From a probability of {best:.2f}: {balanced_accuracy(hans, best):.0f}% on HANS")

# %% [markdown]
# `tables.at_cutoff` does the same for every run and stage. To do it for a model of your own, call
# `lexnb.diagnose(model, "hans", cutoff="probes")`.

# %% tags=["hide-input"]
moved = tables.at_cutoff(ours, on="probes")
keys = ["task", "model", "seed", "stage"]
own, new = (
    rows.query("role == 'diagnostic'").set_index(keys) for rows in (ours, moved)
)
scores = pd.DataFrame(
    {
        "Consistent": own.consistent,
        "Inconsistent": own.inconsistent,
        "AUC": own.auc,
        "Own answers": own.balanced_accuracy,
        "With the cut-off": new.overall,
        "Change on dev": moved.query("role == 'dev'").set_index(keys).gain,
    }
).sort_index()
medians = scores.groupby(["task", "model", "stage"]).median()
PANELS = {
    "Both accuracies, %": ["Consistent", "Inconsistent"],
    "Balanced accuracy\nand AUC, %": ["AUC", "With the cut-off", "Own answers"],
    "The cut-off's effect\non dev, points": ["Change on dev"],
}
lines = [name for names in PANELS.values() for name in names]
colours = [figures.COLOURS[i] for i in [0, 1, 3, 4, 2, 5]]
palette = dict(zip(lines, colours, strict=True))


def through_training(task, caption):
    """A column for each model. Lines are medians, in bands that span the seeds."""
    tidy = scores.loc[task].melt(var_name="score", ignore_index=False).reset_index()
    models = list(tidy.model.unique())
    figure, axes = figures.canvas(
        len(models), 3, 6.5, 6.2, sharex=True, sharey="row", heights=[3, 4, 2]
    )
    grid = np.reshape(axes, (3, -1))
    for row, (label, names) in zip(grid, PANELS.items(), strict=True):
        for ax, model in zip(row, models, strict=True):
            sns.lineplot(
                tidy[(tidy.model == model) & tidy.score.isin(names)],
                x="stage",
                y="value",
                hue="score",
                style="score",
                palette=palette,
                markers=dict(zip(lines, "osD^vX", strict=True)),
                dashes=False,
                estimator="median",
                errorbar=("pi", 100),
                legend=ax is row[-1] and len(names) > 1,
                ax=ax,
            )
            ax.set(xlabel="Epoch", ylabel=label, xticks=range(1, 7))
        if len(names) > 1:
            sns.move_legend(
                ax, "center left", bbox_to_anchor=(1, 0.5), title=None, frameon=False
            )
    grid[0, 0].set_ylim(-4, 104)
    grid[1, 0].set_ylim(38, 102)
    ends = []
    for ax, model in zip(grid[0], models, strict=True):
        ax.set_title(model)
        last = medians.loc[task, model, 6]
        ends.append(f"{model}: " + ", ".join(f"{k} {v:.0f}" for k, v in last.items()))
    alt = f"Line charts by epoch. After six epochs, {'. '.join(ends)}."
    return figure.describe(caption, alt)


through_training(
    "nli",
    "On HANS, both RoBERTas can tell the pairs apart before their own answers do, and BERT-base "
    "never can. The last row shows what the cut-off does to balanced accuracy on MNLI's dev set. "
    "Lines are medians of two or three seeds, and bands span the seeds.",
)

# %% tags=["remove-input"]
base, large, bert = (
    medians.loc["nli", model]
    for model in ["RoBERTa-base", "RoBERTa-large", "BERT-base"]
)
at_two = scores.loc["nli", "RoBERTa-base"].xs(2, level="stage")["With the cut-off"]
Markdown(f"""
**Knowing comes first.** From epoch 1 to 2, RoBERTa-base's AUC rises from {base.AUC[1]:.0f} to
{base.AUC[2]:.0f}, while its own answers stay at {base["Own answers"][2]:.0f}% balanced. With the
cut-off, that same model scores {base["With the cut-off"][2]:.0f}% ({at_two.min():.0f}% to
{at_two.max():.0f}% over the seeds).

**Saying follows.** Four more epochs take its own answers to {base["Own answers"][6]:.0f}%, which is
about what the cut-off gave at once. In that time the AUC gains only
{base.AUC[6] - base.AUC[2]:.0f} points.

**Size changes what a model can tell apart.** RoBERTa-large has an AUC of {large.AUC[1]:.0f} after
one epoch, and RoBERTa-base only {base.AUC[6]:.0f} after six. Our BERT-base ends at
{bert.AUC[6]:.0f}, so no cut-off can help it.
""")

# %% [markdown]
# ## The cut-off has a price
#
# A stricter line also rejects true pairs of the ordinary kind. *Change on dev* is what it does to
# balanced accuracy on the dev set, where we count neutral and contradiction as one label.

# %% tags=["hide-input"]
shown = medians.loc["nli"].query("stage in [1, 2, 6]").reset_index()
shown["Model"] = shown.model + shown.stage.map(", epoch {:g}".format)
tables.Table(
    shown[["Model", "Own answers", "With the cut-off", "Change on dev", "AUC"]]
)

# %% tags=["remove-input"]
cost = -base["Change on dev"]
Markdown(f"""
After two epochs the cut-off costs RoBERTa-base {cost[2]:.0f} points on ordinary pairs, and after
six it costs {cost[6]:.0f}. So the later epochs do more than shift one line. They move the
misleading pairs down *among the ordinary ones*, until one line nearly serves both. Those are
medians over seeds, and the table shows that RoBERTa-large still pays for its cut-off. A cut-off
gets the gain on HANS without the training, but you pay for it on the dev set.
""")

# %% [markdown]
# **Try it.** This is the same run on `probes`. Choose epoch 2, and drag the cut-off until both
# accuracies are good. Then go back to the model's own cut-off, and drag the stage instead.

# %%
lexnb.explore(run, on="probes", view="training")

# %% [markdown]
# ## The other tasks
#
# Here each line is one seed, so take these as leads.

# %% tags=["hide-input"]
through_training(
    "paraphrase",
    "On PAWS-QQP neither model tells the pairs apart well, so a cut-off has little to work with.",
)

# %% tags=["hide-input"]
through_training(
    "span",
    "On ALSQA the readers' two accuracies swing from epoch to epoch, while their mean moves less.",
)

# %% tags=["remove-input"]
same = medians.loc["paraphrase"]
gain = same["With the cut-off"] - same["Own answers"]
reader = medians.loc["span", "RoBERTa-base"]
gap = reader.Consistent - reader.Inconsistent
Markdown(f"""
On paraphrases the AUC never passes {np.ceil(same.AUC.max()):.0f}. The cut-off gains at most
{gain.max():.0f} points on PAWS-QQP, and costs {-same["Change on dev"].max():.0f} to
{-same["Change on dev"].min():.0f} on the dev set. These models know little
more than they say.

In reading, [longer training raised HEUR](spans.ipynb), and much of that is the line. From epoch 2
to 6, RoBERTa-base's HEUR goes from {gap[2]:.0f} to {gap[6]:.0f}. With the cut-off it scores
{reader["With the cut-off"][2]:.0f}% and then {reader["With the cut-off"][6]:.0f}%, so it has mainly
become readier to answer.

BERT-tiny is not drawn. It stays near chance on the diagnostic set of every task, and it is our only
model for answerability.
""")

# %% [markdown]
# ## These runs keep thousandths
#
# The runs above stored each probability to three decimals. A well-trained model gives
# many pairs 0.999 or 1.000, and those then tie. A tie counts as half a win, so the AUC of the whole
# scores could be higher or lower than ours. The table gives its limits after six epochs.

# %% tags=["hide-input"]
rows = []
for row in ours.query("role == 'diagnostic' and stage == 6").itertuples():
    pairs = lexnb.runs(row.run)[0].report(row.data).examples
    score = pairs.p0 if row.task == "nli" else pairs.p1
    true = score[pairs.consistent].value_counts(normalize=True)
    false = score[~pairs.consistent].value_counts(normalize=True)
    ties = 100 * (true * false).sum()
    name = f"{row.model}, {lexnb.plain_name(row.data)}"
    rows.append([name, row.auc, row.auc - ties / 2, row.auc + ties / 2])
limits = pd.DataFrame(rows, columns=["Model", "AUC", "At least", "At most"])
limits = limits.groupby("Model", sort=False).median()
tables.Table(limits)

# %% tags=["remove-input"]
highest = limits["At most"]
Markdown(f"""
So RoBERTa-base's last AUC on HANS is at most {highest["RoBERTa-base, HANS"]:.0f}, and
RoBERTa-large's may be as high as {highest["RoBERTa-large, HANS"]:.0f}. Where an AUC seems to sag
late in training, ties may be the whole reason, and the readers' last AUCs are only rough.
Ties also leave few places for a cut-off near 1.
A new run keeps its scores whole.
""")

# %% [markdown]
# ## A test of the cause
#
# Why do the false pairs cross the line so late? One explanation is that a model learns from
# [the rare counter-examples](audit.ipynb) only when it meets them again and again. The study
# `cause` tests that. It trains RoBERTa-base for the same 625 steps in three ways, called **arms**.
# Each is named for what it does with the counter-examples:
#
# - **None.** Five epochs on 4,000 pairs of MNLI, with no counter-example among them.
# - **Repeated.** The same, but MNLI's own counter-examples replace 275 pairs that have the same
#   labels. The model meets each of them five times.
# - **Seen once.** One epoch on the second arm's pairs and 16,000 fresh, ordinary ones.
#
# Some pairs are nearly counter-examples: they are not entailed, and have an overlap of 0.8 or more.
# They could teach the same lesson, so we leave them out of every arm.
#
# The arms are compared on HANS after the last step, and a difference counts only if three seeds
# agree on its sign. We wrote that rule in `params/cause.yaml` before the study ran, though after a
# pilot of the first two arms. **Only one seed is recorded, so nothing counts yet.**

# %% tags=["hide-input"]
ARMS = {
    "no counter-examples": "None",
    "counter-examples repeated": "Repeated",
    "fresh pairs seen once": "Seen once",
}
BATCH_SIZE = 32
cause = lexnb.results(lexnb.recorded()).query("train_data in @ARMS")
cause = cause.assign(
    arm=pd.Categorical(cause.train_data.map(ARMS), ARMS.values()),
    step=(cause.stage * cause.train_size / BATCH_SIZE).round(),
)
on_hans = cause.query("data == 'hans'").sort_values(["seed", "arm", "step"])
assert set(on_hans.seed) == {1}, "The text speaks of one seed."

SCORES = {"heur": "HEUR on HANS", "auc": "AUC on HANS", "dev": "Dev accuracy, %"}
figure, axes = figures.canvas(rows=3, height=6, sharex=True)
for ax, (score, label) in zip(axes, SCORES.items(), strict=True):
    sns.lineplot(
        on_hans,
        x="step",
        y=score,
        hue="arm",
        style="arm",
        palette=[figures.GREY, figures.COLOURS[4], figures.COLOURS[3]],
        markers=["o", "^", "s"],
        dashes=False,
        legend=ax is axes[0],
        ax=ax,
    )
    ax.set(xlabel="Steps of training", ylabel=label, xticks=on_hans.step.unique())
axes[0].set_ylim(0, 104)
axes[1].set_ylim(38, 102)
sns.move_legend(axes[0], "lower left", title="Counter-examples", frameon=False)

last = on_hans.query("step == 625")
ends = [
    f"{row.arm}: HEUR {row.heur:.0f}, AUC {row.auc:.0f}, dev {row.dev:.0f}"
    for row in last.itertuples()
]
figure.describe(
    "HEUR falls far only where counter-examples are repeated. Each line is one run, scored on "
    "1,000 pairs of HANS and 1,000 of MNLI's dev set.",
    f"Three line charts by step. After the last step, {'. '.join(ends)}.",
)

# %% tags=["hide-input"]
with_cutoff = tables.at_cutoff(cause.query("step == 625"), on="probes")
with_cutoff = with_cutoff.query("data == 'hans'").set_index("run").overall
tables.Table(
    pd.DataFrame(
        {
            "Counter-examples": last.arm.astype(str),
            "Consistent": last.consistent,
            "Inconsistent": last.inconsistent,
            "HEUR": last.heur,
            "AUC": last.auc,
            "Own answers": last.balanced_accuracy,
            "With the cut-off": last.run.map(with_cutoff),
            "Dev": last.dev,
        }
    )
)

# %% tags=["remove-input"]
none, repeated, once = last.itertuples()
assert repeated.heur < 80 and min(none.heur, once.heur) > 95
assert none.auc < repeated.auc < once.auc < 65
least_swing = on_hans.groupby("arm").auc.agg(np.ptp).min()
Markdown(f"""
**In this seed, more steps alone hardly lowered HEUR.**
It ends at {none.heur:.1f} with no counter-examples, and at
{once.heur:.1f} when each is seen once. When they are repeated, it falls to {repeated.heur:.1f}.
Dev accuracy hides this: the three arms end between {last.dev.min():.0f}% and {last.dev.max():.0f}%.

**We cannot yet say whether repeating only moves the cut-off.** Compared with *None*, *Repeated*
gains {repeated.inconsistent - none.inconsistent:.0f} points on the false pairs, and loses
{none.consistent - repeated.consistent:.0f} on the true ones. Its AUC is higher too, at
{repeated.auc:.0f} against {none.auc:.0f}. But every arm's AUC swings by at least
{int(least_swing)} points in training, so that gap may be noise.

*Seen once* still answers like a word counter, yet its AUC is {once.auc:.0f}. So *Repeated* says no
more often than *Seen once*, without telling the pairs apart any better. No arm tells them apart
well.
""")

# %% [markdown]
# Three limits will hold however the other seeds come out:
#
# - *Repeated* meets the same counter-examples five times as often as *Seen once*, so they are also
#   a larger share of its training. The design cannot say which of those two things matters.
# - *Seen once* has five times as many different pairs, so its AUC may come from more data.
# - These models learn from far fewer pairs than those at the top of the chapter. What changes
#   their answers may not be what changes the answers of those.
#
# Our seed took two and a half hours on 2 cores in float32, with its arms side by side. This runs
# all three seeds:
#
# ```
# lexnb run cause
# ```

# %% [markdown]
# ## Summary
#
# HEUR says where a model draws its line, and the AUC says how well it could do with a better one.
# For our RoBERTa-base on NLI, most of the gain from longer training is in the answers, and little
# is in the AUC after the second epoch. The larger model is better at both. In one seed of a smaller
# study, HEUR fell far only when counter-examples were met often; that is a lead, and not yet a
# result. Report the AUC beside HEUR, and if you move a cut-off, report what it costs on ordinary
# pairs.
#
# ## Exercises
#
# **1.** Check that HEUR is twice the percentage of "yes" answers, less 100. Why does that hold?

# %% tags=["solution"]
report = run.report("hans", stage=6)
yes = 100 * (report.examples.prediction == "entailment").mean()
Markdown(f"""
After six epochs the model says yes to {yes:.1f}% of HANS. Twice that, less 100, is
{2 * yes - 100:.1f}, and its HEUR is {report.heur:.1f}. Consistent accuracy is the share of yeses
among the true pairs, and inconsistent accuracy is 100 less the share among the false ones. So their
difference is the sum of the two shares, less 100.
""")

# %% [markdown]
# **2.** Set the cut-off on MNLI's dev set, and not on `probes`. Does RoBERTa-base still gain after
# two epochs?

# %% tags=["solution"]
early = ours.query("task == 'nli' and model == 'RoBERTa-base' and stage == 2")
by_dev = tables.at_cutoff(early, on="mnli")
Markdown(f"""
No. The cut-off comes out at {by_dev.cutoff.median():.2f}, and the model scores
{by_dev.overall.median():.0f}% on HANS. Few of MNLI's pairs mislead, so they give no reason for a
strict line. A cut-off helps only if it is set on pairs that have the problem in them.
""")
