import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** The row of every benchmark. It is no record, since Ignite can't store those. */
final class Person {
  private static final String[] NAMES = texts(2048, 16);
  private static final String[] CITIES = texts(100_000, 8);
  private static final String[] NOTES = texts(2048, 48);

  long id;
  String name;
  String city;
  long age;
  double score;
  long seen;
  String note;

  static Person random(long id, int cities, SplittableRandom random) {
    Person row = new Person();
    row.id = id;
    row.name = NAMES[random.nextInt(NAMES.length)];
    row.city = CITIES[random.nextInt(cities)];
    row.age = random.nextLong(18, 98);
    row.score = random.nextDouble();
    row.seen = random.nextLong();
    row.note = NOTES[random.nextInt(NOTES.length)];
    return row;
  }

  static String city(int number) {
    return CITIES[number];
  }

  /** They differ early, so that a comparison ends early. */
  private static String[] texts(int count, int length) {
    return IntStream.range(0, count)
        .mapToObj(number -> (number + "x".repeat(length)).substring(0, length))
        .toArray(String[]::new);
  }
}
