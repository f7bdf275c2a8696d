package tracewarden;

import java.util.ArrayList;
import java.util.List;

/** From pmu to tasks and findings. */
final class Loss extends Stage<Join> {
    private static final int BATCH_TASKS = 1024;

    private final Codec<Pmu> batches = new Codec<>(Pmu.SCHEMA$);
    private final Codec<Tasks> tasks = new Codec<>(Tasks.SCHEMA$);
    private final Codec<Finding> findings = new Codec<>(Finding.SCHEMA$);
    private final Codec<LossState> states = new Codec<>(LossState.SCHEMA$);

    Loss() {
        super("loss");
    }

    @Override
    Join process(String key, byte[] message, Join known) {
        Pmu batch = batches.decode(message, null);
        Join join = known != null ? known : open(key, batch);
        boolean ends = batch.header.mark == Mark.end;
        if (ends) {
            join.end();
        } else {
            join.add(message, batch);
        }
        sendTasks(key, join, batch.header);
        for (Finding finding : join.findings) {
            finding.observed_at = batch.header.observed_at;
            send("findings", finding.origin.node, findings.encode(finding));
        }
        join.findings.clear();
        store.put(key, ends ? null : states.encode(join.state));
        return ends ? null : join;
    }

    private Join open(String key, Pmu batch) {
        byte[] saved = store.get(key);
        LossState state = saved != null ? restore(saved) : start(batch);
        return new Join(state, (name, at, length) ->
                new Backlog<>(store, key + "/" + name, at, b -> batches.decode(b, null), length));
    }

    /** Avro's own lists cannot remove through an iterator. */
    private LossState restore(byte[] saved) {
        LossState state = states.decode(saved, null);
        state.open = new ArrayList<>(state.open);
        return state;
    }

    /** The PMU file's count starts at 0; the log's carries on from the capture before. */
    private static LossState start(Pmu batch) {
        return new LossState(batch.header.origin, batch.npu, Lane.start(15), Lane.start(-1),
                new Cursor(), new ArrayList<>(), new ArrayList<>(), 0L, 0, 0, 0L);
    }

    private void sendTasks(String key, Join join, Header input) {
        List<Task> finished = join.tasks;
        for (int from = 0; from < finished.size(); from += BATCH_TASKS) {
            int to = Math.min(from + BATCH_TASKS, finished.size());
            send(key, join, input, Mark.data, finished.subList(from, to));
            join.state.batchesSent++;
        }
        finished.clear();
        if (input.mark == Mark.end) {
            send(key, join, input, Mark.end, List.of());
        }
    }

    private void send(String key, Join join, Header input, Mark mark, List<Task> some) {
        LossState state = join.state;
        var header = new Header(state.origin, input.observed_at, mark, state.batchesSent, false);
        send("tasks", key, tasks.encode(new Tasks(header, state.npu.number, state.npu.platform,
                join.describer.cube.names, join.describer.vector.names, some)));
    }
}
