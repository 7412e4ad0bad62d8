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
# # Build a set like ALSQA from your own passages
#
# ALSQA (appendix A of the paper) began as SQuAD questions that share few words with their passages. People reworded
# each one to share nearly all of them, without changing its meaning. This notebook lets you do the same, and then
# measures what the new wording does to a model. It needs spaCy's English model:
# `python -m spacy download en_core_web_sm`.

# %% tags=["parameters"]
data = "squad_v2"  # or any file in SQuAD's format
questions = 50  # how many to pick
output = "rewrites.jsonl"  # where rewrites are saved, and resumed from
model = None  # a QA model for the contrast at the end, such as deepset/roberta-base-squad2
rewritten = "alsqa"  # the rewrites for that contrast: ALSQA, or your output
out = "runs"

# %%
import lexnb

params = lexnb.parameters("alsqa", globals())

# %% [markdown]
# ## Pick low-overlap questions
#
# **Content overlap** compares lemmas, leaving out named entities, determiners, question words and punctuation. An
# answerable question is compared with the answer's sentence and its two neighbours; an unanswerable one with the
# whole passage. Above 0.85 is High, 0.4 or less is Low, and the rest is Medium.

# %%
pairs = params.data.load("answerability")
picked = lexnb.low_overlap(pairs, params.questions)
print(f"Picked {len(picked)} of {len(pairs):,} questions")
picked[["text_a", "label", "overlap"]].head()

# %% [markdown]
# ## Rewrite them
#
# *Save* lights up when the class is High. Every rewrite is written to `output` at once, so you can stop at any time;
# running this cell again starts from the first question that is left.

# %%
lexnb.workbench(picked, params.output)

# %% [markdown]
# The output is a diagnostic set in which every row counts: `lexnb.diagnose(model, "rewrites.jsonl")`.
#
# ## What does the wording change?
#
# HEUR compares answerable questions with unanswerable ones, which may differ in more than overlap. A sharper test
# asks the same question in both wordings. A model that leans on overlap answers more often after the rewrite, even
# when there is no answer to give. The interval is 95%, paired over questions.

# %%
if params.model is None:
    print("Set `model` to run the contrast.")
else:
    originals = params.rewritten.model_copy(update={"originals": True})
    before = lexnb.diagnose(params.model, originals, out=params.out)
    after = lexnb.diagnose(params.model, params.rewritten, out=params.out)
    display(after, lexnb.contrast(before, after), lexnb.explore(after))
