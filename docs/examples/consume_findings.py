"""A service that reads Tracewarden's findings: pip install confluent-kafka fastavro.

python consume_findings.py kafka:9092
"""

import argparse
import io
import json

import fastavro
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition


def read_schemas(brokers: str, prefix: str) -> dict[bytes, dict]:
    """Every writer's schema, by the ten bytes that start its messages."""
    reader = Consumer(
        {"bootstrap.servers": brokers, "group.id": "unused", "enable.partition.eof": True}
        | {"enable.auto.commit": False}
    )
    reader.assign([TopicPartition(f"{prefix}schemas", 0, OFFSET_BEGINNING)])
    schemas = {}
    while not (error := (message := reader.poll()).error()):
        schema = fastavro.parse_schema(json.loads(message.value()))
        canonical = fastavro.schema.to_parsing_canonical_form(schema)
        fingerprint = fastavro.schema.fingerprint(canonical, "CRC-64-AVRO")
        schemas[b"\xc3\x01" + bytes.fromhex(fingerprint)] = schema
    reader.close()
    if error.code() != KafkaError._PARTITION_EOF:
        raise RuntimeError(error)
    return schemas


def handle(finding: dict) -> None:
    """Your work goes here. A finding can come again: the highest revision of an id counts."""
    node, message = finding["origin"]["node"], finding["message"]
    print(f"{finding['severity']} {finding['kind']} on {node!r}: {message!r}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("brokers")
    parser.add_argument("--prefix", default="tw.")
    parser.add_argument("--count", type=int, default=-1, help="stop after this many")
    args = parser.parse_args()

    consumer = Consumer(
        {
            "bootstrap.servers": args.brokers,
            "group.id": f"{args.prefix}example",
            "auto.offset.reset": "earliest",
            # Not the default in Java, where a consumer without it also sees aborted findings.
            "isolation.level": "read_committed",
            "enable.auto.offset.store": False,
        }
    )
    consumer.subscribe([f"{args.prefix}findings"])
    schemas: dict[bytes, dict] = {}
    while args.count != 0:
        message = consumer.poll(1)
        if message is None:
            continue
        if message.error():
            raise RuntimeError(message.error())
        mark, body = message.value()[:10], message.value()[10:]
        if mark not in schemas:
            schemas = read_schemas(args.brokers, args.prefix)
        handle(fastavro.schemaless_reader(io.BytesIO(body), schemas[mark]))
        consumer.store_offsets(message)
        args.count -= 1
    consumer.close()


if __name__ == "__main__":
    main()
