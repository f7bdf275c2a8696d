package tracewarden;

import java.util.ArrayDeque;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.apache.kafka.streams.state.KeyValueStore;

/**
 * A durable queue of records that wait for another file's. They are stored in the blocks in which
 * they came, as the bytes that they came as, so that waiting costs no encoding. Its cursor belongs
 * to the capture's state.
 */
final class Backlog<B> {
    private final KeyValueStore<String, byte[]> store;
    private final String name;
    private final Cursor at;
    private final ToIntFunction<B> length;
    private final ArrayDeque<B> blocks = new ArrayDeque<>();
    private B first;
    private int firstLength;

    Backlog(KeyValueStore<String, byte[]> store, String name, Cursor at,
            Function<byte[], B> parse, ToIntFunction<B> length) {
        this.store = store;
        this.name = name + "/";
        this.at = at;
        this.length = length;
        for (long number = at.first; number < at.end; number++) {
            blocks.add(parse.apply(store.get(this.name + number)));
        }
        lookAtFirst();
    }

    private void lookAtFirst() {
        first = blocks.peek();
        firstLength = first == null ? 0 : length.applyAsInt(first);
    }

    private void dropFirst() {
        store.put(name + at.first++, null);
        at.index = 0;
        blocks.remove();
        lookAtFirst();
    }

    /** The block must hold a record. */
    void add(byte[] bytes, B block) {
        store.put(name + at.end++, bytes);
        blocks.add(block);
        lookAtFirst();
    }

    boolean isEmpty() {
        return first == null;
    }

    /** The block that holds the next record. */
    B block() {
        return first;
    }

    /** That record's place in it. */
    int index() {
        return at.index;
    }

    void advance() {
        if (++at.index == firstLength) {
            dropFirst();
        }
    }

    void clear() {
        while (!isEmpty()) {
            dropFirst();
        }
    }
}
