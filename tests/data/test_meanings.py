"""What the data means is known or asked, and following an error's advice gives the right score."""

import ast
import json
import re

import numpy as np
import pandas as pd
import pytest

import lexnb
from lexnb import LexnbError

PAIRS = pd.DataFrame(
    [
        ("The blue kettle stands on the shelf.", "The kettle stands on the shelf.", True),
        ("The old ferry passed the tug.", "The ferry passed the tug.", True),
        ("The heron chased the otter.", "The otter chased the heron.", False),
        ("The ferry never passed the tug.", "The ferry passed the tug.", False),
    ],
    columns=["premise", "hypothesis", "follows"],
)
TRUTH = {(premise, hypothesis): follows for premise, hypothesis, follows in PAIRS.to_numpy()}
RIGHT_LABELS = ["entailment", "entailment", "non-entailment", "non-entailment"]


def labelled(yes, no, column="label"):
    labels = PAIRS.follows.map({True: yes, False: no})
    return PAIRS.drop(columns="follows").assign(**{column: labels})


def judge(yes="entailment", no="contradiction"):
    """A perfect model."""
    return lambda pairs: [yes if TRUTH.get(pair) else no for pair in pairs]


def scores(report):
    return report.consistent, report.inconsistent


def refusal(call):
    with pytest.raises(LexnbError) as error:
        call()
    return str(error.value)


def follow(advice, **known):
    """The mapping that the advice shows, with each of its blanks filled from `known`."""
    shown = re.search(r"\{.*\}", advice)[0]
    assert not re.search(r"': '", shown), "The advice fills in a value, which could be wrong."
    return _filled(ast.literal_eval(shown), known)


def _filled(mapping, known):
    return {
        key: known[key] if value is ... else _filled(value, known) for key, value in mapping.items()
    }


@pytest.mark.parametrize(("gold", "said"), [("neutral", "contradiction"), ("refuted", "neutral")])
def test_data_with_two_labels_is_scored_on_two(gold, said):
    assert scores(lexnb.diagnose(judge(no=said), labelled("entailment", gold))) == (100, 100)


def test_data_has_three_labels_if_any_row_or_the_user_says_so():
    two = labelled("entailment", "neutral")
    three = two.assign(label=["entailment", "entailment", "neutral", "contradiction"])
    for pairs in (
        lexnb.load(two, labels=lexnb.task("nli").labels),
        lexnb.load(three, exclude=[3]),
        lexnb.load(three.assign(split=["dev", "dev", "dev", "train"]), "dev"),
        lexnb.load(lexnb.load(three)[:3]),
    ):
        assert set(pairs.label) == {"entailment", "neutral"}


def test_a_run_that_kept_neutral_still_finds_its_text(tmp_path):
    two = labelled("entailment", "neutral")
    kept = {"data": two, "labels": lexnb.task("nli").labels}
    (run,) = lexnb.runs(lexnb.diagnose(judge(), kept).save(tmp_path))
    assert list(run.text(source=two).text_a) == list(two.premise)


def test_a_column_that_is_not_read_does_not_choose_the_task():
    table = labelled(0, 1).set_axis(["knowledge", "reply", "label"], axis=1).assign(question="Why?")
    data = {"data": table, "columns": {"text_a": "knowledge", "text_b": "reply"}}
    assert "Pass task='nli'" in refusal(lambda: lexnb.diagnose(judge(), data))

    advice = refusal(lambda: lexnb.diagnose(judge(), data, task="nli"))
    data |= follow(advice, data=table, **{"0": "entailment", "1": "non-entailment"})
    assert scores(lexnb.diagnose(judge(), data, task="nli")) == (100, 100)
    assert lexnb.diagnose(judge(), data).task == "nli"  # the user's labels show it


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["source", "statement"], {}),
        (["evidence", "claim"], {}),
        (["passage", "answer"], {"task": "nli"}),
        (["evidence", "reply"], {"columns": {"text_b": "reply"}}),
    ],
)
def test_unclear_texts_are_asked_for(names, options):
    table = labelled("entailment", "non-entailment").set_axis([*names, "label"], axis=1)
    table = table.assign(question="Why?")
    if "evidence" in names:
        table = table.assign(context="Owls hoot.")
    advice = refusal(lambda: lexnb.diagnose(judge(), {"data": table, **options}))
    data = follow(advice, data=table, text_a=names[0], text_b=names[1], label="label")
    assert scores(lexnb.diagnose(judge(), data)) == (100, 100)


