"""The main job, for tests that run it in other ways."""

from synth import PATH_LABELS

from support.cli import json_lines, tracewarden

RUN_DEMO = ["run", "--cluster", "synthetic", "--fail-on", "never", "--emit", "incidents"]
RUN_DEMO += PATH_LABELS


def verdicts(incidents):
    """What does not depend on the order in which the nodes were heard."""
    standing = (incident for incident in incidents if incident["state"] == "open")
    return sorted((i["blame"], i["culprit"], i["action"], sorted(i["nodes"])) for i in standing)


def assert_finds_what_the_build_does(fleet, output):
    """`output` is that of RUN_DEMO on the fleet."""
    expected = verdicts(json_lines(tracewarden(*RUN_DEMO, fleet).stdout))
    assert {blame for blame, *_ in expected} >= {"node", "job"}
    assert verdicts(json_lines(output)) == expected
