import com.hazelcast.config.InMemoryFormat;
import java.util.HashMap;
import java.util.Map;
import java.util.Scanner;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntSupplier;

/**
 * A peer that runs in a JVM. Its arguments are a role and two ports. Each line of input is "load
 * ROWS", "listen COUNT", or a kind of work and its seconds, and is answered with a number.
 */
final class Peer {
  private static final int BATCH_SIZE = 64;
  private static final double THRESHOLD = 0.995;

  private final Store store;
  private final SplittableRandom random = new SplittableRandom(1);
  private final AtomicLong delivered = new AtomicLong();
  private long expected;
  private int population;
  private int listeners;
  private Person last;

  private Peer(Store store) {
    this.store = store;
  }

  public static void main(String[] arguments) {
    // The peers' own threads would keep a failed program alive.
    Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    });
    int firstPort = Integer.parseInt(arguments[1]);
    Peer peer = new Peer(start(arguments[0], firstPort, Integer.parseInt(arguments[2])));
    System.out.println("ready as " + peer.store.name());
    for (Scanner input = new Scanner(System.in); input.hasNext(); ) {
      System.out.println("result " + peer.obey(input.next(), Double.parseDouble(input.next())));
    }
    Runtime.getRuntime().halt(0);
  }

  static void require(boolean holds, String complaint) {
    if (!holds) throw new IllegalStateException(complaint);
  }

  private static Store start(String role, int firstPort, int secondPort) {
    return switch (role) {
      case "hazelcast" -> HazelcastStore.member(firstPort, firstPort, InMemoryFormat.BINARY);
      case "hazelcast-second" ->
          HazelcastStore.member(firstPort, secondPort, InMemoryFormat.BINARY);
      case "hazelcast-client" -> HazelcastStore.client(firstPort);
      case "hazelcast-followed" -> HazelcastStore.memberForListeners(firstPort);
      case "ignite" -> new IgniteStore(firstPort, secondPort);
      default -> throw new IllegalArgumentException(role);
    };
  }

  private double obey(String command, double amount) {
    return switch (command) {
      case "load" -> load((int) amount);
      case "listen" -> listen((int) amount);
      case "put" -> rate(amount, this::put);
      case "get_and_put" -> rate(amount, () -> get() + put());
      case "put_batch" -> rate(amount, this::putBatch);
      default -> throw new IllegalArgumentException(command);
    };
  }

  private long load(int rows) {
    population = rows;
    Map<Long, Person> batch = new HashMap<>();
    for (long id = 0; id < rows; ++id) {
      batch.put(id, row(id));
      if (batch.size() == 10_000 || id + 1 == rows) {
        store.putAll(batch);
        batch.clear();
      }
    }
    return store.size();
  }

  /** Adds listeners up to this count, each for a city of its own, for a minute at the most. */
  private int listen(int count) {
    long start = System.nanoTime();
    for (; listeners < count && secondsSince(start) < 60; ++listeners) {
      store.listen(Person.city(listeners), THRESHOLD, delivered::incrementAndGet);
    }
    return listeners;
  }

  /** A run ends when its last event has been delivered. */
  private double rate(double seconds, IntSupplier step) {
    long start = System.nanoTime();
    long operations = 0;
    while (secondsSince(start) < seconds) operations += step.getAsInt();
    while (delivered.get() < expected && secondsSince(start) < seconds + 60) Thread.yield();
    double rate = operations / secondsSince(start);
    require(delivered.get() == expected, delivered + " were delivered, not " + expected);
    require(store.get(last.id).seen == last.seen, "an entry isn't what was put");
    return rate;
  }

  private static double secondsSince(long start) {
    return (System.nanoTime() - start) / 1e9;
  }

  private Person row(long id) {
    last = Person.random(id, listeners > 0 ? listeners : 100, random);
    if (listeners > 0 && last.score > THRESHOLD) ++expected;
    return last;
  }

  private int get() {
    long id = random.nextInt(population);
    require(store.get(id).id == id, "a get missed its entry");
    return 1;
  }

  private int put() {
    store.put(row(random.nextInt(population)));
    return 1;
  }

  private int putBatch() {
    Map<Long, Person> batch = new HashMap<>();
    while (batch.size() < BATCH_SIZE) batch.computeIfAbsent(random.nextLong(population), this::row);
    store.putAll(batch);
    return BATCH_SIZE;
  }
}