def test_responses_that_are_taken_for_spans_get_advice_on_nli():
    table = labelled(1, 0).set_axis(["passage", "answer", "label"], axis=1).assign(question="Why?")
    assert "pass task='nli', and name the passage as text_a" in refusal(lambda: lexnb.load(table))
    columns = {"text_a": "passage", "text_b": "answer"}
    pairs = lexnb.load(table, task="nli", columns=columns, labels=["non-entailment", "entailment"])
    assert scores(lexnb.diagnose(judge(), pairs)) == (100, 100)


@pytest.mark.parametrize(("yes", "no"), [("pass", "fail"), (True, False), (0, 2), (1.0, 0.5)])
def test_advice_on_the_datas_labels(yes, no):
    table = labelled(yes, no)
    known = {str(yes).removesuffix(".0"): "entailment", str(no): "non-entailment"}
    data = follow(refusal(lambda: lexnb.diagnose(judge(), table)), data=table, **known)
    assert scores(lexnb.diagnose(judge(), data)) == (100, 100)
    as_typed = {yes: "entailment", no: "non-entailment"}
    assert list(lexnb.Data(data=table, labels=as_typed).load().label) == RIGHT_LABELS


def test_advice_on_a_models_labels():
    model, data = judge("A", "B"), labelled("entailment", "non-entailment")
    advice = refusal(lambda: lexnb.diagnose(model, data))
    labels = follow(advice, A="entailment", B="non-entailment")
    assert scores(lexnb.diagnose(model, data, labels=labels)) == (100, 100)


def test_advice_on_one_file_with_numbers_for_both_labels(tmp_path):
    file, meanings = tmp_path / "both.csv", {"0": "entailment", "2": "contradiction"}
    labelled(0, 2).assign(prediction=lambda table: table.label).to_csv(file, index=False)
    advice = refusal(lambda: lexnb.diagnose(predictions=file, data=file, labels=meanings))
    data = follow(advice, data=file, **meanings)
    assert scores(lexnb.diagnose(predictions=file, data=data, labels=meanings)) == (100, 100)


@pytest.mark.parametrize(
    ("right", "others"),
    [
        ("gold", {"label": "entailment"}),
        ("label", {"gold": "entailment"}),
        ("human_verdict", {"verdict": "entailment"}),
        ("mark", {}),
    ],
)
def test_advice_on_which_column_has_the_labels(right, others):
    table = labelled("entailment", "non-entailment", right).assign(**others)
    data = follow(refusal(lambda: lexnb.diagnose(judge(), table)), data=table, label=right)
    assert scores(lexnb.diagnose(judge(), data)) == (100, 100)


def test_advice_on_a_split():
    table = pd.concat([labelled("refuted", "supported"), labelled("supported", "refuted")])
    table = table.assign(split=["first"] * 4 + ["second"] * 4)
    data = follow(refusal(lambda: lexnb.diagnose(judge(), table)), data=table, split="second")
    assert scores(lexnb.diagnose(judge(), data)) == (100, 100)


def test_advice_on_ids_that_repeat():
    table = labelled("entailment", "non-entailment").assign(id="same", key=list("abcd"))
    data = follow(refusal(lambda: lexnb.load(table)), data=table, id="key")
    assert scores(lexnb.diagnose(judge(), data)) == (100, 100)


