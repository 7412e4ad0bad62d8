description: >
  Prompted models, public classifiers, embedders and a reranker on one scale. The samples are fixed, with every subcase
  and template in proportion. Expect about an hour of one core with native bfloat16, and several without.

defaults:
  diagnose: {task: nli, limit: 200}

diagnose:
  # Public NLI classifiers.
  - model: &classifiers
      - cross-encoder/nli-MiniLM2-L6-H768
      - cross-encoder/nli-deberta-v3-small
      - cross-encoder/nli-deberta-v3-base
      - MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
    data: hans
    limit: 2000
  - {model: *classifiers, data: &others [mnli, probes, probes_hard, probes_low], limit: 600}

  # Is it the length of the evidence that makes probes_hard hard? These are the same 600 pairs without
  # their distractors. This was fixed before any of its results: length counts as a cause for a model
  # only if the paired interval of its change in balanced accuracy excludes zero.
  - {model: *classifiers, data: {data: probes_hard, distractors: false}, limit: 600}

  # Prompted models, with the first built-in prompt.
  - model: &prompted
      - google/flan-t5-small
      - HuggingFaceTB/SmolLM2-135M-Instruct
      - google/flan-t5-base
      - HuggingFaceTB/SmolLM2-360M-Instruct
      - google/flan-t5-large
      - HuggingFaceTB/SmolLM2-1.7B-Instruct
    data: hans
    limit: 600
  - {model: *prompted, data: *others}

  # The spread over prompts.
  - {model: *prompted, data: hans, limit: 600, prompt: [2, 3]}

  # Embedders as semantic caches, on all of PAWS-QQP. Their cut-offs are set on ordinary pairs of QQP.
  - &cache
    model: &embedders [sentence-transformers/all-MiniLM-L6-v2, sentence-transformers/all-mpnet-base-v2]
    data: paws_qqp
    task: paraphrase
    limit: null
  - {<<: *cache, model: intfloat/e5-small-v2, prefixes: &e5 ["query: ", "passage: "]}

  # Ranking, on our probes and on SQuAD. The NLI classifier shows that the probes can be passed.
  - &probes {model: *embedders, data: probes, task: ranking, limit: 240}
  - {<<: *probes, model: intfloat/e5-small-v2, prefixes: *e5}
  - {<<: *probes, model: [cross-encoder/ms-marco-MiniLM-L6-v2, cross-encoder/nli-deberta-v3-base]}
  - &squad
    model: [sentence-transformers/all-MiniLM-L6-v2, cross-encoder/ms-marco-MiniLM-L6-v2]
    data: squad_ranking
    task: ranking
    limit: 300
  - {<<: *squad, model: intfloat/e5-small-v2, prefixes: *e5}
