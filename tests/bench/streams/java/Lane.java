package tracewarden;

import java.util.ArrayList;
import java.util.function.ToIntFunction;

/**
 * One of the device's two files, and the gaps in it. The rolling count gives a gap's size modulo
 * 16, and tasks that lack a record give a lower bound. What tasks lack gathers in the pending gap
 * until the file's next record opens it.
 */
final class Lane {
    static final int COUNT_MODULUS = 16;

    /** Opens a backlog of the capture. */
    interface Backlogs {
        Backlog<Pmu> open(String name, Cursor at, ToIntFunction<Pmu> length);
    }

    final PmuSource source;
    final LaneState at;
    final Backlog<Pmu> queue;

    Lane(PmuSource source, LaneState at, Backlogs backlogs) {
        this.source = source;
        this.at = at;
        queue = backlogs.open(source.name(), at.backlog, b -> b.counters.size() + b.logs.size());
    }

    static LaneState start(int count) {
        return new LaneState("", new Cursor(), count, 0L, 0L, 0L, noGap(), new ArrayList<>());
    }

    private static Gap noGap() {
        return new Gap(0, 0L, false, 0L, 0L, 0L, 0L, 0L, new ArrayList<>());
    }

    static boolean isExplained(Gap gap) {
        return gap.found > 0 && gap.found % COUNT_MODULUS == gap.skipped;
    }

    void add(byte[] message, Pmu batch) {
        at.file = batch.file;
        queue.add(message, batch);
    }

    private long offset() {
        Pmu batch = queue.block();
        return batch.offset + (long) queue.index() * batch.record_bytes;
    }

    /** The next record has been joined. */
    void advance(int count, long turn) {
        at.count = count;
        at.tick = Math.max(at.tick, turn);
        at.endOffset = offset() + queue.block().record_bytes;
        queue.advance();
    }

    /** Opens a gap before the next record if any check sees one, and returns whether it did. */
    boolean check(int count, long key, long now, boolean suspected) {
        int skipped = at.count < 0 ? -1 : (count - at.count - 1) & (COUNT_MODULUS - 1);
        if (skipped <= 0 && at.pending.found == 0 && !suspected) {
            return false;
        }
        Gap gap = takePending(skipped, offset(), now);
        gap.nextKey = key;
        at.gaps.add(gap);
        return true;
    }

    Gap takePending(int skipped, long offset, long now) {
        Gap gap = at.pending;
        at.pending = noGap();
        gap.skipped = skipped;
        gap.offset = offset;
        gap.previousTick = at.tick;
        gap.nextTick = now;
        return gap;
    }

    /** A task lacks a record of about this tick. Without proof, that makes no gap by itself. */
    void addMissing(long key, long tick, boolean proof) {
        Gap gap = gapAround(tick);
        boolean isOldNews = source == PmuSource.log && tick <= at.doubtUntil;
        if (gap == null && (isOldNews || (!proof && tick < at.tick))) {
            return;
        }
        gap = gap != null ? gap : at.pending;
        gap.found++;
        gap.proven |= proof;
        gap.firstTick = gap.firstTick == 0 ? tick : Math.min(gap.firstTick, tick);
        if (gap.tasks.isEmpty() || gap.tasks.get(gap.tasks.size() - 1) != key) {
            gap.tasks.add(key);
        }
    }

    private Gap gapAround(long tick) {
        Gap fallback = null;
        for (Gap gap : at.gaps) {
            if (tick <= gap.nextTick && !isExplained(gap)) {
                return gap;
            }
            if (tick <= gap.nextTick && fallback == null) {
                fallback = gap;
            }
        }
        return source == PmuSource.log ? fallback : null;
    }
}
