"""What training gets out of a corpus. A check returns its worst ratio to a target."""

import os
import random
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmark.pretrained import ENGLISH_TO_GERMAN, T5_SMALL, news
from benchmark.process import Command
from benchmark.resumable import Resumable
from benchmark.workspace import CONFIG, Workspace, read_lines, write_lines

BEST_BLEU, BEST_CPU_HOURS = 44.0, 3
REAL_PAIRS, BACK_TRANSLATION_GAIN = 5000, 3.0
SHUFFLED_SHARE, MIN_FOUND, MAX_WRONGLY_DROPPED = 0.2, 0.95, 0.02
STUDENT_BLEU_LOSS, STUDENT_MEGABYTES, STUDENT_SPEED = 1.5, 10, 10
TEST = "test_2016_flickr"


def _pairs(job: Resumable, source: str, target: str, lines: slice = slice(None)) -> Command:
    return [
        *("-train_src", job.corpus(f"train.{source}", lines)),
        *("-train_tgt", job.corpus(f"train.{target}", lines)),
        *("-valid_src", job.corpus(f"val.{source}"), "-valid_tgt", job.corpus(f"val.{target}")),
    ]


def _test_bleu(job: Resumable, model: Path, *flags: str | int) -> float:
    return job.bleu(["-model", model, *flags], job.corpus(f"{TEST}.de"), job.corpus(f"{TEST}.en"))


def _best_model(workspace: Workspace) -> tuple[Resumable, float]:
    job = Resumable(workspace, "best-bleu", ("multi30k-best",))
    preparing: Command = [*_pairs(job, "de", "en"), "-subword_size", 8000]
    return job, job.train("model", preparing, ["-config", CONFIG / "multi30k-best.yml"])


def best_bleu(workspace: Workspace) -> float:
    """train config/multi30k-best.yml on Multi30k, and score test2016"""
    job, seconds = _best_model(workspace)
    bleu = _test_bleu(job, job / "model")
    valid = job.bleu(["-model", job / "model"], job.corpus("val.de"), job.corpus("val.en"))
    print(f"BLEU {bleu:.2f} ({valid:.2f} on validation), after {seconds / 60:.0f} CPU minutes")
    return min(bleu / BEST_BLEU, BEST_CPU_HOURS * 3600 / seconds)


def back_translation(workspace: Workspace) -> float:
    """add 24,000 back-translated sentences to 5,000 pairs of Multi30k, with default options"""
    job, real = Resumable(workspace, "back-translation"), slice(REAL_PAIRS)
    text = write_lines(job / "mono.en", workspace.corpus_lines("train.en")[REAL_PAIRS:])
    job.train("alone", _pairs(job, "de", "en", real), [])
    job.train("reverse", _pairs(job, "en", "de", real), [])
    more: Command = ["-mono_tgt", text, "-reverse_model", job / "reverse"]
    job.train("both", [*_pairs(job, "de", "en", real), *more], [])
    alone, both = (_test_bleu(job, job / model) for model in ["alone", "both"])
    print(f"BLEU {alone:.2f} from the pairs alone, and {both:.2f} with back-translations")
    return (both - alone) / BACK_TRANSLATION_GAIN


def cleaning(workspace: Workspace) -> float:
    """shuffle a fifth of Multi30k's targets, train on that, and clean it with the result"""
    job = Resumable(workspace, "cleaning")
    files = _pairs(job, "de", "en")
    targets = workspace.corpus_lines("train.en")
    moved = random.Random(1).sample(range(len(targets)), int(SHUFFLED_SHARE * len(targets)))
    noisy = list(targets)
    for line, other in zip(moved, moved[1:] + moved[:1], strict=True):
        noisy[line] = targets[other]
    write_lines(job / "train.en", noisy)

    job.train("noisy", files, [])
    cleaner: Command = ["-clean_model", job / "noisy", "-save_data", job / "clean"]
    job.run("clean", "onmt-preprocess", [*files, *cleaner])
    dropped = {int(row.split("\t")[0]) - 1 for row in read_lines(job / "clean.dropped.tsv")[1:]}
    found = len(dropped & set(moved)) / len(moved)
    wrongly = len(dropped - set(moved)) / (len(targets) - len(moved))
    print(f"{found:.2%} of the shuffled pairs are dropped, and {wrongly:.2%} of the others")
    return min(found / MIN_FOUND, MAX_WRONGLY_DROPPED / max(wrongly, 1e-9))


