"""From two adjacent releases to the package that changed, and for jax to the commit."""

import enum
from collections import Counter
from collections.abc import Callable

from packaging.version import Version

from jaxconform.releases.bisection import steps_left
from jaxconform.releases.clone import Clone
from jaxconform.releases.targets import Answer, Finding
from jaxconform.text import plural

_PATIENCE = 12
"""Commits in a row that may be unable to tell."""
Probe = Callable[[str, Version], Finding]
"""Runs the target with the jax of a commit, and everything else from a release's environment."""
Tracer = Callable[[str, Version], set[tuple[str, int]]]
"""Runs it likewise, and gives the lines of jax that it reached."""


class Side(enum.Enum):
    OLD = enum.auto()
    NEW = enum.auto()
    NEITHER = enum.auto()


class CommitSearch:
    def __init__(
        self,
        clone: Clone,
        ends: dict[Version, Finding],
        probe: Probe,
        progress: Callable[[str], None],
        tracer: Tracer = lambda commit, release: set(),
    ) -> None:
        self._tracer = tracer
        self._clone = clone
        self._ends = ends
        self._old, self._new = sorted(ends)
        self._probe = probe
        self._progress = progress

    def _side(self, commit: str, release: Version) -> Side:
        """A mismatch of jax and jaxlib fails too, so a failure counts only with the same symptom."""
        finding = self._probe(commit, release)
        for side, end in ((Side.OLD, self._ends[self._old]), (Side.NEW, self._ends[self._new])):
            if finding.answer is end.answer and (end.answer is Answer.GOOD or finding.symptom == end.symptom):
                return side
        return Side.NEITHER

    def run(self) -> list[str]:
        """The lines of the answer."""
        last = self._clone.commit_of(self._new, later=True)
        tagged = self._clone.commit_of(self._old, later=False)
        # A patch release is on a branch of its own.
        first = self._clone.common_ancestor(tagged, last)
        with_old_jaxlib = self._side(last, self._old)
        if with_old_jaxlib is Side.NEW:
            return ["The change is in jax, not jaxlib.", *self._search(first, last, self._old)]
        with_new_jaxlib = self._side(tagged, self._new)
        if with_new_jaxlib is Side.NEW:
            return self._of_jaxlib(
                f"the jax of {self._old} shows it with the jaxlib of {self._new}", tagged, last
            )
        if with_new_jaxlib is Side.OLD:
            both = with_old_jaxlib is Side.OLD
            opening = (
                "The change needs both the new jax and the new jaxlib." if both else "The change is in jax."
            )
            return [opening, *self._search(first, last, self._new)]
        if with_old_jaxlib is Side.OLD:
            evidence = f"the jax of {self._new} lacks it with the jaxlib of {self._old}"
            if not (suspects := self._switched_on(first, last)):
                return self._of_jaxlib(evidence, tagged, last)
            return [
                f"The change needs the new jaxlib: {evidence}.",
                *self._of_jaxlib(evidence, tagged, last)[1:],
                "No released jaxlib can prove a commit. One that changes both packages wrote code that the "
                "target runs with the new jaxlib alone, and no run has ruled it out.",
                *(f"Less likely: {self._clone.describe(each)}" for each in suspects[1:]),
                f"Commit: https://github.com/jax-ml/jax/commit/{suspects[0]}",
                f"Likeliest first {self._ends[self._new].answer} commit: {self._clone.describe(suspects[0])}",
            ]
        return ["Neither jax runs the target with the other's jaxlib, so the two cannot be told apart."]

    def _switched_on(self, first: str, last: str) -> list[str]:
        """Suspects, by how many lines they wrote that only the new jaxlib brings into play.

        A commit that changes both packages keeps its Python behind a test of jaxlib's version. The old jaxlib
        then leaves that off, and the new one may have moved on too far to run the commit at all.
        """
        lines = self._tracer(last, self._new) - self._tracer(last, self._old)
        authors = {file: self._clone.authors(first, last, file) for file in {file for file, _ in lines}}
        counts = Counter(authors[file][line] for file, line in sorted(lines) if line in authors[file])
        return [
            commit
            for commit, _ in counts.most_common()
            if self._clone.changes_jaxlib(commit)
            and self._side(self._clone.parent(commit), self._new) is not Side.NEW
            and self._side(commit, self._new) is not Side.OLD
        ]

    def _of_jaxlib(self, evidence: str, first: str, last: str) -> list[str]:
        lines = [f"The change is in jaxlib, or in another package of its environment: {evidence}."]
        old, new = self._clone.xla_commit(first), self._clone.xla_commit(last)
        if old and new:
            lines.append(f"XLA's changes: https://github.com/openxla/xla/compare/{old}...{new}")
        return lines

    def _search(self, first: str, last: str, release: Version) -> list[str]:
        if self._side(first, release) is not Side.OLD:
            return [f"No commit is named: their last common one, {first[:10]}, does not act as {self._old}."]
        before, skipped, in_a_row = [first], set(), 0
        while in_a_row < _PATIENCE:
            candidates = [each for each in self._clone.between(before, last) if each not in skipped]
            if not candidates:
                break
            self._progress(f"{plural(len(candidates), 'commit')} to go; {steps_left(len(candidates))}")
            # The neighbours of a broken commit are often broken too, so each miss moves further off.
            commit = candidates[len(candidates) * in_a_row**2 // _PATIENCE**2]
            side = self._side(commit, release)
            in_a_row = in_a_row + 1 if side is Side.NEITHER else 0
            if side is Side.OLD:
                before.append(commit)
            elif side is Side.NEW:
                last = commit
            else:
                skipped.add(commit)
        lines = [f"Commit: https://github.com/jax-ml/jax/commit/{last}"]
        if open_ := self._clone.between(before, last):
            shown = ", ".join(each[:10] for each in open_[:8])
            lines.append(
                f"The change may also be in {plural(len(open_), 'earlier commit')}, such as {shown}."
            )
        return [*lines, f"First {self._ends[self._new].answer} commit: {self._clone.describe(last)}"]
