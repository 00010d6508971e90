"""Writes the tables beside it from the `holidays` and `tzdata` packages. Run `scripts/holidays`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from importlib import metadata, resources
from itertools import groupby
from pathlib import Path

import holidays

YEARS = range(2000, 2041)
# Their regions keep important holidays of their own.
FEDERAL = ["AU", "CA", "CH", "DE", "GB"]
# What holds for the whole country is far less than what most of its people keep.
MOST_PEOPLE = {"AU": "NSW", "CA": "ON", "CH": "ZH", "GB": "ENG"}
SOURCES = f"holidays {metadata.version('holidays')} (MIT) and tzdata {metadata.version('tzdata')}"


def places() -> Iterator[tuple[str, holidays.HolidayBase]]:
    for country, regions in holidays.list_supported_countries(include_aliases=False).items():
        own = [region for region in regions if country in FEDERAL and len(region) <= 3]
        for region in [None, *own]:
            days = holidays.country_holidays(country, region or MOST_PEOPLE.get(country), YEARS, language="en_US")
            yield f"{country}-{region}" if region else country, days


def spelt(days: frozenset[date]) -> str:
    """`0704:00-40` is 4 July of each year from 2000 to 2040."""
    parts = []
    for (month, day), same in groupby(sorted(days, key=lambda it: (it.month, it.day, it.year)), lambda it: (it.month, it.day)):
        runs = [[year for _, year in run] for _, run in groupby(enumerate(it.year % 100 for it in same), lambda it: it[1] - it[0])]
        years = (f"{run[0]:02}" + (f"-{run[-1]:02}" if len(run) > 1 else "") for run in runs)
        parts.append(f"{month:02}{day:02}:{','.join(years)}")
    return " ".join(parts)


def main() -> None:
    kept_by: dict[frozenset[date], list[str]] = defaultdict(list)
    for place, calendar in places():
        by_name: dict[str, set[date]] = defaultdict(set)
        for day in (day for day in calendar if day.year in YEARS):
            for name in calendar.get_list(day):
                # A day off in place of a holiday is that holiday again.
                by_name[re.sub(r" \(.*\)", "", name)].add(day)
        for days in dict.fromkeys(map(frozenset, by_name.values())):
            kept_by[days].append(place)
    heading = f"# Made by scripts/holidays from {SOURCES}.\n"
    lines = sorted(f"{' '.join(codes)}\t{spelt(days)}\n" for days, codes in kept_by.items())
    Path(__file__).with_name("days.tsv").write_text(heading + "".join(lines))

    table = (resources.files("tzdata") / "zoneinfo/zone.tab").read_text().splitlines()
    zones = sorted(f"{row[2]}\t{row[0]}\n" for row in (line.split("\t") for line in table if line[0] != "#"))
    Path(__file__).with_name("zones.tsv").write_text(heading + "".join(zones))


if __name__ == "__main__":
    main()
