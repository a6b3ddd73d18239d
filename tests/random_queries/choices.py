"""Random choices arranged as a tree, so that a failing query can be shrunk.

Each optional part of a query draws from a generator of its own, seeded by its path in the tree.
Leaving one part out therefore changes little else.
"""

import random


class Choices:
    def __init__(self, seed, left_out=frozenset(), path=(), taken=None):
        self.seed, self.left_out, self.path = seed, left_out, path
        # The paths of the optional parts that were included, parents first.
        self.taken = [] if taken is None else taken
        self.random = random.Random(f"{seed} {path}")
        self.children = 0

    def part(self):
        self.children += 1
        return Choices(self.seed, self.left_out, (*self.path, self.children), self.taken)

    def maybe(self, probability):
        """The choices for an optional part, or None to do without it."""
        self.children += 1
        path = (*self.path, self.children)
        if self.random.random() >= probability or path in self.left_out:
            return None
        self.taken.append(path)
        return Choices(self.seed, self.left_out, path, self.taken)

    def some(self, *probabilities):
        return [part for part in map(self.maybe, probabilities) if part]

    def flip(self, probability=0.5):
        return self.random.random() < probability

    def pick(self, *options):
        return self.among(options)

    def among(self, options):
        return options[int(self.random.random() * len(options))]
