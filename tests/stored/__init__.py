"""What each release stored, in a folder named after it. `make stored-data` writes a new folder with
that release's own programs, from generated input; it is never changed afterwards.

archive.avro.gz   `tail raw --avro` of the fleet in __main__.py
topics.avro       every topic, checkpoints included, when the stages were stopped in the middle
                  of that fleet; and, as the topic `unsent`, the rest of `raw`
trace.avro.gz     `trace` of the kernel read_past_the_end
positions.gz      those of `ship --follow job.log`, stopped after FOLLOWED
"""

from collections import defaultdict
from pathlib import Path

import fastavro
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource
from support.chart import topic_settings
from support.kafka import Pipeline
from support.process import wait_for

FOLDER = Path(__file__).parent
FOLLOWED = b"one\ntwo\n"
# All input arrives at this time, so nothing expires however old a release is.
ARRIVAL_MS = 1_772_539_200_000
MESSAGE = {
    "type": "record",
    "name": "Message",
    "fields": [
        {"name": "topic", "type": "string"},
        {"name": "key", "type": "bytes"},
        {"name": "value", "type": ["null", "bytes"]},
    ],
}


def write_topics(path, topics):
    messages = [
        {"topic": topic, "key": key, "value": value}
        for topic, pairs in topics.items()
        for key, value in pairs
    ]
    with path.open("wb") as file:
        fastavro.writer(file, MESSAGE, messages, codec="xz", sync_interval=1 << 24)


def read_topics(path):
    """The keys and values of each topic."""
    topics = defaultdict(list)
    with path.open("rb") as file:
        for message in fastavro.reader(file):
            topics[message["topic"]].append((message["key"], message["value"]))
    return dict(topics)


class PastPipeline(Pipeline):
    """One partition a topic, and messages that keep their writer's time and never expire."""

    def __init__(self, brokers, log_folder):
        super().__init__(brokers, log_folder, partitions=1, quiet=True)
        wanted = {"message.timestamp.type": "CreateTime", "retention.ms": "-1"}
        entries = [
            ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
            for name, value in wanted.items()
        ]
        changes = [
            ConfigResource("topic", topic, incremental_configs=entries)
            for topic in topic_settings(self, self.prefix)
        ]
        for answer in self.admin.incremental_alter_configs(changes).values():
            answer.result()

        def changed():
            settings = topic_settings(self, self.prefix).values()
            return all(wanted.items() <= config.items() for _, config in settings)

        wait_for(changed, "the topics' settings")

    def produce(self, topic, messages):
        super().produce(topic, messages, timestamp=ARRIVAL_MS)
