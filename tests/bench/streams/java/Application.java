package tracewarden;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;

/**
 * Application RAW_TOPIC PREFIX [SETTING=VALUE]...
 *
 * <p>Writes pmu, tasks and findings under the prefix. It obeys the lines "pause" and "resume" on
 * its standard input, and ends with that input.
 */
public final class Application {
    private Application() {}

    /** The cache keeps what is put and deleted between two commits out of the changelog. */
    private static StoreBuilder<?> store(String name) {
        var memory = Stores.inMemoryKeyValueStore(name);
        return Stores.keyValueStoreBuilder(memory, Serdes.String(), Serdes.ByteArray())
                .withCachingEnabled();
    }

    private static Topology topology(String raw, String prefix) {
        return new Topology()
                .addSource("raw", raw)
                .addProcessor("decode", Decode::new, "raw")
                .addStateStore(store("decode"), "decode")
                .addSink("pmu", prefix + "pmu", "decode")
                .addSource("batches", prefix + "pmu")
                .addProcessor("loss", Loss::new, "batches")
                .addStateStore(store("loss"), "loss")
                .addSink("tasks", prefix + "tasks", "loss")
                .addSink("findings", prefix + "findings", "loss");
    }

    private static Properties settings() {
        var settings = new Properties();
        settings.put("processing.guarantee", StreamsConfig.EXACTLY_ONCE_V2);
        settings.put("default.key.serde", Serdes.StringSerde.class);
        settings.put("default.value.serde", Serdes.ByteArraySerde.class);
        settings.put("main.consumer.group.instance.id", "peer");
        settings.put("enable.metrics.push", false);
        settings.put("statestore.cache.max.bytes", 8 << 20);
        // The defaults that count records suit small ones; these are of up to 128 KiB.
        settings.put("buffered.records.per.partition", 8);
        settings.put("consumer.max.poll.records", 16);
        settings.put("consumer.fetch.max.bytes", 2 << 20);
        settings.put("producer.batch.size", 256 << 10);
        settings.put("producer.buffer.memory", 8 << 20);
        // As librdkafka does: the kernel sizes the sockets' buffers, and no checksum is verified.
        settings.put("send.buffer.bytes", -1);
        settings.put("receive.buffer.bytes", -1);
        settings.put("consumer.check.crcs", false);
        return settings;
    }

    public static void main(String[] args) throws IOException {
        Properties settings = settings();
        settings.put("application.id", args[1] + "streams");
        for (int i = 2; i < args.length; i++) {
            String[] pair = args[i].split("=", 2);
            settings.put(pair[0], pair[1]);
        }
        try (var streams = new KafkaStreams(topology(args[0], args[1]), settings)) {
            streams.setStateListener((state, former) -> {
                if (state == KafkaStreams.State.ERROR) {
                    Runtime.getRuntime().halt(1);
                }
            });
            streams.start();
            var commands = new BufferedReader(new InputStreamReader(System.in));
            for (String command; (command = commands.readLine()) != null; ) {
                if (command.equals("pause")) {
                    streams.pause();
                } else {
                    streams.resume();
                }
            }
        }
    }
}
