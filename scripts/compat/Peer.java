import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.io.api.Binary;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.util.sketch.BloomFilter;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Drives the real Guava, Spark and parquet-java. Files of keys have one on each line.
 *
 * <pre>
 * make  FORMAT TYPE CAPACITY RATE KEYS FILTER    builds a filter
 * probe FORMAT TYPE FILTER PROBES                prints 1 or 0 for each key
 * time  FORMAT TYPE EMPTY FULL KEYS PROBES       answers the requests of the compat benchmark
 * </pre>
 *
 * FORMAT is parquet, guava, guava-32, spark, spark-v1 or spark-join. TYPE is int, long, string or
 * bytes, which are in hex.
 */
public class Peer {
  interface Filter {
    void put(Object key);

    boolean mightContain(Object key);

    void writeTo(OutputStream out) throws IOException;

    default void putLong(long key) {
      put(key);
    }

    default boolean mightContainLong(long key) {
      return mightContain(key);
    }
  }

  record Guava(com.google.common.hash.BloomFilter<Object> filter) implements Filter {
    @SuppressWarnings("unchecked")
    static Funnel<Object> funnel(String type) {
      Funnel<?> funnel =
          switch (type) {
            case "int" -> Funnels.integerFunnel();
            case "long" -> Funnels.longFunnel();
            case "string" -> Funnels.stringFunnel(StandardCharsets.UTF_8);
            default -> Funnels.byteArrayFunnel();
          };
      return (Funnel<Object>) funnel;
    }

    public void put(Object key) {
      filter.put(key);
    }

    public boolean mightContain(Object key) {
      return filter.mightContain(key);
    }

    public void writeTo(OutputStream out) throws IOException {
      filter.writeTo(out);
    }
  }

  record Spark(BloomFilter filter) implements Filter {
    public void put(Object key) {
      filter.put(key);
    }

    public boolean mightContain(Object key) {
      return filter.mightContain(key);
    }

    public void putLong(long key) {
      filter.putLong(key);
    }

    public boolean mightContainLong(long key) {
      return filter.mightContainLong(key);
    }

    public void writeTo(OutputStream out) throws IOException {
      filter.writeTo(out);
    }
  }

  /** Through the expressions that the optimizer injects. */
  record SparkJoin(BloomFilter filter, byte[] stored) implements Filter {
    static Expression xxhash64(Object key) {
      List<Expression> columns = List.of(Literal$.MODULE$.apply(key));
      return new XxHash64(CollectionConverters.asScala(columns).toList());
    }

    public void put(Object key) {
      filter.putLong((Long) xxhash64(key).eval(null));
    }

    public boolean mightContain(Object key) {
      return (Boolean) new BloomFilterMightContain(Literal$.MODULE$.apply(stored), xxhash64(key)).eval(null);
    }

    public void writeTo(OutputStream out) throws IOException {
      filter.writeTo(out);
    }
  }

  record Parquet(BlockSplitBloomFilter filter) implements Filter {
    long hash(Object key) {
      if (key instanceof String text) return filter.hash(Binary.fromString(text));
      if (key instanceof byte[] bytes) return filter.hash(Binary.fromConstantByteArray(bytes));
      return filter.hash(key);
    }

    public void put(Object key) {
      filter.insertHash(hash(key));
    }

    public boolean mightContain(Object key) {
      return filter.findHash(hash(key));
    }

    public void writeTo(OutputStream out) throws IOException {
      Util.writeBloomFilterHeader(ParquetMetadataConverter.toBloomFilterHeader(filter), out);
      filter.writeTo(out);
    }
  }

  static Filter create(String format, String type, long capacity, double rate) throws IOException {
    long sparkBits = BloomFilter.optimalNumOfBits(capacity, rate);
    return switch (format) {
      case "parquet" -> new Parquet(
          new BlockSplitBloomFilter(BlockSplitBloomFilter.optimalNumOfBits(capacity, rate) / 8));
      case "guava" -> new Guava(
          com.google.common.hash.BloomFilter.create(Guava.funnel(type), capacity, rate));
      case "guava-32" -> {
        // Only readFrom makes a filter with the old strategy.
        byte[] empty = toBytes(create("guava", type, capacity, rate));
        empty[0] = 0;
        yield read("guava", type, empty);
      }
      case "spark" -> new Spark(BloomFilter.create(capacity, rate));
      case "spark-v1" -> new Spark(BloomFilter.create(BloomFilter.Version.V1, capacity, sparkBits, 0));
      case "spark-join" -> new SparkJoin(BloomFilter.create(capacity, rate), null);
      default -> throw new IllegalArgumentException("unknown format " + format);
    };
  }

