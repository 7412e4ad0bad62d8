"""Plain texts without labels: passages from documents, and the sentences in them."""

import html
import json
import os
import re
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from lexnb.data.content import english
from lexnb.data.overlap import word_pattern
from lexnb.data.read.columns import find
from lexnb.data.read.files import read_table, read_text, suffix
from lexnb.data.read.labels import as_text
from lexnb.data.sources import locate
from lexnb.errors import LexnbError, some
from lexnb.paths import expand

BUILT_IN = Path(__file__).with_name("sentences.txt")
TEXT_COLUMNS = ["text", "article", "content", "sentence", "body"]
DOCUMENTS = (".txt", ".md")
FEWEST_WORDS = 4  # anything shorter is a heading or a fragment
WIKIPEDIA_TITLE = re.compile(r"^<.*?Wikipedia> ")  # the download puts one before each article

Span = tuple[int, int]  # in characters

CITATION = re.compile(r"\[[^\]\n]{0,12}\d\]")  # such as [1], [2, 3] or [doc 4]
SENTENCE_END = re.compile(
    rf"""[.!?…؟۔]+["'”’)\]*]*(?:[ ]?{CITATION.pattern})*(?=\s|$)  # a stop, with what closes it
    | [。！？।॥]+[”」』]*            # the same, in a script that needs no space after it
    | (?=\n\s*\n)                  # the end of a paragraph
    | (?=\n\s*(?:[-*•\#]|\d+[.)])\s)  # the end of a line before an item of a list
    """,
    re.VERBOSE,
)
# A full stop after one of these ends no sentence: an initial, U.S., a title or a month.
ABBREVIATION = re.compile(
    r"(?:(?<![\w'’])[^\W\d]|\b(?:mrs?|ms|dr|prof|st|jr|sr|gen|gov|sen|rep|sgt|lt|capt"
    r"|vs|fig|approx|inc|ltd|corp|jan|feb|aug|sept?|oct|nov|dec))\.$",
    re.IGNORECASE,
)
# After one of these it ends none if a number follows.
BEFORE_A_NUMBER = re.compile(r"\b(?:nos?|vol|pp|art|ch|sec|mar|apr|jun|jul)\.$", re.IGNORECASE)
TAIL = 10  # Only this many of a sentence's last characters are searched for an abbreviation.
# The number of an item in a list, such as "3." at the start of a line, ends no sentence either.
ITEM_NUMBER = re.compile(r"^\s*\d+\.$")


@lru_cache(maxsize=1024)
def sentences(text: str) -> tuple[Span, ...]:
    """Where each sentence starts and ends, without the spaces between them."""
    spans = []
    start = 0
    for end in [*(mark.end() for mark in SENTENCE_END.finditer(text)), len(text)]:
        sentence = text[start:end]
        ends_a_line = end == len(text) or text.startswith(("\n\n", "\r\n\r\n"), end)
        if not any(map(str.isalnum, CITATION.sub("", sentence))):
            continue  # such as a row of dashes, which joins the next
        tail_start = len(sentence) - TAIL
        last_line = sentence.removesuffix("\n").rpartition("\n")[2]
        goes_on = ABBREVIATION.search(sentence, tail_start) or ITEM_NUMBER.match(last_line)
        if goes_on and not ends_a_line:
            continue
        if BEFORE_A_NUMBER.search(sentence, tail_start) and re.match(r" \d", text[end : end + 2]):
            continue
        spans.append((end - len(sentence.lstrip()), start + len(sentence.rstrip())))
        start = end
    return tuple(spans) or ((0, len(text)),)


def read_texts(data: object, column: str | None = None, split: str = "train") -> list[str]:
    """Plain texts, such as articles or passages, from wherever they are kept.

    Args:
        data: `sentences` (60, built in), `wikipedia`, a list of texts, a `.txt` or `.md` file, a
            folder of such files, or any table or hub data set that `load` reads. A document gives
            its paragraphs, and a `.txt` file with no blank line gives its lines.
        column: a table's column of texts, if it is not text, article, content, sentence or body.
        split: of a hub data set.

    Example:
        >>> passages = lexnb.read_texts("tickets.csv", column="description")
    """
    if isinstance(data, list | tuple | pd.Series):
        return list(as_text(pd.Series(list(data), dtype=object)))
    if _is_named(data, "sentences"):
        return read_text(BUILT_IN).splitlines()
    if _is_named(data, "wikipedia"):
        return _wikipedia()
    if isinstance(data, str | os.PathLike):
        path = expand(data)
        if path.is_dir():
            return _passages_in_folder(path)
        if suffix(path) in DOCUMENTS:
            return _passages(path)
    return _text_column(data, [column] if column else TEXT_COLUMNS, split)


