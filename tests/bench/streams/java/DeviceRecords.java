package tracewarden;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.generic.PrimitivesArrays.LongArray;

/** The bytes of a 910B's records. Each call fills the objects of the one before it again. */
final class DeviceRecords {
    static final int COUNTERS = 8;

    private static final Schema VALUES = CounterRecord.SCHEMA$.getField("values").schema();
    private static final int MAGIC = 0x6BD3;
    private static final int PMU_TASK = 40;
    private static final int PMU_BLOCK = 41;
    private static final int LOG_START = 0;
    private static final int LOG_END = 1;
    private static final int FFTS_CUBE = 0;
    private static final int FFTS_CONTEXTS = 4;
    private static final int SUBTASK_MIXED_CUBE = 6;

    private final List<CounterRecord> counters = new ArrayList<>();
    private final List<LogRecord> logs = new ArrayList<>();

    List<CounterRecord> counters(ByteBuffer records) {
        int size = DataFile.COUNTERS.recordBytes;
        int count = records.limit() / size;
        while (counters.size() < count) {
            var spare = new CounterRecord();
            spare.values = new LongArray(COUNTERS, VALUES);
            counters.add(spare);
        }
        for (int i = 0; i < count; i++) {
            read(records, i * size, counters.get(i));
        }
        return counters.subList(0, count);
    }

    List<LogRecord> logs(ByteBuffer records) {
        int size = DataFile.LOG.recordBytes;
        int count = records.limit() / size;
        while (logs.size() < count) {
            logs.add(new LogRecord());
        }
        for (int i = 0; i < count; i++) {
            read(records, i * size, logs.get(i));
        }
        return logs.subList(0, count);
    }

    /** The word with a record's type in its low 6 bits, and its rolling count in the next 4. */
    private static int firstWord(ByteBuffer in, int at) {
        Unsupported.unless(in.getChar(at + 2) == MAGIC, "garbage in a device's file");
        return in.getChar(at);
    }

    private static void read(ByteBuffer in, int at, CounterRecord out) {
        int word = firstWord(in, at);
        int fftsType = in.getChar(at + 20) >> 13;
        boolean isBlock = (word & 63) == PMU_BLOCK;
        Unsupported.unless(isBlock || (word & 63) == PMU_TASK, "other types of PMU record");
        out.role = isBlock ? CounterRole.block : CounterRole.task;
        out.count = word >> 6 & 15;
        out.stream = in.getChar(at + 4) & 0x7FF;
        out.task = in.getChar(at + 6);
        out.subtask = fftsType == FFTS_CONTEXTS ? in.getChar(at + 18) : -1;
        out.mixed = fftsType == FFTS_CONTEXTS && in.get(at + 16) == SUBTASK_MIXED_CUBE;
        out.vector = isBlock ? (in.get(at + 20) & 1) != 0 : fftsType != FFTS_CUBE && !out.mixed;
        out.overflow = !isBlock && (in.getChar(at + 16) >> 10 & 1) != 0;
        out.sub_block = isBlock ? in.getChar(at + 28) : 0;
        out.block = isBlock ? in.getChar(at + 30) : 0;
        out.cycles = in.getLong(at + 32);
        out.end_tick = in.getLong(at + 120);
        out.ticks = out.end_tick - in.getLong(at + 112);
        var values = (LongArray) out.values;
        values.clear();
        for (int i = 0; i < COUNTERS; i++) {
            values.add(in.getLong(at + 48 + Long.BYTES * i));
        }
    }

    private static void read(ByteBuffer in, int at, LogRecord out) {
        int word = firstWord(in, at);
        Unsupported.unless((word & 63) <= LOG_END && word >> 10 == 0, "tasks other than kernels");
        out.edge = (word & 63) == LOG_START ? LogEdge.start : LogEdge.end;
        out.work = LogWork.kernel;
        out.count = word >> 6 & 15;
        out.stream = in.getChar(at + 4) & 0x7FF;
        out.task = in.getChar(at + 6);
        out.tick = in.getLong(at + 8);
    }
}
