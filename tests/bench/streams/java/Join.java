package tracewarden;

import java.util.ArrayList;
import java.util.List;

/** Merges a device's PMU file and task log in time order, and pairs their records into tasks. */
final class Join {
    /** The most that a task's PMU record and its end in the log may lie apart. */
    private static final int SLACK_US = 100;
    private static final int NEAR_A_BLOCK_RECORDS = 128;
    private static final long NEVER = Long.MAX_VALUE;

    final LossState state;
    final Describer describer;
    /** What is to be sent. */
    final List<Task> tasks = new ArrayList<>();
    final List<Finding> findings = new ArrayList<>();

    private final Lane counters;
    private final Lane log;
    private final Naming naming;
    private final long slackTicks;

    Join(LossState state, Lane.Backlogs backlogs) {
        this.state = state;
        describer = new Describer(state.npu);
        counters = new Lane(PmuSource.counters, state.counters, backlogs);
        log = new Lane(PmuSource.log, state.log, backlogs);
        naming = new Naming(state, backlogs);
        slackTicks = (long) (SLACK_US * state.npu.tick_mhz) + 1;
    }

    void add(byte[] message, Pmu batch) {
        switch (batch.source) {
            case counters -> counters.add(message, batch);
            case log -> log.add(message, batch);
            default -> naming.add(message, batch);
        }
        for (boolean stepped = true; stepped; ) {
            stepped = !counters.queue.isEmpty() && !log.queue.isEmpty() && step();
        }
    }

    void end() {
        while (!counters.queue.isEmpty() || !log.queue.isEmpty()) {
            Unsupported.unless(step(), "a task with no launch");
        }
        while (!state.open.isEmpty()) {
            finish(state.open.get(0));
        }
        for (Lane lane : List.of(counters, log)) {
            closeGaps(lane, NEVER);
            close(lane, lane.takePending(-1, lane.at.endOffset, state.now));
        }
        naming.clear();
    }

    /** Joins the earlier of the two next records, unless its task's launch has yet to come. */
    private boolean step() {
        Backlog<Pmu> pmu = counters.queue;
        CounterRecord counted = pmu.isEmpty() ? null : pmu.block().counters.get(pmu.index());
        LogRecord edge = log.queue.isEmpty() ? null : log.queue.block().logs.get(log.queue.index());
        boolean isCounted = edge == null || (counted != null && counted.end_tick <= edge.tick);
        moveTo(isCounted ? counted.end_tick : edge.tick);
        Run run = isCounted ? runOf(counted.stream, counted.task) : runOf(edge.stream, edge.task);
        if (run == null) {
            return false;
        }
        if (isCounted) {
            joinCounters(run, counted);
            counters.advance(counted.count, counted.end_tick);
        } else {
            joinLog(run, edge);
            log.advance(edge.count, edge.tick);
        }
        return true;
    }

    private void moveTo(long tick) {
        state.now = Math.max(state.now, tick);
        for (int i = 0; i < state.open.size(); ) {
            if (state.open.get(i).dueTick < state.now) {
                finish(state.open.get(i));
            } else {
                i++;
            }
        }
        closeGaps(counters, state.now - slackTicks);
        closeGaps(log, state.now - slackTicks);
    }

    private void closeGaps(Lane lane, long until) {
        List<Gap> gaps = lane.at.gaps;
        while (!gaps.isEmpty() && gaps.get(0).nextTick < until) {
            close(lane, gaps.remove(0));
        }
    }

    private void close(Lane lane, Gap gap) {
        if (gap.proven || gap.skipped > 0) {
            findings.add(GapReport.of(gap, lane, state));
            lane.at.doubtUntil = Lane.isExplained(gap) ? lane.at.doubtUntil : gap.nextTick;
        }
    }

    private Run runOf(int stream, long task) {
        long key = Naming.key(stream, task);
        for (int i = state.open.size() - 1; i >= 0; i--) {
            if (state.open.get(i).operator.key == key) {
                return state.open.get(i);
            }
        }
        Operator operator = naming.claim(key);
        if (operator == null) {
            return null;
        }
        var run = new Run();
        run.operator = operator;
        run.subtask = -1;
        run.dueTick = NEVER;
        state.open.add(run);
        return run;
    }

    private void joinLog(Run run, LogRecord record) {
        log.check(record.count, run.operator.key, state.now, hasUnloggedTask());
        if (record.edge == LogEdge.start) {
            run.startTick = record.tick;
        } else {
            run.endTick = record.tick;
            finish(run);
        }
    }

    private boolean hasUnloggedTask() {
        for (int i = 0; i < state.open.size(); i++) {
            Run run = state.open.get(i);
            if (run.startTick == 0 && run.countedTick > log.at.tick) {
                return true;
            }
        }
        return false;
    }

    private void joinCounters(Run run, CounterRecord record) {
        boolean leads = record.role == CounterRole.task;
        state.amongBlocks = leads ? Math.max(state.amongBlocks - 1, 0) : NEAR_A_BLOCK_RECORDS;
        long key = run.operator.key;
        int lostBlocks = leads && record.mixed ? Sides.lostBlocks(run) : 0;
        if (lostBlocks > 0) {
            counters.addMissing(key, state.now, true);
            counters.at.pending.found += lostBlocks - 1;
        }
        if (counters.check(record.count, key, state.now, false)) {
            state.open.forEach(open -> open.acrossGap = true);
        }
        Sides.add(run, record);
        if (leads) {
            run.onVector = record.vector;
            run.mixed = record.mixed;
            run.subtask = record.subtask;
            run.countedTick = record.end_tick;
            run.dueTick = state.now + slackTicks;
        }
    }

    private void finish(Run run) {
        boolean counted = run.countedTick != 0;
        Unsupported.unless(counted || run.endTick != 0, "a task that never ends");
        long key = run.operator.key;
        long began = counted ? Sides.countedStart(run)
                : run.startTick != 0 ? run.startTick : run.endTick;
        if (run.startTick == 0) {
            log.addMissing(key, began, counted);
        }
        if (run.endTick == 0) {
            log.addMissing(key, run.countedTick, true);
        }
        if (!counted) {
            counters.addMissing(key, began, true);
        }
        if (run.mixed) {
            Sides.vetBlocks(run, state);
        }
        tasks.add(describer.describe(run));
        state.open.removeIf(open -> open == run);
    }
}