def sample_sentences(
    data: object, count: int, seed: int, column: str | None = None, split: str = "train"
) -> pd.DataFrame:
    """A random sample of a text's distinct sentences, as text, id and words, in the text's order.

    Sentences of under four words are left out. Splitting a text needs spaCy's English model.

    Args:
        data: the texts, as `read_texts` takes them.
        count: how many sentences to take.
        seed: which ones.
        column: a table's column of texts, if it has an unusual name.
        split: of a hub data set.

    Example:
        >>> lexnb.sample_sentences("sentences", count=20, seed=1).text
    """
    texts = read_texts(data, column, split)
    if not _is_named(data, "sentences"):
        texts = _split_into_sentences(texts)

    table = pd.DataFrame({"text": list(dict.fromkeys(texts))}, dtype="str")
    table["id"] = table.index.astype("str")
    table["words"] = [len(word_pattern(text).findall(text)) for text in table.text]
    table = table[table.words >= FEWEST_WORDS]
    if len(table) < count:
        raise LexnbError(
            f"The text has {len(table):,} distinct sentences, and {count:,} were asked for. "
            "Ask for fewer, or give more text."
        )
    chosen = np.random.default_rng(seed).permutation(len(table))[:count]
    return table.iloc[np.sort(chosen)].reset_index(drop=True)


def _is_named(data: object, name: str) -> bool:
    return isinstance(data, str) and data == name


def _passages_in_folder(folder: Path) -> list[str]:
    """From the documents in and under a folder, in the order of their paths."""
    files = []
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.is_file() and not is_hidden:
            files.append(path)
    documents = [path for path in files if suffix(path) in DOCUMENTS]
    others = [path for path in files if suffix(path) not in DOCUMENTS]
    names = some(path.name for path in others)
    if not documents:
        found = f", only {names}" if others else ""
        raise LexnbError(f"{folder} has no .txt or .md file{found}. Save the documents as text.")
    if others:
        print(f"Only .txt and .md files are read, so these are left out: {names}.")
    return [passage for path in documents for passage in _passages(path)]


def _passages(document: Path) -> list[str]:
    text = read_text(document)
    if suffix(document) == ".md":
        passages = _markdown_paragraphs(text)
    else:
        passages = re.split(r"\n\s*\n", text.strip())
        if len(passages) == 1:
            passages = passages[0].split("\n")
    return [" ".join(passage.split()) for passage in passages if passage.strip()]


def _markdown_paragraphs(text: str) -> list[str]:
    """The words of each paragraph and list item. Headings, tables and code are not passages."""
    from markdown_it import MarkdownIt

    paragraphs = []
    for opening, content in pairwise(MarkdownIt().enable("table").parse(text)):
        if opening.type == "paragraph_open":
            pieces = []
            for piece in content.children or []:
                if piece.type in ("text", "code_inline"):
                    pieces.append(piece.content)
                elif piece.type in ("softbreak", "hardbreak"):
                    pieces.append(" ")
            paragraphs.append("".join(pieces))
    return paragraphs


def _wikipedia() -> list[str]:
    path = locate("wikipedia", "validation")
    if path.suffix != ".json":  # a local table
        return _text_column(path, TEXT_COLUMNS, "train")
    pages = json.loads(read_text(path))["instances"]
    return [html.unescape(WIKIPEDIA_TITLE.sub("", page["output"])) for page in pages]


def _text_column(data: object, names: list[str], split: str) -> list[str]:
    advice = f"Call the column of texts {names[0]!r}, or name it with column=."
    table = read_table(data, lambda row: find(row, names) is not None, split, advice)
    column = find(table.columns, names)
    if column is None:
        raise LexnbError(f"The table has the columns {some(table.columns, 10)}. {advice}")
    return list(as_text(table[column]))


def _split_into_sentences(articles: list[str]) -> list[str]:
    paragraphs: list[str] = []
    for article in articles:
        paragraphs.extend(line.strip() for line in article.split("\n") if line.strip())
    unused = ["ner", "lemmatizer", "tagger", "attribute_ruler"]
    documents = english().pipe(paragraphs, disable=unused, batch_size=64)
    return [sentence.text.strip() for document in documents for sentence in document.sents]
