"""Put the questions that the classes raise, and share the time among them."""

import contextlib
import math
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from linsep.errors import InputError
from linsep.matrices import as_matrix, encode_labels, require_finite
from linsep.separation.decide import decide
from linsep.separation.identical import identical_rows
from linsep.separation.limits import OUT_OF_TIME, Deadline, NoProofError
from linsep.separation.margin import widen
from linsep.separation.problem import Problem
from linsep.separation.result import Separability

MAX_CLASSES = 300  # the table of pairs grows with the square of this

Question = tuple[int | None, int]  # the codes of the negative and the positive class; None is all the rest
UNASKED = Separability(None, reason=OUT_OF_TIME)


def separability(X: Any, y: Any, *, time_limit: float | None = 60.0, widest: bool = True) -> Separability:
    """Prove that a hyperplane separates the classes in `y`, or that none does.

    After `time_limit` seconds (None for no limit) the result holds what has been proved so far.
    `widest=False` settles for any separating hyperplane, and skips the mistake bound.

    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> both = separability(corners, [0, 0, 0, 1])
    >>> both.separable, round(both.margin, 6), round(both.mistake_bound)
    (True, 0.353553, 51)
    >>> xor = separability(corners, [0, 1, 1, 0])
    >>> xor.separable, xor.rows, xor.row_weights
    (False, array([0, 1, 2, 3]), array([0.5, 0.5, 0.5, 0.5]))
    """
    if time_limit is not None and not time_limit >= 0:
        raise InputError(f"time_limit must be 0 or more seconds, or None for no limit, not {time_limit!r}.")
    deadline = Deadline.after(math.inf if time_limit is None else time_limit)
    X = as_matrix(X)
    require_finite(X)
    classes, codes = encode_labels(y, X.shape[0])
    labels = tuple(classes.tolist())
    if not 2 <= len(labels) <= MAX_CLASSES:
        raise InputError(
            f"Separability needs 2 to {MAX_CLASSES} classes, but the labels have {len(labels)}. "
            "Check that they are the right column."
        )

    whole = Problem(X, codes, len(labels))
    # An overflow can only spoil a candidate, which then fails its proof.
    with np.errstate(all="ignore"):
        identical: tuple[np.ndarray, ...] = ()
        with contextlib.suppress(NoProofError):
            identical = identical_rows(whole, deadline.share(0.4))
        if len(labels) > 2:
            return _many_classes(whole, labels, identical, widest, deadline)
        verdict = _clash(identical, codes == 1) if identical else decide(whole, deadline)
        if widest and verdict.separable:
            verdict = widen(whole, verdict, deadline)
        return replace(verdict, classes=labels)


def _clash(identical: tuple[np.ndarray, ...], positive: np.ndarray) -> Separability:
    group = identical[0]
    rows = np.sort(group[[positive[group].argmin(), positive[group].argmax()]])
    return Separability(False, rows=rows, row_weights=np.ones(2), identical_rows=identical)


def _many_classes(
    whole: Problem,
    labels: tuple[Any, ...],
    identical: tuple[np.ndarray, ...],
    widest: bool,
    deadline: Deadline,
) -> Separability:
    """All the verdicts come before any margin, and no question but the last may use up the time."""
    pairs: list[Question] = list(combinations(range(len(labels)), 2))
    rests: list[Question] = [(None, code) for code in range(len(labels))]
    answers: dict[Question, Separability] = {}
    clashes = _clashes_by_pair(whole.codes, identical, deadline.share(0.2))

    for question in pairs + rests:
        if question in clashes:
            answers[question] = clashes[question]
        elif question not in answers and deadline.left > 0:
            answers[question] = decide(_two_sides(whole, question), deadline.share(0.5))
        if question in answers and answers[question].separable is False and question[0] is not None:
            # Rows that keep two classes from being split also keep each of them from the rest.
            for code in question:
                answers.setdefault((None, code), answers[question])

    overlap = next((answers[pair] for pair in pairs if answers.get(pair, UNASKED).separable is False), None)
    if overlap is None:
        joint = _joint(whole, [answers.get(rest, UNASKED) for rest in rests], deadline)
    else:
        joint = Separability(False, rows=overlap.rows, row_weights=overlap.row_weights)

    for question, verdict in answers.items():
        if verdict.reason == OUT_OF_TIME and deadline.left > 0:
            verdict = answers[question] = decide(_two_sides(whole, question), deadline)
        if widest and verdict.separable and deadline.left > 0:
            answers[question] = widen(_two_sides(whole, question), verdict, deadline)

    def named(question: Question) -> Separability:
        classes = tuple(None if code is None else labels[code] for code in question)
        return replace(answers.get(question, UNASKED), classes=classes)

    return replace(
        joint,
        classes=labels,
        identical_rows=identical,
        pairs={verdict.classes: verdict for verdict in map(named, pairs)},
        against_rest={verdict.classes[1]: verdict for verdict in map(named, rests)},
    )


def _two_sides(whole: Problem, question: Question) -> Problem:
    negative, positive = question
    is_positive = whole.codes == positive
    if negative is None:
        return Problem(whole.X, is_positive.astype(np.int32))
    subset = np.flatnonzero(is_positive | (whole.codes == negative))
    return Problem(whole.X, is_positive[subset].astype(np.int32), subset=subset)


def _clashes_by_pair(
    codes: np.ndarray, identical: tuple[np.ndarray, ...], deadline: Deadline
) -> dict[Question, Separability]:
    groups: dict[Question, list[np.ndarray]] = {}
    for rows in identical:
        for first, second in combinations(np.unique(codes[rows]).tolist(), 2):
            if deadline.left > 0:
                both = (codes[rows] == first) | (codes[rows] == second)
                groups.setdefault((first, second), []).append(rows[both])
    return {pair: _clash(tuple(found), codes == pair[1]) for pair, found in groups.items()}


def _joint(whole: Problem, rests: list[Separability], deadline: Deadline) -> Separability:
    if not all(rest.separable for rest in rests):
        return decide(whole, deadline)
    # Each row scores above 0 for its own class alone.
    coef, intercept = np.array([rest.coef for rest in rests]), np.array([rest.intercept for rest in rests])
    return Separability(True, coef=coef, intercept=intercept)
