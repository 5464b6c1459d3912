"""The LFW protocol: 6,000 pairs in ten folds."""

from pathlib import Path

import numpy as np


class Pairs:
    def __init__(self, folder):
        pairs = []
        for line in (Path(folder) / "pairs.txt").read_text().splitlines()[1:]:
            words = line.split()
            words = [words[0], words[1], words[0], words[2]] if len(words) == 3 else words
            pairs.append([f"{n}/{n}_{int(i):04d}.jpg" for n, i in (words[:2], words[2:])])
        self.names, indices = np.unique(pairs, return_inverse=True)
        self.first, self.second = indices.reshape(-1, 2).T
        self.people = np.unique([name.split("/")[0] for name in self.names], return_inverse=True)[1]
        self.same = self.people[self.first] == self.people[self.second]

    def scores(self, left, right):
        return (left[self.first] * right[self.second]).sum(1)

    def accuracy(self, left, right, two_sided=False):
        """In percent, with each fold's threshold chosen on the other nine.

        A reliably negative score identifies people too, which `two_sided` counts.
        """
        scores = self.scores(left, right)
        right_calls = (scores[:, None] > np.sort(scores)[::2]) == self.same[:, None]
        if two_sided:
            right_calls = np.hstack([right_calls, ~right_calls])
        folds = right_calls.reshape(10, len(scores) // 10, -1).mean(1)
        return 100 * np.mean([fold[(folds.sum(0) - fold).argmax()] for fold in folds])
