"""Binary search over releases, of which some cannot tell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from packaging.version import Version

from jaxconform.errors import InputError
from jaxconform.releases.targets import Answer, Finding
from jaxconform.text import plural


@dataclass(frozen=True)
class Boundary:
    good: Version
    bad: Version
    undecided: list[Version]
    """The releases between the two, none of which can tell."""

    @property
    def link(self) -> str:
        old, new = sorted((self.good, self.bad))
        return f"https://github.com/jax-ml/jax/compare/jax-v{old.public}...jax-v{new.public}"

    def __str__(self) -> str:
        if self.good < self.bad:
            return f"Last good release: {self.good}. First bad release: {self.bad}."
        return f"Last bad release: {self.bad}. First good release: {self.good}."


def steps_left(candidates: int) -> str:
    return f"about {plural(candidates.bit_length(), 'step')} left"


def bisect(
    releases: Sequence[Version],
    good: Version,
    bad: Version,
    probe: Callable[[Version], Finding],
    progress: Callable[[str], None] = lambda _: None,
) -> Boundary:
    for flag, release, wanted in (("--good", good, Answer.GOOD), ("--bad", bad, Answer.BAD)):
        if (finding := probe(release)).answer is not wanted:
            raise InputError(f"{flag} {release} is not {wanted}: it is {finding}")

    def between() -> list[Version]:
        return [each for each in releases if min(good, bad) < each < max(good, bad)]

    undecided = set()
    while candidates := [each for each in between() if each not in undecided]:
        progress(f"{plural(len(candidates), 'release')} to go; {steps_left(len(candidates))}")
        middle = candidates[len(candidates) // 2]
        match probe(middle).answer:
            case Answer.GOOD:
                good = middle
            case Answer.BAD:
                bad = middle
            case Answer.UNKNOWN:
                undecided.add(middle)
    return Boundary(good, bad, between())
