"""Looking at what decode and classify make of a text."""

from collections import Counter

from support.cli import emitted, findings


def classified(text, *args, **options):
    data = text if isinstance(text, bytes) else text.encode()
    return findings(*args, "-", stdin=data, **options)


def decoded(text, *args):
    return emitted("codes", *args, "-", stdin=text.encode())


def verdicts(found):
    """Each finding as (kind, code, count), in order."""
    return [(f["kind"], f["details"].get("code"), f["count"]) for f in found]


def event_counts(events):
    types = Counter(event["type"] for event in events)
    return {
        "with_status": types["success"] + types["failure"],
        "without_status": types["no_status"] + types["unrecorded"],
        "cut": types["cut"],
        "nonzero": types["failure"],
        "fatal_lines": types["fault"],
    }


def by_file(records):
    """Records by the name of their file."""
    grouped = {}
    for record in records:
        grouped.setdefault(record["origin"]["file"].rsplit("/", 1)[-1], []).append(record)
    return grouped