def _speed_ratio(job: Resumable, teacher: Command, student: Command, source: Path) -> float:
    """On one thread, as the median of three paired rounds."""
    ratios = sorted(
        job.translate(teacher, source, 1)[1] / job.translate(student, source, 1)[1]
        for _ in range(3)
    )
    print(f"{median(ratios):.1f} ({ratios[0]:.1f} to {ratios[-1]:.1f}) times as fast", flush=True)
    return median(ratios)


def _distill(job: Resumable, flags: Command) -> tuple[Path, float]:
    """Returns the student's file, and its megabytes."""
    seconds = job.once("distill", "onmt-distill", [*flags, "-save_model", job / "student"])
    path = job / "student.safetensors"
    megabytes = path.stat().st_size / 1e6
    print(f"The student took {seconds / 60:.0f} CPU minutes, and has {megabytes:.1f} MB")
    return path, megabytes


def student(workspace: Workspace) -> float:
    """distil the model of best-bleu, with default options"""
    teacher = _best_model(workspace)[0] / "model"
    job = Resumable(workspace, "student", ("multi30k-best", "student-small"))
    texts: Command = ["-src", job.corpus("train.de"), "-valid_src", job.corpus("val.de")]
    path, megabytes = _distill(
        job, ["-teacher", teacher, *texts, "-valid_tgt", job.corpus("val.en")]
    )
    of_teacher, of_student = _test_bleu(job, teacher), _test_bleu(job, path)
    print(f"BLEU {of_student:.2f}, and the teacher's {of_teacher:.2f}")

    lines = workspace.corpus_lines(f"{TEST}.de") + workspace.corpus_lines("val.de")
    source = write_lines(job / "timed.de", lines)
    print("Each with its default search: ", end="")
    speed = _speed_ratio(job, ["-model", teacher], ["-model", path], source)
    for beam in [1, 5]:
        print(
            f"Both with beam {beam}, BLEU {_test_bleu(job, path, '-beam_size', beam):.2f}: ", end=""
        )
        search: Command = ["-beam_size", beam]
        _speed_ratio(job, ["-model", teacher, *search], ["-model", path, *search], source)
    close = of_student / (of_teacher - STUDENT_BLEU_LOSS)
    return min(close, STUDENT_MEGABYTES / megabytes, speed / STUDENT_SPEED)


def student_t5(workspace: Workspace) -> float:
    """distil t5-small on captions and on Wikipedia's sentences; this has no target"""
    job = Resumable(workspace, "student-t5", ("student-small",))
    wikipedia = read_lines(Path(os.environ["KYOTO"]) / "train.en.gz")
    short = [line for line in wikipedia if 4 <= len(line.split()) <= 25 and line.isascii()]
    text = write_lines(job / "text.en", workspace.corpus_lines("train.en") + short[:30_000])
    teacher: Command = [f"hf:{T5_SMALL}", *ENGLISH_TO_GERMAN]
    shorter: Command = ["-min_sentences", 0, "-teacher_beam_size", 1, "-end_epoch", 5]
    path, _ = _distill(job, ["-teacher", *teacher, "-src", text, *shorter])

    sets = {
        "test2016": (job.corpus(f"{TEST}.en"), job.corpus(f"{TEST}.de")),
        "300 lines of newstest2017": (news(workspace, "en", 300), news(workspace, "de", 300)),
    }
    for name, files in sets.items():
        own, taught = (job.bleu(["-model", *model], *files) for model in [[path], teacher])
        print(f"BLEU on {name}: {own:.2f}, and the teacher's {taught:.2f}")
    timed = job.corpus(f"{TEST}.en", slice(500))
    _speed_ratio(job, ["-model", *teacher], ["-model", path], timed)
    return 1


CHECKS: dict[str, Callable[[Workspace], float]] = {
    "best-bleu": best_bleu,
    "back-translation": back_translation,
    "cleaning": cleaning,
    "student": student,
    "student-t5": student_t5,
}
