package tracewarden;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;

/** Reads the small files that describe the device. */
final class ContextFiles {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int PLATFORM_910B = 5;

    private ContextFiles() {}

    static Npu start() {
        var npu = new Npu();
        npu.cube = new CoreSetup(0, 0.0, List.of(), false);
        npu.vector = new CoreSetup(0, 0.0, List.of(), false);
        return npu;
    }

    static void read(String path, byte[] content, DecodeState state) {
        Npu npu = state.npu;
        switch (path) {
            case "device_0/info.json.0" -> readInfo(json(content), state);
            case "device_0/sample.json" -> {
                JsonNode sample = json(content);
                npu.cube.events = events(sample.path("ai_core_profiling_events"));
                npu.vector.events = events(sample.path("aiv_profiling_events"));
            }
            case "device_0/start_info.0" -> {
                JsonNode start = json(content);
                npu.begin_unix_us = start.path("collectionTimeBegin").asLong();
                npu.begin_monotonic_ns = start.path("clockMonotonicRaw").asLong();
            }
            case "device_0/dev_start.log.0" -> npu.start_tick = lineValue(content, "cntvct:");
            case "device_0/host_start.log.0" -> {
                npu.start_host_count = lineValue(content, "cntvct:");
                npu.start_monotonic_ns = lineValue(content, "clock_monotonic_raw:");
            }
            case "device_0/end_info.0", ".listing" -> {}
            default -> throw new Unsupported(path);
        }
    }

    private static void readInfo(JsonNode info, DecodeState state) {
        Npu npu = state.npu;
        JsonNode chip = info.path("DeviceInfo").path(0);
        npu.platform = info.path("platform_version").asInt();
        Unsupported.unless(npu.platform == PLATFORM_910B, "a chip other than the 910B");
        npu.host_mhz = info.path("CPU").path(0).path("Frequency").asDouble();
        npu.tick_mhz = chip.path("hwts_frequency").asDouble();
        npu.cube.mhz = chip.path("aic_frequency").asDouble();
        npu.cube.cores = chip.path("ai_core_num").asInt();
        npu.vector.mhz = chip.path("aiv_frequency").asDouble(npu.cube.mhz);
        npu.vector.cores = chip.path("aiv_num").asInt();
        state.origin.pid = info.path("pid").asLong();
        state.origin.device = Integer.toString(npu.number);
    }

    private static JsonNode json(byte[] content) {
        try {
            return JSON.readTree(content);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<Integer> events(JsonNode codes) {
        return Arrays.stream(codes.asText().split(",")).map(Integer::decode).toList();
    }

    private static long lineValue(byte[] content, String key) {
        return new String(content, StandardCharsets.UTF_8).lines()
                .filter(line -> line.startsWith(key))
                .mapToLong(line -> Long.parseLong(line.substring(key.length()).strip()))
                .findFirst()
                .orElseThrow();
    }
}
