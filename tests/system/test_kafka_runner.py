"""One stage against real Kafka: what it commits, and what it does with bad messages."""

from support.raw import whole_capture

BINARY = bytes(range(256)) * 40


def test_a_finding_reaches_an_independent_reader(pipeline):
    stage = pipeline.start("decode")
    pipeline.produce("raw", whole_capture("a", BINARY, 1000))
    pipeline.drain()
    [finding] = pipeline.records("findings")
    assert finding["message"] == "a.log: neither text nor a known binary format."
    assert [f["id"] for f in pipeline.tail("findings")] == [finding["id"]]
    assert stage.stop() == 0
    print(pipeline.must("status").stdout)
