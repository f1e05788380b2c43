import java.util.Map;

/** A peer's map of people. */
interface Store {
  String name();

  long size();

  Person get(long id);

  void put(Person row);

  void putAll(Map<Long, Person> rows);

  /** Calls back for each new value of this city whose score is above the threshold. */
  void listen(String city, double threshold, Runnable callback);
}
