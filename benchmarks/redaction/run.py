"""Measure the redactor's accuracy and speed, beside Presidio's if a spaCy model is named.

Accuracy is measured on the held-out half of each set. Speed is in CPU time, on 4 KB texts.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import corpus
from corpus import Row
from scoring import Score

from reasoning_vault.redaction import Redactor

Redact = Callable[[str], str]
TEXT_SIZE = 4096
# Presidio would otherwise lose words for removing what this redactor is meant to keep.
PRESIDIO_SKIPS = {"DATE_TIME", "NRP", "URL", "ORGANIZATION"}
REPEATS = ("a", "1 ", "John Smith ", "a@", "1 Elm St ", "password is ", "-----BEGIN PRIVATE KEY-----", "张伟", "路1号")


def thinkvault() -> Redact:
    redactor = Redactor()
    return lambda text: redactor.redact([text]).texts[0]


def presidio(model: str) -> Redact:
    import tldextract
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import SpacyNlpEngine

    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())  # Its bundled list, not a download.
    engine = AnalyzerEngine(nlp_engine=SpacyNlpEngine(models=[{"lang_code": "en", "model_name": model}]))
    entities = sorted(set(engine.get_supported_entities("en")) - PRESIDIO_SKIPS)

    def redact(text: str) -> str:
        characters = list(text)
        for result in engine.analyze(text, "en", entities):
            characters[result.start : result.end] = "*" * (result.end - result.start)
        return "".join(characters)

    return redact


def report_accuracy(rows: list[Row], redactors: dict[str, Redact]) -> None:
    scores = {name: Score() for name in redactors}
    for name, redact in redactors.items():
        for row in rows:
            scores[name].add(row, redact(row["text"]))
    for kind, count in sorted(scores["Thinkvault"].values.items()):
        cells = (f"{n} {s.removed[kind] / count:6.1%} / {s.wiped[kind] / count:6.1%}" for n, s in scores.items())
        print(f"  {kind:18} {count:5}", *cells, sep="   ")
    cells = (f"{name} {score.kept_words / score.other_words:6.1%}" for name, score in scores.items())
    print(f"  {'other words kept':18} {scores['Thinkvault'].other_words:5}", *cells, sep="   ")


def seconds(redact: Redact, texts: list[str]) -> float:
    started = time.process_time()
    for text in texts:
        redact(text)
    return time.process_time() - started


def report_speed(rows: list[Row], redactors: dict[str, Redact]) -> None:
    joined = "\n".join(row["text"] for row in random.Random(0).sample(rows, len(rows))).encode()
    starts = range(0, len(joined) - TEXT_SIZE, TEXT_SIZE)[:10]
    texts = [joined[start : start + TEXT_SIZE].decode(errors="ignore") for start in starts]
    rounds = [{name: seconds(redact, texts) for name, redact in redactors.items()} for _ in range(5)]
    speeds = {name: len(texts) * TEXT_SIZE / 1e6 / statistics.median(r[name] for r in rounds) for name in redactors}
    print(f"  {'MB/s':24}", *(f"{name} {speed:.3f}" for name, speed in speeds.items()), sep="   ")


def report_growth(redact: Redact, prose: str) -> None:
    print("Seconds for a text, and for one ten times as long")
    for unit, size in ((prose, 1_000_000), *((repeat, 100_000) for repeat in REPEATS)):
        texts = [unit * (size * factor // len(unit.encode()) + 1) for factor in (1, 10)]
        times = (f"{len(text.encode()) / 1e6:5.1f} MB {seconds(redact, [text]):6.2f}" for text in texts)
        print(f"  {'prose' if unit is prose else repr(unit):32}", *times, sep="   ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labelled", type=Path, help='JSON lines of {"text", "spans": [{"start", "end", "type"}]}')
    parser.add_argument("--recordings", type=Path, help='a folder of */*.json, each {"expect": {"reasoning"}}')
    parser.add_argument("--presidio", metavar="MODEL", help="an English spaCy model, such as en_core_web_lg")
    parser.add_argument("--development", action="store_true", help="use the half that rules may be written from")
    arguments = parser.parse_args()
    held_out = not arguments.development

    english = {"English sentences": corpus.filled_sentences("en", held_out=held_out)}
    if arguments.labelled:
        english["Labelled texts"] = corpus.labelled_file(arguments.labelled, held_out=held_out)
    if arguments.recordings:
        english["Recorded reasoning"] = corpus.recorded_reasoning(arguments.recordings, held_out=held_out)
    ours = {"Thinkvault": thinkvault()}
    both = ours | ({"Presidio": presidio(arguments.presidio)} if arguments.presidio else {})
    sets = [(title, rows, both) for title, rows in english.items()]
    for title, rows, redactors in (
        *sets,
        ("Chinese sentences", corpus.filled_sentences("zh", held_out=held_out), ours),
    ):
        print(f"{title}: values, removed / no word left")
        report_accuracy(rows, redactors)
        report_speed(rows, redactors)
    report_growth(ours["Thinkvault"], "\n".join(row["text"] for row in sets[-1][1]))


if __name__ == "__main__":
    main()
