package tracewarden;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificDatumWriter;

/**
 * One generated class in single-object framing. Avro's own BinaryMessageEncoder and decoder go
 * through a stream byte by byte, so this uses the buffered ones, and keeps their buffers.
 */
final class Codec<T> {
    private static final int PREFIX_BYTES = 10;

    private final byte[] prefix;
    private final DatumReader<T> reader;
    private final DatumWriter<T> writer;
    private final ByteArrayOutputStream message = new ByteArrayOutputStream();
    private final BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(message, null);
    private BinaryDecoder decoder;

    Codec(Schema schema) {
        prefix = ByteBuffer.allocate(PREFIX_BYTES)
                .putShort((short) 0xC301)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(SchemaNormalization.parsingFingerprint64(schema))
                .array();
        SpecificData model = SpecificData.getForSchema(schema);
        // The fastest of Avro's modes: generated code to write, and its fast reader to read.
        model.setCustomCoders(true);
        model.setFastReaderEnabled(true);
        reader = new SpecificDatumReader<>(schema, schema, model);
        writer = new SpecificDatumWriter<>(schema, model);
    }

    byte[] encode(T record) {
        try {
            message.reset();
            message.write(prefix);
            writer.write(record, encoder);
            encoder.flush();
            return message.toByteArray();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Takes the objects of `spare` over, unless it is null. */
    T decode(byte[] bytes, T spare) {
        boolean isKnown = Arrays.equals(bytes, 0, PREFIX_BYTES, prefix, 0, PREFIX_BYTES);
        Unsupported.unless(isKnown, "a message of another schema");
        try {
            int length = bytes.length - PREFIX_BYTES;
            decoder = DecoderFactory.get().binaryDecoder(bytes, PREFIX_BYTES, length, decoder);
            return reader.read(spare, decoder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
