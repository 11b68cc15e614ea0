import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Prints the lines of standard input that a filter may hold, as `bloomline query` does.
 *
 * <pre>java --enable-native-access=ALL-UNNAMED -Djava.library.path=PREFIX/lib Probe.java FILTER</pre>
 */
final class Probe {
  public static void main(String[] arguments) throws IOException {
    if (arguments.length != 1) fail("usage: Probe FILTER < LINES");
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8.newDecoder()));
    try (var filter = Bloomline.load(Path.of(arguments[0])); var output = new PrintWriter(System.out, false, UTF_8)) {
      for (List<String> lines; !(lines = nextBatch(input)).isEmpty(); ) {
        filter.mightContainAll(lines).stream().mapToObj(lines::get).forEach(output::println);
      }
    } catch (IllegalArgumentException refusal) {
      fail(refusal.getMessage());
    }
  }

  private static List<String> nextBatch(BufferedReader input) throws IOException {
    var lines = new ArrayList<String>();
    for (String line; lines.size() < 4096 && (line = input.readLine()) != null; ) lines.add(line);
    return lines;
  }

  private static void fail(String message) {
    System.err.println(message);
    System.exit(2);
  }
}
