"""From the releases on which a clause was seen, and not seen, to its ranges."""

import itertools
from collections.abc import Mapping, Sequence

from jaxconform.judge.sightings import Sighting
from jaxconform.ledger.entries import Clause


def ranges_for(
    clause: Clause, releases: Sequence[str], sightings: Mapping[str, Sighting]
) -> list[str] | None:
    """`releases` are all that were ever measured, oldest first. On those with no sighting the clause stands.

    A range runs from the first bad release up to the first fixed one. An empty list means every release, and
    None that it shows on none.
    """
    told = {Sighting.SHOWS: True, Sighting.GONE: False}
    bad = [told.get(sightings.get(each, Sighting.BLIND), clause.shows_on(each)) for each in releases]
    ranges = []
    for is_bad, group in itertools.groupby(range(len(releases)), key=bad.__getitem__):
        span = list(group)
        if not is_bad:
            continue
        if Sighting.SHOWS in sightings.values() and all(
            sightings.get(releases[at]) is Sighting.BLIND for at in span
        ):
            continue  # Nothing says that these releases have it.
        # A release that cannot tell is no first bad one.
        first = next((at for at in span if sightings.get(releases[at]) is not Sighting.BLIND), span[0])
        lower = [f">={releases[first]}"] if span[0] > 0 else []
        upper = [f"<{releases[span[-1] + 1]}"] if span[-1] + 1 < len(releases) else []
        ranges.append(",".join(lower + upper))
    return [each for each in ranges if each] if ranges else None
