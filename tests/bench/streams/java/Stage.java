package tracewarden;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;

/**
 * A processor of messages that are keyed by capture. Each message leaves all that it changed in the
 * store, since a commit may follow any. The objects stay too, so the store is read only after a
 * restart, a rebalance or an aborted transaction, each of which calls init again.
 */
abstract class Stage<C> implements Processor<String, byte[], String, byte[]> {
    private final String storeName;
    private final Map<String, C> live = new HashMap<>();
    private ProcessorContext<String, byte[]> context;
    private Record<String, byte[]> input;
    protected KeyValueStore<String, byte[]> store;

    Stage(String storeName) {
        this.storeName = storeName;
    }

    /** Handles one message, and gives the capture's objects; null if they are not needed again. */
    abstract C process(String key, byte[] message, C capture);

    @Override
    public final void init(ProcessorContext<String, byte[]> context) {
        this.context = context;
        store = context.getStateStore(storeName);
        live.clear();
    }

    @Override
    public final void process(Record<String, byte[]> record) {
        input = record;
        live.compute(record.key(), (key, capture) -> process(key, record.value(), capture));
    }

    final long inputTimeMs() {
        return input.timestamp();
    }

    final void send(String sink, CharSequence key, byte[] message) {
        context.forward(new Record<>(key.toString(), message, input.timestamp()), sink);
    }
}
