package tracewarden;

/** Input of a kind that the peer leaves out. It ends the application, and so the benchmark. */
final class Unsupported extends RuntimeException {
    private static final long serialVersionUID = 1;

    Unsupported(String what) {
        super("the peer does not handle " + what);
    }

    static void unless(boolean handled, String what) {
        if (!handled) {
            throw new Unsupported(what);
        }
    }
}