def test_two_columns_of_one_name_are_named(tmp_path):
    table = labelled("entailment", "non-entailment").assign(note=1, other=2)
    table.to_csv(tmp_path / "a.csv", header=[*table.columns[:-1], "note"], index=False)
    assert "called 'note'. Rename" in refusal(lambda: lexnb.diagnose(judge(), tmp_path / "a.csv"))
    table.to_csv(tmp_path / "a.csv", index=False)
    assert scores(lexnb.diagnose(judge(), tmp_path / "a.csv")) == (100, 100)


@pytest.mark.parametrize(
    ("column", "yes", "no"),
    [
        ("label", "supported", "not_supported"),
        ("Human verdict", "Faithful", "Hallucinated"),
        ("is_supported", True, False),
        ("faithful", 1, 0),
        ("hallucinated", "no", "yes"),
    ],
)
def test_verdicts_that_have_one_meaning(column, yes, no):
    assert list(lexnb.load(labelled(yes, no, column)).label) == RIGHT_LABELS


def test_yes_in_a_column_that_is_named_after_the_other_label():
    table = labelled(0, 1, "not_duplicate")
    pairs = lexnb.load(table, task="paraphrase", columns={"label": "not_duplicate"})
    assert list(pairs.label == "paraphrase") == list(PAIRS.follows)


CHUNKS = [
    ['It\'s a "blue" kettle, at 5€ 😀.', "A path: C:\\new\nA second line."],
    ["['Not a list'] of its own."],
    [],
    ["A long chunk, which NumPy prints on a line of its own. " * 2] * 2,
]
PREMISES = ["\n\n".join(chunks) for chunks in CHUNKS]


def log(contexts, response):
    table = labelled("supported", "unsupported", "human_verdict").drop(columns="premise")
    table = table.rename(columns={"hypothesis": response})
    return table.assign(**{contexts: CHUNKS}, question="Why?", faithfulness=0.5)


def saved_in_every_way(table, column, folder):
    import datasets

    dataset = datasets.Dataset.from_pandas(table)
    table.to_json(folder / "a.jsonl", orient="records", lines=True)
    table.to_json(folder / "a.json", orient="records")
    table.to_parquet(folder / "a.parquet")
    table.to_excel(folder / "a.xlsx")
    table.to_csv(folder / "python.csv")
    table.to_csv(folder / "python.tsv", sep="\t")
    dataset.to_pandas().to_csv(folder / "numpy.csv")
    table.assign(**{column: table[column].map(json.dumps)}).to_csv(folder / "json.csv")
    return [table, dataset, pd.read_csv(folder / "python.csv"), *folder.iterdir()]


@pytest.mark.parametrize(
    ("contexts", "response"),
    [
        ("retrieved_contexts", "response"),
        ("contexts", "answer"),
        ("retrieval_context", "actual_output"),
    ],
)
def test_a_log_is_nli_however_it_was_saved(tmp_path, contexts, response):
    for source in saved_in_every_way(log(contexts, response), contexts, tmp_path):
        pairs = lexnb.load(source)
        assert list(pairs.text_a) == PREMISES, source
        assert (list(pairs.text_b), list(pairs.label)) == (list(PAIRS.hypothesis), RIGHT_LABELS)


def test_of_deepevals_two_contexts_an_empty_one_is_passed_over():
    for filled, empty in (("context", "retrieval_context"), ("retrieval_context", "context")):
        table = log(filled, "actual_output").rename(columns={"question": "input"})
        assert list(lexnb.load(table.assign(**{empty: None})).text_a) == PREMISES
    assert "hold the two texts" in refusal(lambda: lexnb.load(table.assign(context="Owls hoot.")))


