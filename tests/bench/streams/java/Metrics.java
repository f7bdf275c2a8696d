package tracewarden;

import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.generic.PrimitivesArrays.DoubleArray;
import org.apache.avro.util.Utf8;

/** The pipe metrics of one kind of core. */
final class Metrics {
    /** The sum of some events, over the cycles or over another event. */
    private record Metric(String name, int over, int... terms) {}

    private static final int CYCLES = -1;
    private static final Schema VALUES = TaskSide.SCHEMA$.getField("values").schema();
    private static final Metric SCALAR = new Metric("scalar_ratio", CYCLES, 0x9);
    private static final Metric MTE2 = new Metric("mte2_ratio", CYCLES, 0xc);
    private static final Metric ICACHE = new Metric("icache_miss_rate", 0x54, 0x55);

    private static final List<Metric> CUBE = List.of(
            new Metric("mac_ratio", CYCLES, 0x416, 0x417), SCALAR,
            new Metric("mte1_ratio", CYCLES, 0x302), MTE2,
            new Metric("fixpipe_ratio", CYCLES, 0x303), ICACHE);
    private static final List<Metric> VECTOR = List.of(
            new Metric("vec_ratio", CYCLES, 0x8), new Metric("mac_ratio", CYCLES, 0xa), SCALAR,
            new Metric("mte1_ratio", CYCLES, 0xb), MTE2,
            new Metric("mte3_ratio", CYCLES, 0xd), ICACHE);

    final CoreSetup setup;
    final List<CharSequence> names;
    /** With the places of counters where the table has their events. */
    private final Metric[] formulas;

    Metrics(CoreSetup setup, boolean vector) {
        this.setup = setup;
        List<Metric> group = vector ? VECTOR : CUBE;
        names = group.stream().<CharSequence>map(metric -> new Utf8(metric.name)).toList();
        formulas = group.stream().map(this::bind).toArray(Metric[]::new);
    }

    private Metric bind(Metric metric) {
        int[] terms = metric.terms.clone();
        for (int i = 0; i < terms.length; i++) {
            terms[i] = counterOf(terms[i]);
        }
        return new Metric(
                metric.name, metric.over == CYCLES ? CYCLES : counterOf(metric.over), terms);
    }

    private int counterOf(int event) {
        int place = setup.events.indexOf(event);
        Unsupported.unless(place >= 0, "other groups of metrics");
        return place;
    }

    List<Double> of(Sums sums) {
        var values = new DoubleArray(formulas.length, VALUES);
        double perCycle = sums.cycles == 0 ? 0 : 1.0 / sums.cycles;
        for (Metric formula : formulas) {
            double sum = 0;
            for (int counter : formula.terms) {
                sum += Sides.value(sums, counter);
            }
            if (formula.over == CYCLES) {
                values.add(sum * perCycle);
            } else {
                long whole = Sides.value(sums, formula.over);
                values.add(whole == 0 ? 0 : sum / whole);
            }
        }
        return values;
    }
}
