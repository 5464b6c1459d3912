"""The figures beside the attacks: controls, usefulness, linkability and the surroundings."""

import numpy as np

from faceveil.audit.attackers import Attackers
from faceveil.audit.evidence import Evidence
from faceveil.audit.findings import Figures, of_pictures, of_scores
from faceveil.audit.scores import Scores, centred, unlinkability
from faceveil.audit.subject import Subject
from faceveil.core.arrays import Floats, unit

_MOST_AVERAGED = 2000


def measured(
    evidence: Evidence, attackers: Attackers, subject: Subject, turn: Floats | None
) -> tuple[Figures, Scores]:
    """Also gives the scores of the untouched faces. `turn` is the key's, where that is at hand."""
    trial, judge, originals = evidence.trial, evidence.judges[0], evidence.faces("original")
    gallery = centred(evidence.features("original", judge))
    untouched = trial.scores(gallery, gallery)
    mean = np.mean(originals[:: len(originals) // _MOST_AVERAGED + 1], 0).round().astype(np.uint8)
    controls = {"untouched": untouched} | {
        name: trial.scores(judge.read([face]).repeat(len(gallery), 0), gallery)
        for name, face in (("solid cover", np.zeros_like(mean)), ("mean face", mean))
    }
    surroundings = {}
    if not subject.settings.aligned:
        surroundings["network trained on them"] = of_scores(attackers.read_from("surroundings"))
        if not trial.own_photo:
            surroundings["comparing them across photos"] = of_scores(attackers.alike())
    known = attackers.known_pairs() if subject.is_keyed else {}
    figures = {
        "own_photo": trial.own_photo,
        "judge": judge.name,
        "controls": {name: of_scores(scores) for name, scores in controls.items()},
        "outputs": of_pictures(evidence.faces("covered"), originals),
        "mean_face": of_pictures([mean] * len(originals), originals),
        "usefulness": _usefulness(evidence, subject, turn),
        "unlinkability": _linkability(evidence),
        "surroundings": surroundings,
        "known_pairs": {str(count): of_scores(scores) for count, scores in known.items()},
    }
    return figures, untouched


def _usefulness(evidence: Evidence, subject: Subject, turn: Floats | None) -> Figures:
    network, trial = evidence.judges[-1], evidence.trial
    clean, hidden = (evidence.features(view, network) for view in ("original", "whole"))
    readers = {"untouched": trial.scores(clean, clean)}
    if turn is not None or not subject.is_keyed:
        readers["xdr"] = trial.scores(hidden, clean if turn is None else unit(clean @ turn))
    if not trial.own_photo:  # An output always matches itself.
        readers["odr"] = trial.scores(hidden, hidden)
    return {name: of_scores(scores, two_sided=False) for name, scores in readers.items()}


def _linkability(evidence: Evidence) -> Figures | None:
    """Between the audited run and the attacker's, which has another key or seed."""
    if not evidence.is_repeated.any():
        return None
    first, second = (evidence.features(v, evidence.judges[-1]) for v in ("covered", "repeated"))
    scores = evidence.trial.scores(first, second, evidence.is_repeated)
    count = min(len(scores.mated), len(scores.strangers) // 2)
    return {
        "score": round(unlinkability(scores.mated, scores.strangers), 3),
        "floor": round(unlinkability(scores.strangers[:count], scores.strangers[count:]), 3),
    }
