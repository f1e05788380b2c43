import com.hazelcast.client.HazelcastClient;
import com.hazelcast.client.config.ClientConfig;
import com.hazelcast.config.Config;
import com.hazelcast.config.InMemoryFormat;
import com.hazelcast.config.JoinConfig;
import com.hazelcast.config.SerializationConfig;
import com.hazelcast.config.SerializerConfig;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.instance.BuildInfoProvider;
import com.hazelcast.map.IMap;
import com.hazelcast.map.MapInterceptor;
import com.hazelcast.map.listener.EntryUpdatedListener;
import com.hazelcast.nio.ObjectDataInput;
import com.hazelcast.nio.ObjectDataOutput;
import com.hazelcast.nio.serialization.StreamSerializer;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Hazelcast, on loopback alone: it looks for no cluster or cloud, and doesn't phone home. */
final class HazelcastStore implements Store {
  private static final String LOOPBACK = "127.0.0.1";

  static {
    System.setProperty("hazelcast.phone.home.enabled", "false");
    System.setProperty("hazelcast.socket.bind.any", "false");
    System.setProperty("hazelcast.discovery.enabled", "false");
    System.setProperty("hazelcast.jmx", "false");
    System.setProperty("hazelcast.logging.type", "none");
    System.setProperty("hazelcast.wait.seconds.before.join", "0");
    // Far fewer than its 271, so that a batch splits into few operations and backups.
    System.setProperty("hazelcast.partition.count", "2");
  }

  private final IMap<Long, Person> people;

  private HazelcastStore(HazelcastInstance instance) {
    people = instance.getMap("people");
  }

  /** A member on `port` of the cluster whose first member is on `firstPort`. */
  static HazelcastStore member(int firstPort, int port, InMemoryFormat format) {
    Config config = new Config().setClusterName(clusterName(firstPort));
    config.getNetworkConfig().setPort(port).setPortAutoIncrement(false);
    config.getNetworkConfig().getInterfaces().setEnabled(true).addInterface(LOOPBACK);
    JoinConfig join = config.getNetworkConfig().getJoin();
    join.getAutoDetectionConfig().setEnabled(false);
    join.getMulticastConfig().setEnabled(false);
    join.getTcpIpConfig().setEnabled(true).setMembers(List.of(LOOPBACK + ":" + firstPort));
    config.getMetricsConfig().setEnabled(false);
    config.getMapConfig("people").setInMemoryFormat(format).setStatisticsEnabled(false);
    config.getMapConfig("people").setBackupCount(1);
    addSerializer(config.getSerializationConfig());
    return new HazelcastStore(Hazelcast.newHazelcastInstance(config));
  }

  /** With objects and an interceptor, a value is decoded once, and not once for each listener. */
  static HazelcastStore memberForListeners(int port) {
    HazelcastStore store = member(port, port, InMemoryFormat.OBJECT);
    store.people.addInterceptor(new Bystander());
    return store;
  }

  static HazelcastStore client(int firstPort) {
    ClientConfig config = new ClientConfig().setClusterName(clusterName(firstPort));
    config.getNetworkConfig().addAddress(LOOPBACK + ":" + firstPort);
    config.getNetworkConfig().getAutoDetectionConfig().setEnabled(false);
    config.getConnectionStrategyConfig().getConnectionRetryConfig()
        .setClusterConnectTimeoutMillis(20_000);
    config.getMetricsConfig().setEnabled(false);
    addSerializer(config.getSerializationConfig());
    HazelcastInstance client = HazelcastClient.newHazelcastClient(config);
    Peer.require(client.getCluster().getMembers().size() == 2, "no member holds the backups");
    return new HazelcastStore(client);
  }

  @Override
  public String name() {
    return "Hazelcast " + BuildInfoProvider.getBuildInfo().getVersion();
  }

  @Override
  public long size() {
    return people.size();
  }

  @Override
  public Person get(long id) {
    return people.get(id);
  }

  @Override
  public void put(Person row) {
    people.set(row.id, row);
  }

  @Override
  public void putAll(Map<Long, Person> rows) {
    people.setAll(rows);
  }

  /** The predicate is compiled Java, which spares it the reflection of its own predicates. */
  @Override
  public void listen(String city, double threshold, Runnable callback) {
    people.addLocalEntryListener(
        (EntryUpdatedListener<Long, Person>) event -> callback.run(),
        entry -> entry.getValue().score > threshold && entry.getValue().city.equals(city),
        true);
  }

  private static String clusterName(int firstPort) {
    return "bench-" + firstPort;
  }

  private static void addSerializer(SerializationConfig config) {
    config.addSerializerConfig(
        new SerializerConfig().setTypeClass(Person.class).setImplementation(new Serializer()));
  }

  /** Changes nothing. */
  private static final class Bystander implements MapInterceptor {
    @Override
    public Object interceptGet(Object value) {
      return null;
    }

    @Override
    public Object interceptPut(Object oldValue, Object newValue) {
      return null;
    }

    @Override
    public Object interceptRemove(Object value) {
      return null;
    }

    @Override
    public void afterGet(Object value) {}

    @Override
    public void afterPut(Object value) {}

    @Override
    public void afterRemove(Object value) {}
  }

  /** The fastest of its formats. */
  private static final class Serializer implements StreamSerializer<Person> {
    @Override
    public int getTypeId() {
      return 1;
    }

    @Override
    public void write(ObjectDataOutput out, Person row) throws IOException {
      out.writeLong(row.id);
      out.writeString(row.name);
      out.writeString(row.city);
      out.writeLong(row.age);
      out.writeDouble(row.score);
      out.writeLong(row.seen);
      out.writeString(row.note);
    }

    @Override
    public Person read(ObjectDataInput in) throws IOException {
      Person row = new Person();
      row.id = in.readLong();
      row.name = in.readString();
      row.city = in.readString();
      row.age = in.readLong();
      row.score = in.readDouble();
      row.seen = in.readLong();
      row.note = in.readString();
      return row;
    }
  }
}
