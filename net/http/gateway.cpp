// A request's way: the transport reads it on the loop, where it is admitted and matched to a route.
// Its handler then runs on a worker, since any call to the grid may block.

#include "tuplegrid/gateway.h"

#include <sys/resource.h>

#include <algorithm>

#include "net/http/admission.h"
#include "net/http/assets.h"
#include "net/http/routes.h"
#include "net/member/wire/socket.h"

namespace tuplegrid::http {
namespace {

void report_health(const Call& call) { call.answer({{"status", "ok"}}); }

struct Route {
  std::string_view method;
  std::string_view path;
  void (*handle)(const Call&);
  /// The names of its options, in the query string or else in a JSON body.
  std::string_view in_query{};
  std::string_view in_body{};
};

constexpr std::string_view selection = "filter parameters order_by limit";

constexpr Route routes[] = {
    {"GET", "/v1/spaces", list_spaces},
    {"POST", "/v1/spaces", create_space, "",
     "name fields indexes hash_indexes volatile distribute_by labels ttl_ms capacity evict "
     "max_deliveries dead_letter back_off_ms max_back_off_ms serial_by group"},
    {"GET", "/v1/spaces/{space}", show_space},
    {"DELETE", "/v1/spaces/{space}", drop_space},
    {"GET", "/v1/spaces/{space}/entries", query_entries, selection},
    {"POST", "/v1/spaces/{space}/entries", put_entries, "ttl_ms delay_ms at"},
    {"GET", "/v1/spaces/{space}/entries/{key}", get_entry, "timeout_ms"},
    {"PUT", "/v1/spaces/{space}/entries/{key}", put_entry,
     "ttl_ms delay_ms at if_absent if_version"},
    {"PATCH", "/v1/spaces/{space}/entries/{key}", update_entry, "", "set add create"},
    {"DELETE", "/v1/spaces/{space}/entries/{key}", take_entry, "if_version"},
    {"POST", "/v1/spaces/{space}/query", query_entries, "", selection},
    {"POST", "/v1/spaces/{space}/count", count_entries, "", "filter parameters"},
    {"GET", "/v1/spaces/{space}/events", stream_events,
     "filter parameters scope conflate resume_ms"},
    {"POST", "/v1/spaces/{space}/take", take_entries, "",
     "filter parameters order_by limit timeout_ms"},
    {"POST", "/v1/spaces/{space}/lock", lock_entries, "",
     "filter parameters order_by limit timeout_ms lease_ms"},
    {"POST", "/v1/spaces/{space}/redrive", redrive_letters, "", "filter parameters"},
    {"POST", "/v1/locks/{lock}/complete", complete_lock, "", "space tuples"},
    {"POST", "/v1/locks/{lock}/fail", fail_lock, "", "reason"},
    {"POST", "/v1/locks/{lock}/release", release_lock, "", "delay_ms"},
    {"POST", "/v1/locks/{lock}/extend", extend_lock, "", "lease_ms"},
    {"GET", "/v1/members", list_members},
    {"GET", "/healthz", report_health},
    {"GET", "/readyz", report_readiness},
    {"GET", "/metrics", report_metrics},
};

/// What stands for the pattern's braces, if the path fits it.
std::optional<std::vector<std::string_view>> match(std::string_view pattern,
                                                   std::span<const std::string_view> segments) {
  if (std::cmp_not_equal(std::ranges::count(pattern, '/') + 1, segments.size())) return {};
  std::vector<std::string_view> captures;
  for (std::size_t at = 0; const std::string_view wanted : split(pattern, '/')) {
    const std::string_view segment = segments[at++];
    if (wanted.starts_with('{')) {
      captures.push_back(segment);
    } else if (wanted != segment) {
      return {};
    }
  }
  return captures;
}

const Route& find_route(Call& call) {
  const Request& request = call.exchange->request;
  const std::vector<std::string_view> segments = split(request.path, '/');
  std::vector<std::string_view> methods;
  for (const Route& route : routes) {
    auto captures = match(route.path, segments);
    if (!captures) continue;
    call.captures = std::move(*captures);
    if (route.method == request.method) return route;
    methods.push_back(route.method);
  }
  if (methods.empty()) throw Refusal(404, "no_such_route", "/openapi.yaml lists the paths");
  const std::string& allowed = call.exchange->headers["Allow"] =
      fmt::to_string(fmt::join(methods, ", "));
  throw Refusal(405, "no_such_route", "the methods for this path are " + allowed);
}

std::optional<Response> find_asset(const Request& request) {
  constexpr std::pair<std::string_view, std::string_view> types[] = {
      {".html", "text/html; charset=utf-8"},
      {".css", "text/css; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".svg", "image/svg+xml"},
      {".yaml", "application/yaml"}};
  const std::string_view path = request.path;
  const auto asset = std::ranges::find(assets(), path == "/" ? "/index.html" : path, &Asset::name);
  if (request.method != "GET" || asset == assets().end()) return std::nullopt;
  const auto has_ending = [&](const auto& type) { return asset->name.ends_with(type.first); };
  return Response{200, std::string(asset->text), std::ranges::find_if(types, has_ending)->second};
}

void run(const Route& route, Call& call) {
  const Request& request = call.exchange->request;
  // While the grid is slow to answer, pollers give up and ask again.
  if (request.method == "GET" && call.exchange->departure().stop_requested()) return;
  call.options = Options::of_query(request.query, route.in_query);
  if (!route.in_body.empty()) call.options = Options::of_json(request.body, route.in_body);
  route.handle(call);
}

// The usual soft limit of 1,024 descriptors would let a thousand streams shut out the grid's own
// clients, and keep its files from opening.
std::size_t make_room_for(std::size_t connections) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  return std::min<std::size_t>(connections, descriptors.rlim_cur / 4 * 3);
}

Transport listen(const Server& server, const GatewayOptions& options) {
  const std::size_t connections = make_room_for(options.max_connections);
  if (options.listen) return {*options.listen, connections};
  net::Address address = net::Address::parse(server.address());
  ++address.port;
  try {
    return {address.to_string(), connections};
  } catch (const Error& error) {
    if (options.log) options.log(fmt::format("{}; a free port serves instead", error.what()));
    return {net::Address{address.host, 0}.to_string(), connections};
  }
}

}  // namespace

class Gateway::Router {
 public:
  Router(const Server& server, const GatewayOptions& options)
      : admission_(options.origins),
        transport_(listen(server, options)),
        services_{server, transport_} {
    transport_.start(std::bind_front(&Router::receive, this), [this] { services_.streams.tend(); });
  }

