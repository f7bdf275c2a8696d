package tracewarden;

import java.nio.ByteBuffer;

/** Sums a run's counters. In a mixed task the cube cores lead, and the vector side is in blocks. */
final class Sides {
    /** Fewer blocks may be absent by right; a loss that the count misses is of 16 or more. */
    private static final int TELLING_SHORTFALL = 8;

    private Sides() {}

    private static Sums empty() {
        var sums = new Sums();
        sums.values = ByteBuffer.allocate(DeviceRecords.COUNTERS * Long.BYTES);
        return sums;
    }

    static long value(Sums sums, int index) {
        return sums.values.getLong(index * Long.BYTES);
    }

    static void add(Run run, CounterRecord record) {
        Unsupported.unless(!record.overflow, "a counter that has overflowed");
        if (record.vector && run.vector == null) {
            run.vector = empty();
        } else if (!record.vector && run.cube == null) {
            run.cube = empty();
        }
        Sums sums = record.vector ? run.vector : run.cube;
        if (record.role == CounterRole.task) {
            sums.whole = true;
            sums.ticks = record.ticks;
        } else {
            sums.blocks++;
            sums.highestBlock = Math.max(sums.highestBlock, record.block);
            sums.highestSubBlock = Math.max(sums.highestSubBlock, record.sub_block);
        }
        sums.cycles += record.cycles;
        for (int i = 0; i < DeviceRecords.COUNTERS; i++) {
            sums.values.putLong(i * Long.BYTES, value(sums, i) + record.values.get(i));
        }
    }

    static long countedStart(Run run) {
        return run.countedTick - (run.onVector ? run.vector : run.cube).ticks;
    }

    private static int shortfall(Sums sums) {
        return (sums.highestBlock + 1) * (sums.highestSubBlock + 1) - sums.blocks;
    }

    /** Block ids leave no holes, which shows a loss that the rolling count has not. */
    static int lostBlocks(Run run) {
        int lacking = run.vector == null || run.acrossGap ? 0 : shortfall(run.vector);
        return lacking >= TELLING_SHORTFALL ? lacking : 0;
    }

    /** A sum over some of the blocks would pass for the whole side's, so it is dropped. */
    static void vetBlocks(Run run, LossState state) {
        Sums sums = run.vector;
        if (sums == null) {
            return;
        }
        boolean dense = shortfall(sums) <= 0;
        boolean usual = sums.blocks == state.wholeBlocks || sums.blocks == state.npu.vector.cores;
        if (run.acrossGap && !(dense && usual)) {
            run.vector = null;
        } else if (dense) {
            state.wholeBlocks = sums.blocks;
        }
    }
}
