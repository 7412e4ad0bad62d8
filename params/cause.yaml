description: >
  Why longer training helps: RoBERTa-base takes the same 625 steps with no counter-examples, with
  275 of MNLI's own in each of five epochs, and with those among fresh pairs that it sees once.
  Expect about two hours on 2 cores with native bfloat16, and seven without. This is not the
  paper's protocol.

# This design, and how to read it, were fixed before any of its results, though after a pilot of
# `none` and `repeated` with one seed.
#
# Each arm is scored after steps 125, 250, 375, 500 and 625. The comparisons are on HANS after the
# last step, seed by seed: `repeated` against `none`, for whether counter-examples matter, and
# `repeated` against `fresh`, for whether repeating them does. A difference counts only if all three
# seeds agree on its sign. If HEUR falls and the AUC does not rise, the cut-off has moved, and the
# model tells the two sides apart no better. Dev accuracy shows what each arm costs, and `probes`
# gives a cut-off from other pairs.

defaults:
  cause:
    model: FacebookAI/roberta-base
    size: 4000
    counter_examples: 275
    epochs: 5
    learning_rate: 2e-5
    evaluate: [{data: mnli, limit: 1000}, {data: hans, limit: 1000}, probes]

# Seed by seed, so that a study that is stopped early has whole comparisons.
cause:
  - {seed: 1, arm: [none, repeated, fresh]}
  - {seed: 2, arm: [none, repeated, fresh]}
  - {seed: 3, arm: [none, repeated, fresh]}
