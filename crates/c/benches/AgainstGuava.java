import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/** Times the Java example and Guava in turns, and prints rows for scripts/bench/record-c. */
final class AgainstGuava {
  private static final int BATCH = 1024, WARM_ROUNDS = 4, ROUNDS = 7;
  private static volatile long sink;

  /** A filter's size and measured rate. */
  private record Facts(long bytes, double rate) {}

  private record Contest(int capacity, Facts ours, Facts theirs) {
    void run(String call, int keys, LongSupplier bloomline, LongSupplier guava) {
      double[][] times = new double[2][ROUNDS];
      for (int round = -WARM_ROUNDS; round < ROUNDS; round++) {
        times[0][Math.max(round, 0)] = time(keys, bloomline);
        times[1][Math.max(round, 0)] = time(keys, guava);
      }
      for (double[] side : times) Arrays.sort(side);
      System.out.printf(Locale.ROOT, "java,%s,%d,%.3f,%d,%.5f,guava,%.3f,%d,%.5f%n", call, capacity,
          times[0][ROUNDS / 2], ours.bytes, ours.rate, times[1][ROUNDS / 2], theirs.bytes, theirs.rate);
    }
  }

  private static double time(int keys, LongSupplier pass) {
    long start = System.nanoTime(), passes = 0;
    for (; System.nanoTime() - start < 40_000_000; passes++) sink = pass.getAsLong();
    return (double) (System.nanoTime() - start) / (passes * keys);
  }

  private static long[][] batches(long[] keys) {
    return IntStream.range(0, keys.length / BATCH)
        .mapToObj(at -> Arrays.copyOfRange(keys, at * BATCH, (at + 1) * BATCH)).toArray(long[][]::new);
  }

  private static long hits(Bloomline filter, long[][] batches) {
    long hits = 0;
    for (long[] batch : batches) hits += filter.mightContainAll(batch).cardinality();
    return hits;
  }

  private static long hits(Bloomline filter, List<String> keys) {
    long hits = 0;
    for (List<String> batch : Lists.partition(keys, BATCH)) hits += filter.mightContainAll(batch).cardinality();
    return hits;
  }

  private static long hits(BloomFilter<Long> filter, long[] keys) {
    long hits = 0;
    for (long key : keys) hits += filter.mightContain(key) ? 1 : 0;
    return hits;
  }

  private static long hits(BloomFilter<CharSequence> filter, List<String> keys) {
    long hits = 0;
    for (String key : keys) hits += filter.mightContain(key) ? 1 : 0;
    return hits;
  }

  private static void longs(int capacity) {
    var random = new SplittableRandom(1);
    // In the largest filter, a pass must reach more lines than the cache holds.
    int count = capacity > 1_000_000 ? 1 << 20 : 1 << 16;
    long[] keys = random.longs(capacity).toArray(), absent = random.longs(1 << 20).toArray();
    long[] inserts = random.ints(count, 0, capacity).mapToLong(at -> keys[at]).toArray();
    long[] probes = Arrays.stream(inserts).map(key -> random.nextBoolean() ? key : random.nextLong()).toArray();
    long[][] insertBatches = batches(inserts), probeBatches = batches(probes);
    var guava = BloomFilter.create(Funnels.longFunnel(), capacity, 0.01);
    try (var ours = Bloomline.create(capacity, 0.01)) {
      ours.putAll(keys);
      for (long key : keys) guava.put(key);
      var contest = new Contest(capacity,
          new Facts(ours.storedSize(), (double) hits(ours, batches(absent)) / absent.length),
          new Facts(guava.serializedSize(), (double) hits(guava, absent) / absent.length));
      contest.run("insert longs", count,
          () -> { for (long[] batch : insertBatches) ours.putAll(batch); return 0; },
          () -> { for (long key : inserts) guava.put(key); return 0; });
      contest.run("probe longs", count, () -> hits(ours, probeBatches), () -> hits(guava, probes));
      contest.run("probe one long", count,
          () -> { long hits = 0; for (long key : probes) hits += ours.mightContain(key) ? 1 : 0; return hits; },
          () -> hits(guava, probes));
    }
  }

  private static List<String> words(SplittableRandom random, int count) {
    return random.longs(count).mapToObj(id -> "user-" + Long.toHexString(id >>> (id & 15))).toList();
  }

  private static void strings(int capacity) {
    var random = new SplittableRandom(1);
    List<String> keys = words(random, capacity), absent = words(random, capacity);
    List<String> probes = IntStream.range(0, capacity)
        .mapToObj(at -> (random.nextBoolean() ? keys : absent).get(at)).toList();
    var guava = BloomFilter.<CharSequence>create(Funnels.stringFunnel(UTF_8), capacity, 0.01);
    try (var ours = Bloomline.create(capacity, 0.01)) {
      ours.putAll(keys);
      keys.forEach(guava::put);
      var contest = new Contest(capacity,
          new Facts(ours.storedSize(), (double) hits(ours, absent) / capacity),
          new Facts(guava.serializedSize(), (double) hits(guava, absent) / capacity));
      contest.run("insert strings", capacity,
          () -> { Lists.partition(keys, BATCH).forEach(ours::putAll); return 0; },
          () -> { keys.forEach(guava::put); return 0; });
      contest.run("probe strings", capacity, () -> hits(ours, probes), () -> hits(guava, probes));
    }
  }

  public static void main(String[] arguments) {
    for (int capacity : new int[] {16_000, 400_000, 50_000_000}) longs(capacity);
    for (int capacity : new int[] {16_000, 400_000}) strings(capacity);
  }
}