  // Closing the grid ends every wait, and the loop lasts until those have been answered.
  ~Router() {
    services_.workers.finish();
    services_.grid.close();
    services_.waiters.finish();
    transport_.stop();
  }

  const std::string& url() const { return transport_.url(); }

 private:
  void receive(const std::shared_ptr<Exchange>& exchange) {
    Call call{services_, exchange};
    services_.traffic.follow(*exchange, "", "");
    attempt(*call.exchange, [&] {
      admission_.admit(*exchange);
      if (exchange->request.body.size() > max_body_bytes) {
        throw Error(ErrorCode::too_large,
                    fmt::format("a request's body has at most {} MiB", max_body_bytes >> 20));
      }
      if (exchange->request.method == "OPTIONS") return call.answer_nothing();
      if (auto asset = find_asset(exchange->request)) return exchange->respond(std::move(*asset));
      const Route& route = find_route(call);
      services_.traffic.follow(*exchange, route.method, route.path);
      // A process whose workers all wait for the grid is still alive.
      if (route.handle == report_health) return run(route, call);
      services_.workers.post(
          [&route, call]() mutable { attempt(*call.exchange, [&] { run(route, call); }); });
    });
  }

  Admission admission_;
  Transport transport_;
  Services services_;
};

Gateway::Gateway(const Server& server, const GatewayOptions& options)
    : router_(std::make_unique<Router>(server, options)) {}

Gateway::~Gateway() = default;

const std::string& Gateway::url() const { return router_->url(); }

}  // namespace tuplegrid::http
