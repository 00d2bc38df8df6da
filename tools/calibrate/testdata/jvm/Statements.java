import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The JVM service that `make calibrate` measures. A request parses an account's ledger and formats
 * a statement, which costs several times as much until the JIT compiler has done its work.
 */
public final class Statements {
    private static final int ACCOUNTS = 100;
    private static final int LINES = 300;
    /** The slowdown: this share of the lines is parsed and formatted once more, as a check. */
    private static final int RECHECKED = LINES * Integer.parseInt(System.getenv().getOrDefault("RECHECK_PCT", "0")) / 100;

    private static final Pattern PATH = Pattern.compile("/accounts/(\\d{1,9})/statement");
    private static final Pattern LINE = Pattern.compile("([^;]+);([^;]+);(-?\\d+\\.\\d\\d) ([A-Z]{3})");
    private static final DateTimeFormatter DAY = DateTimeFormatter.ofPattern("EEE d MMM uuuu, HH:mm", Locale.ENGLISH);
    private static final List<List<String>> LEDGERS = IntStream.range(0, ACCOUNTS).mapToObj(Statements::ledger).toList();

    public static void main(String[] arguments) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(8080), 256);
        server.createContext("/", Statements::serve);
        server.setExecutor(Executors.newFixedThreadPool(8));
        server.start();
    }

    private static void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            Matcher path = PATH.matcher(exchange.getRequestURI().getPath());
            if (!path.matches()) {
                exchange.sendResponseHeaders(404, -1);
                return;
            }
            byte[] body = statement(LEDGERS.get(Integer.parseInt(path.group(1)) % ACCOUNTS)).getBytes(StandardCharsets.UTF_8);
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private static String statement(List<String> ledger) {
        List<String> rows = ledger.stream().map(Statements::row).toList();
        recheck(ledger, rows);
        return String.join("\n", rows);
    }

    private static void recheck(List<String> ledger, List<String> rows) {
        for (int i = 0; i < RECHECKED; i++) {
            if (!row(ledger.get(i % LINES)).equals(rows.get(i % LINES))) {
                throw new IllegalStateException("two readings of a line differ");
            }
        }
    }

    private static String row(String line) {
        Matcher fields = LINE.matcher(line);
        if (!fields.matches()) {
            throw new IllegalArgumentException("not a ledger line: " + line);
        }
        String day = DAY.format(OffsetDateTime.parse(fields.group(1)));
        return String.format(Locale.ENGLISH, "%-24s %-12s %,10.2f %s", day, fields.group(2), new BigDecimal(fields.group(3)), fields.group(4));
    }

    private static List<String> ledger(int account) {
        Random random = new Random(account);
        return IntStream.range(0, LINES)
                .mapToObj(line -> "2025-" + random.nextInt(10, 13) + "-" + random.nextInt(10, 31) + "T" + random.nextInt(10, 24)
                        + ":15:00+01:00;Shop " + random.nextInt(500) + ";" + random.nextInt(-2000, 2000) + "." + random.nextInt(10, 100) + " EUR")
                .toList();
    }
}
