"""What a pipeline has committed, read by the independent client, in forms that can be compared."""

import hashlib
import io
from collections import Counter, defaultdict

import fastavro
from support.kafka import fingerprint, last_revisions, schema

PREFIX_BYTES = 10
DETAILS = ["source", "count_skipped", "next_stream", "next_task", "task_count", "tasks"]


def bodies(pipeline, topic, definition):
    prefix = b"\xc3\x01" + fingerprint(definition)
    for message in pipeline.messages(topic):
        assert message.value().startswith(prefix), f"{topic} holds another schema"
        yield io.BytesIO(message.value()[PREFIX_BYTES:])


def findings(pipeline):
    """All of each but its id and its words, in the order of their places."""
    definition = schema("finding")
    parsed = fastavro.parse_schema(definition)
    records = [
        fastavro.schemaless_reader(body, parsed)
        for body in bodies(pipeline, "findings", definition)
    ]
    facts = [
        {name: finding[name] for name in ("kind", "severity", "count", "exact", "time")}
        | finding["origin"]
        | {name: finding["details"].get(name) for name in DETAILS}
        for finding in last_revisions(records)
    ]
    return sorted(facts, key=lambda f: (f["node"], f["file"], f["offset"] or 0))


def tasks(pipeline):
    """By node: the number of its tasks, and a digest of every field of each, in order.

    The tasks end a batch, and both sides write them as one block. So its bytes are theirs alone,
    wherever batches were cut."""
    definition = schema("tasks")
    *head, _ = definition["fields"]
    up_to_tasks = fastavro.parse_schema(
        definition | {"fields": [*head, {"name": "count", "type": "long"}]}
    )
    counts, digests, contexts = Counter(), defaultdict(hashlib.sha256), defaultdict(set)
    for body in bodies(pipeline, "tasks", definition):
        batch = fastavro.schemaless_reader(body, up_to_tasks)
        origin, count = batch.pop("header")["origin"], batch.pop("count")
        if count:
            counts[origin["node"]] += count
            digests[origin["node"]].update(body.read()[:-1])
            contexts[origin["node"]].add(repr((origin, batch)))
    return {node: (counts[node], digests[node].hexdigest(), contexts[node]) for node in counts}