@pytest.mark.parametrize(
    "cell", ["['Cut sh", "[“Owls”]", "[Document(page_content='Owls')]", "[{'a': 'b'}]"]
)
def test_contexts_that_are_no_list_of_texts_are_refused(cell):
    table = log("contexts", "answer").assign(contexts=["['Owls']", cell, "[1] Owls", "[]"])
    assert "In rows '1', 'contexts' opens as a list" in refusal(lambda: lexnb.load(table))
    pairs = lexnb.load(table.rename(columns={"contexts": "evidence", "answer": "claim"}))
    assert list(pairs.text_a) == ["Owls", cell, "[1] Owls", ""]


QUERIES = pd.DataFrame(
    {
        "query": ["red ferry timetable", "otter diet"],
        "pos": [["The ferry timetable is online."], ["They eat fish."]],
        "neg": [["A red door.", "The ferry sank."], ["An otter swam."]],
    }
)
TRIPLETS = [
    ["0-1", "red ferry timetable", "The ferry timetable is online.", "A red door."],
    ["0-2", "red ferry timetable", "The ferry timetable is online.", "The ferry sank."],
    ["1-1", "otter diet", "They eat fish.", "An otter swam."],
]


def triplets(source, **options):
    return lexnb.load(source, **options)[["id", "query", "text_a", "text_b"]].to_numpy().tolist()


def test_each_negative_makes_a_triplet(tmp_path):
    for source in saved_in_every_way(QUERIES, "neg", tmp_path):
        assert triplets(source) == TRIPLETS, source
    numbered = QUERIES[["query"]].assign(
        positive=QUERIES.pos.str[0], negative_1=QUERIES.neg.str[0], negative_2=QUERIES.neg.str[1]
    )
    numbered.to_csv(tmp_path / "numbered.csv", index=False)
    assert triplets(numbered) == triplets(tmp_path / "numbered.csv") == TRIPLETS
    assert triplets(numbered.iloc[:, ::-1]) == TRIPLETS
    assert len(triplets(numbered, columns={"negative": "negative_1"})) == 2
    assert list(lexnb.load(QUERIES.assign(id=["a", "b"])).id) == ["a-1", "a-2", "b-1"]


def test_a_query_without_a_negative_is_left_out_and_counted(capsys):
    pairs = lexnb.load(QUERIES.assign(neg=[["A red door."], []]))
    assert "1 of 2 rows, which lack a right text or a wrong one" in capsys.readouterr().out
    assert (len(pairs), pairs.attrs["unlabelled"]) == (1, 1)


def test_advice_on_the_columns_of_triplets():
    table = QUERIES.set_axis(["query", "text_a", "text_b"], axis=1)
    advice = refusal(lambda: lexnb.load(table, task="ranking"))
    data = follow(advice, data=table, query="query", positive="text_a", negative="text_b")
    assert triplets(data["data"], columns=data["columns"]) == TRIPLETS


def count_words(pairs):
    shares = [lexnb.overlap(*pair, task="nli") for pair in pairs]
    return ["entailment" if share > 0.6 else "non-entailment" for share in shares]


def own_copy(name):
    pairs = lexnb.load(name, size=40)[["text_a", "text_b", "label"]]
    return pd.DataFrame(pairs.to_dict("list"))


def test_a_file_of_pairs_that_share_few_words_is_read_as_probes_low_is():
    low = own_copy("probes_low")
    assert scores(lexnb.diagnose(count_words, low, threshold=0)) == (100, 0)
    assert scores(lexnb.diagnose(count_words, low.assign(made_from="x"))) == (100, 0)
    report = lexnb.diagnose(count_words, low)
    assert np.isnan(report.heur) and report.overall == 50


@pytest.mark.parametrize("threshold", [0, 0.2, 0.8])
@pytest.mark.parametrize("marks", [{}, {"made_from": "x"}])
def test_pairs_that_share_few_words_never_count_beside_others(threshold, marks):
    both = pd.concat([own_copy("probes_low"), own_copy("probes")]).assign(**marks)
    report = lexnb.diagnose(count_words, both, threshold=threshold)
    assert scores(report) == (100, 0)
    assert report.n_consistent + report.n_inconsistent == 40
    assert report.data["threshold"] >= 0.5