  static Filter read(String format, String type, byte[] stored) throws IOException {
    InputStream in = new ByteArrayInputStream(stored);
    return switch (format) {
      case "parquet" -> new Parquet(
          new BlockSplitBloomFilter(in.readNBytes(Util.readBloomFilterHeader(in).getNumBytes())));
      case "guava", "guava-32" -> new Guava(
          com.google.common.hash.BloomFilter.readFrom(in, Guava.funnel(type)));
      case "spark", "spark-v1" -> new Spark(BloomFilter.readFrom(in));
      case "spark-join" -> new SparkJoin(BloomFilter.readFrom(in), stored);
      default -> throw new IllegalArgumentException("unknown format " + format);
    };
  }

  static byte[] toBytes(Filter filter) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    filter.writeTo(out);
    return out.toByteArray();
  }

  static Object parse(String type, String line) {
    return switch (type) {
      case "int" -> Integer.valueOf(line);
      case "long" -> Long.valueOf(line);
      case "string" -> line;
      case "bytes" -> HexFormat.of().parseHex(line);
      default -> throw new IllegalArgumentException("unknown type " + type);
    };
  }

  static Object[] keys(String type, String path) throws IOException {
    return Files.readAllLines(Path.of(path)).stream().map(line -> parse(type, line)).toArray();
  }

  /** Longs stay unboxed, as a caller would hold them. */
  record Batch(long[] longs, Object[] others) {
    static Batch load(String type, String path) throws IOException {
      Object[] keys = keys(type, path);
      if (!type.equals("long")) return new Batch(new long[0], keys);
      return new Batch(Arrays.stream(keys).mapToLong(key -> (Long) key).toArray(), new Object[0]);
    }

    int insert(Filter filter) {
      for (long key : longs) filter.putLong(key);
      for (Object key : others) filter.put(key);
      return 0;
    }

    int probe(Filter filter) {
      int hits = 0;
      for (long key : longs) hits += filter.mightContainLong(key) ? 1 : 0;
      for (Object key : others) hits += filter.mightContain(key) ? 1 : 0;
      return hits;
    }
  }

  static void time(String format, String type, String[] paths) throws IOException {
    byte[] empty = Files.readAllBytes(Path.of(paths[0]));
    Filter full = read(format, type, Files.readAllBytes(Path.of(paths[1])));
    Batch keys = Batch.load(type, paths[2]), probes = Batch.load(type, paths[3]);
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String request; (request = requests.readLine()) != null; ) {
      Filter target = request.equals("insert") ? read(format, type, empty) : null;
      long start = System.nanoTime();
      int hits = target == null ? probes.probe(full) : keys.insert(target);
      System.out.println((System.nanoTime() - start) + " " + hits);
    }
  }

  public static void main(String[] arguments) throws IOException {
    String format = arguments[1], type = arguments[2];
    String[] rest = Arrays.copyOfRange(arguments, 3, arguments.length);
    switch (arguments[0]) {
      case "make" -> {
        Filter filter = create(format, type, Long.parseLong(rest[0]), Double.parseDouble(rest[1]));
        for (Object key : keys(type, rest[2])) filter.put(key);
        Files.write(Path.of(rest[3]), toBytes(filter));
      }
      case "probe" -> {
        Filter filter = read(format, type, Files.readAllBytes(Path.of(rest[0])));
        for (Object key : keys(type, rest[1])) System.out.print(filter.mightContain(key) ? 1 : 0);
      }
      case "time" -> time(format, type, rest);
      default -> throw new IllegalArgumentException("unknown command " + arguments[0]);
    }
  }
}
