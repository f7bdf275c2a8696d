package tracewarden;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Drops the bytes of a file that came before, and joins the records that chunks have cut. */
final class Framing {
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private Framing() {}

    static FileState start() {
        return new FileState(0, 0L, 0L, NOTHING, new Cursor());
    }

    /** The whole records that a chunk brings. They may lie in the chunk's own buffer. */
    static ByteBuffer records(DataFile file, FileState at, int slice, Raw chunk) {
        long seen = at.sliceOffset - chunk.offset;
        if (slice < at.slice || (slice == at.slice && seen > chunk.bytes.limit())) {
            return NOTHING;
        }
        Unsupported.unless(slice == at.slice && seen >= 0, "bytes lost in transit");
        ByteBuffer bytes = chunk.bytes.slice((int) seen, chunk.bytes.limit() - (int) seen);
        at.sliceOffset += bytes.limit();
        if (chunk.last) {
            at.slice++;
            at.sliceOffset = 0;
        }
        if (at.pending.hasRemaining()) {
            int length = at.pending.remaining() + bytes.limit();
            bytes = ByteBuffer.allocate(length).put(at.pending).put(bytes).flip();
        }
        int whole = file.wholeBytes(bytes);
        at.pending = ByteBuffer.wrap(copy(bytes.slice(whole, bytes.limit() - whole)));
        at.offset += whole;
        return bytes.slice(0, whole).order(ByteOrder.LITTLE_ENDIAN);
    }

    static byte[] copy(ByteBuffer bytes) {
        byte[] copy = new byte[bytes.limit()];
        bytes.get(0, copy);
        return copy;
    }
}
