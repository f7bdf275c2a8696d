package tracewarden;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The kinds of sliced file in a capture. */
enum DataFile {
    COUNTERS("device_0/data/ffts_profile.data.0", 128),
    LOG("device_0/data/stars_soc.data.0", 64),
    TRACKS("host/data/aging.compact.task_track", 64),
    SPANS("host/data/aging.api_event.data", 40),
    NODES("host/data/aging.compact.node_basic_info", 64),
    NAMES("host/data/unaging.additional.hash_dic", 0);

    static final String SLICE = ".slice_";

    final String path;
    /** 0 for lines of text. */
    final int recordBytes;

    DataFile(String path, int recordBytes) {
        this.path = path;
        this.recordBytes = recordBytes;
    }

    static DataFile ofSlice(String path) {
        for (DataFile file : values()) {
            if (path.startsWith(file.path)) {
                return file;
            }
        }
        throw new Unsupported(path);
    }

    static ByteBuffer view(byte[] records) {
        return ByteBuffer.wrap(records).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** How many of the bytes are whole records. */
    int wholeBytes(ByteBuffer bytes) {
        int length = bytes.limit();
        if (recordBytes > 0) {
            return length - length % recordBytes;
        }
        while (length > 0 && bytes.get(length - 1) != '\n') {
            length--;
        }
        return length;
    }
}
