import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.ignite.Ignite;
import org.apache.ignite.IgniteCache;
import org.apache.ignite.IgniteSystemProperties;
import org.apache.ignite.Ignition;
import org.apache.ignite.cache.query.ContinuousQuery;
import org.apache.ignite.configuration.CacheConfiguration;
import org.apache.ignite.configuration.IgniteConfiguration;
import org.apache.ignite.logger.NullLogger;
import org.apache.ignite.spi.communication.tcp.TcpCommunicationSpi;
import org.apache.ignite.spi.discovery.tcp.TcpDiscoverySpi;
import org.apache.ignite.spi.discovery.tcp.ipfinder.vm.TcpDiscoveryVmIpFinder;

/** One Ignite node, on loopback alone: no multicast, no connectors, no check for updates. */
final class IgniteStore implements Store {
  private static final String LOOPBACK = "127.0.0.1";

  static {
    System.setProperty(IgniteSystemProperties.IGNITE_UPDATE_NOTIFIER, "false");
    System.setProperty(IgniteSystemProperties.IGNITE_MBEANS_DISABLED, "true");
    System.setProperty(IgniteSystemProperties.IGNITE_LOCAL_HOST, LOOPBACK);
    System.setProperty(IgniteSystemProperties.IGNITE_NO_ASCII, "true");
  }

  private final Ignite node;
  private final IgniteCache<Long, Person> people;

  IgniteStore(int discoveryPort, int port) {
    TcpDiscoverySpi discovery = new TcpDiscoverySpi();
    discovery.setLocalAddress(LOOPBACK).setLocalPort(discoveryPort).setLocalPortRange(0);
    discovery.setIpFinder(
        new TcpDiscoveryVmIpFinder().setAddresses(List.of(LOOPBACK + ":" + discoveryPort)));
    TcpCommunicationSpi communication = new TcpCommunicationSpi();
    communication.setLocalAddress(LOOPBACK).setLocalPort(port).setLocalPortRange(0);
    node =
        Ignition.start(
            new IgniteConfiguration()
                .setLocalHost(LOOPBACK)
                .setDiscoverySpi(discovery)
                .setCommunicationSpi(communication)
                .setConnectorConfiguration(null)
                .setClientConnectorConfiguration(null)
                .setWorkDirectory(Path.of("").toAbsolutePath().toString())
                .setGridLogger(new NullLogger())
                .setMetricsLogFrequency(0));
    // Without copies, a value is decoded once, and not once for each listener.
    people = node.createCache(new CacheConfiguration<Long, Person>("people").setCopyOnRead(false));
  }

  @Override
  public String name() {
    var version = node.version();
    return "Ignite %d.%d.%d".formatted(version.major(), version.minor(), version.maintenance());
  }

  @Override
  public long size() {
    return people.sizeLong();
  }

  @Override
  public Person get(long id) {
    return people.get(id);
  }

  @Override
  public void put(Person row) {
    people.put(row.id, row);
  }

  @Override
  public void putAll(Map<Long, Person> rows) {
    try (var streamer = node.<Long, Person>dataStreamer(people.getName())) {
      streamer.addData(rows);
    }
  }

  /** A local query needs no round of discovery to start, and no buffers for other nodes. */
  @Override
  public void listen(String city, double threshold, Runnable callback) {
    ContinuousQuery<Long, Person> query = new ContinuousQuery<>();
    query.setLocal(true);
    query.setRemoteFilterFactory(
        () -> event -> event.getValue().score > threshold && event.getValue().city.equals(city));
    query.setLocalListener(events -> events.forEach(event -> callback.run()));
    people.query(query);
  }
}