@pytest.mark.parametrize(("threshold", "shared", "words"), [(0.8, 4, 5), (0.7, 7, 10), (0, 1, 2)])
def test_a_pair_exactly_at_the_threshold_counts(threshold, shared, words):
    letters = list("abcdefghij")
    premises = [" ".join(letters[:count]) for count in (shared, shared, shared - 1)]
    table = pd.DataFrame({"premise": premises, "hypothesis": " ".join(letters[:words])})
    table["label"] = ["entailment", "non-entailment", "entailment"]
    report = lexnb.diagnose(count_words, table, threshold=threshold)
    assert report.examples.consistent.tolist() == [True, False, pd.NA]


@pytest.mark.parametrize(
    ("task", "labels", "expected"),
    [("nli", ["entailment", "non-entailment"], 0.6), ("paraphrase", ["1", "0"], 1)],
)
def test_overlap_with_a_task_is_that_of_its_report(task, labels, expected):
    texts = {"text_a": "The owl slept.", "text_b": "The owl slept all day."}
    table = pd.DataFrame(texts | {"label": labels})
    report = lexnb.diagnose(lambda pairs: [0.9] * len(pairs), table, task=task)
    assert set(report.examples.overlap) == {lexnb.overlap(**texts, task=task)} == {expected}


def test_pairs_that_nobody_reviewed_are_counted(tmp_path):
    table = labelled("entailment", "non-entailment").assign(made_from="x")
    table = table.assign(reviewed=[False, None, True, False])
    table.to_csv(tmp_path / "a.csv")
    for source in (table, tmp_path / "a.csv"):
        assert lexnb.diagnose(judge(), source).data["unreviewed"] == 2


@pytest.mark.parametrize(
    ("yes", "no"), [(">50%", "<50%"), ("A+", "A-"), ("supported", "❌ supported"), ("+", "-")]
)
def test_labels_that_differ_only_in_a_symbol_stay_apart(yes, no):
    data, meanings = labelled(yes, no), {yes: "entailment", no: "non-entailment"}
    with pytest.raises(LexnbError, match=re.escape(f"{no!r}: ...")):
        lexnb.load(data)
    with pytest.raises(LexnbError, match=re.escape(f"{no!r}: ...")):
        lexnb.load(data, labels={yes: "entailment"})
    assert list(lexnb.load(data, labels=meanings).label) == RIGHT_LABELS
    report = lexnb.diagnose(judge(yes, no), {"data": data, "labels": meanings}, labels=meanings)
    assert scores(report) == (100, 100)


def test_two_meanings_for_one_word_are_refused():
    with pytest.raises(LexnbError, match="only in case or punctuation"):
        lexnb.load(labelled("ok", "OK."), labels={"ok": "entailment", "OK.": "neutral"})


@pytest.mark.parametrize(("yes", "no"), [("supported", "unsupported"), ("pass", "fail")])
def test_a_judges_label_does_not_beat_a_human_verdict(yes, no):
    log = labelled(yes, no, "human_verdict").assign(label="supported")
    with pytest.raises(LexnbError, match="could each be the gold label"):
        lexnb.diagnose(predictions=log.label, data=log)
    meanings = {yes: "entailment", no: "non-entailment"}
    named = {"data": log, "columns": {"label": "human_verdict"}, "labels": meanings}
    assert scores(lexnb.diagnose(predictions=log.label, data=named)) == (100, 0)


def test_the_gold_column_is_its_own_predictions_only_if_it_is_named():
    log = labelled("supported", "unsupported").assign(id=list("abcd"))
    for said in (log.label, log[["id", "label"]]):
        with pytest.raises(LexnbError, match="both the predictions and the gold label"):
            lexnb.diagnose(predictions=said, data=log)
    named = {"data": log, "columns": {"label": "label"}}
    assert lexnb.diagnose(predictions=log.label, data=named).accuracy == 100
