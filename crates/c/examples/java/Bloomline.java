import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * A filter, through the foreign function API of Java 22 or later on a 64-bit system. The library must
 * be on java.library.path. Only the thread that made a filter can use it.
 */
final class Bloomline implements AutoCloseable {
  static {
    System.loadLibrary("bloomline");
  }

  private static final MemoryLayout STATUS = JAVA_INT, SIZE = JAVA_LONG;

  // A critical call reads Java's arrays in place. The collector waits for it, so keep batches to
  // some thousands of keys.
  private static final Linker.Option IN_PLACE = Linker.Option.critical(true);

  private static final MethodHandle
      LAST_ERROR = bind("last_error", FunctionDescriptor.of(ADDRESS)),
      NEW = bind("new", FunctionDescriptor.of(STATUS, SIZE, JAVA_DOUBLE, ADDRESS)),
      LOAD = bind("load", FunctionDescriptor.of(STATUS, ADDRESS, ADDRESS)),
      FREE = bind("free", FunctionDescriptor.ofVoid(ADDRESS)),
      STORED_SIZE = bind("stored_size", FunctionDescriptor.of(STATUS, ADDRESS, ADDRESS), IN_PLACE),
      CONTAINS_LONG = bind("contains_i64", FunctionDescriptor.of(JAVA_BOOLEAN, ADDRESS, JAVA_LONG), IN_PLACE),
      INSERT_LONGS = bind("insert_i64_batch", FunctionDescriptor.of(STATUS, ADDRESS, ADDRESS, SIZE), IN_PLACE),
      CONTAINS_LONGS = bind("contains_i64_batch",
          FunctionDescriptor.of(STATUS, ADDRESS, ADDRESS, SIZE, ADDRESS, ADDRESS), IN_PLACE),
      INSERT_TEXT = bind("insert_text_batch",
          FunctionDescriptor.of(STATUS, ADDRESS, ADDRESS, SIZE, ADDRESS, SIZE), IN_PLACE),
      CONTAINS_TEXT = bind("contains_text_batch",
          FunctionDescriptor.of(STATUS, ADDRESS, ADDRESS, SIZE, ADDRESS, SIZE, ADDRESS, ADDRESS), IN_PLACE);

  // Closing the arena frees the filter, and makes any later use an exception.
  private final Arena arena = Arena.ofConfined();
  private final MemorySegment filter;

  private Bloomline(MemorySegment out) {
    filter = out.get(ADDRESS, 0).reinterpret(arena, Bloomline::free);
  }

  static Bloomline create(long capacity, double rate) {
    try (Arena scratch = Arena.ofConfined()) {
      MemorySegment out = scratch.allocate(ADDRESS);
      check(() -> (int) NEW.invokeExact(capacity, rate, out));
      return new Bloomline(out);
    }
  }

  static Bloomline load(Path path) {
    try (Arena scratch = Arena.ofConfined()) {
      MemorySegment name = scratch.allocateFrom(path.toString()), out = scratch.allocate(ADDRESS);
      check(() -> (int) LOAD.invokeExact(name, out));
      return new Bloomline(out);
    }
  }

  long storedSize() {
    long[] size = {0};
    check(() -> (int) STORED_SIZE.invokeExact(filter, MemorySegment.ofArray(size)));
    return size[0];
  }

  /** It is also true if the filter's key type takes no numbers. */
  boolean mightContain(long key) {
    try {
      return (boolean) CONTAINS_LONG.invokeExact(filter, key);
    } catch (Throwable cause) {
      throw unchecked(cause);
    }
  }

  void putAll(long[] keys) {
    check(() -> (int) INSERT_LONGS.invokeExact(filter, MemorySegment.ofArray(keys), (long) keys.length));
  }

  BitSet mightContainAll(long[] keys) {
    long[] bitmap = new long[Math.ceilDiv(keys.length, 64)];
    check(() -> (int) CONTAINS_LONGS.invokeExact(filter, MemorySegment.ofArray(keys), (long) keys.length,
        MemorySegment.ofArray(bitmap), MemorySegment.NULL));
    return BitSet.valueOf(bitmap);
  }

  void putAll(List<String> keys) {
    Packed packed = Packed.of(keys);
    check(() -> (int) INSERT_TEXT.invokeExact(filter, packed.data, packed.data.byteSize(), packed.offsets, packed.count));
  }

  /** Text is read as the filter's key type, so "42" finds the number in a filter of int64. */
  BitSet mightContainAll(List<String> keys) {
    Packed packed = Packed.of(keys);
    long[] bitmap = new long[Math.ceilDiv((int) packed.count, 64)];
    check(() -> (int) CONTAINS_TEXT.invokeExact(filter, packed.data, packed.data.byteSize(), packed.offsets,
        packed.count, MemorySegment.ofArray(bitmap), MemorySegment.NULL));
    return BitSet.valueOf(bitmap);
  }

  @Override
  public void close() {
    arena.close();
  }

  /** Strings as UTF-8, end to end. */
  private record Packed(MemorySegment data, MemorySegment offsets, long count) {
    static Packed of(List<String> keys) {
      byte[] data = new byte[1024];
      int[] offsets = new int[keys.size() + 1];
      int count = 0;
      for (String key : keys) {
        byte[] text = key.getBytes(UTF_8);
        int start = offsets[count], end = offsets[++count] = Math.addExact(start, text.length);
        if (end > data.length) data = Arrays.copyOf(data, Math.max(end, 4 * data.length));
        System.arraycopy(text, 0, data, start, text.length);
      }
      return new Packed(MemorySegment.ofArray(data), MemorySegment.ofArray(offsets), count);
    }
  }

  private static MethodHandle bind(String name, FunctionDescriptor types, Linker.Option... options) {
    MemorySegment function = SymbolLookup.loaderLookup().find("bloomline_" + name).orElseThrow();
    return Linker.nativeLinker().downcallHandle(function, types, options);
  }

  private interface Call {
    int status() throws Throwable;
  }

  private static void check(Call call) {
    try {
      if (call.status() == 0) return;
      MemorySegment message = (MemorySegment) LAST_ERROR.invokeExact();
      throw new IllegalArgumentException(message.reinterpret(Long.MAX_VALUE).getString(0));
    } catch (Throwable cause) {
      throw unchecked(cause);
    }
  }

  private static void free(MemorySegment filter) {
    try {
      FREE.invokeExact(filter);
    } catch (Throwable cause) {
      throw unchecked(cause);
    }
  }

  private static RuntimeException unchecked(Throwable cause) {
    if (cause instanceof Error error) throw error;
    return cause instanceof RuntimeException exception ? exception : new IllegalStateException(cause);
  }
}
