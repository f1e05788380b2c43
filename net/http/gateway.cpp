// A request's way: the transport reads it on the loop, where its head is admitted, matched to a
// route and traced to a user. Once the body has come, its handler runs on a worker, with that
// user's session, since any call to the grid may block.

#include "tuplegrid/gateway.h"

#include <algorithm>

#include "net/http/admission.h"
#include "net/http/assets.h"
#include "net/http/certificate.h"
#include "net/http/routes.h"
#include "net/member/wire/binding.h"

namespace tuplegrid::http {
namespace {

void report_health(const Call& call) { call.answer({{"status", "ok"}}); }

void report_readiness(const Call& call) { call.services.readiness.report(call.exchange); }

void show_login(const Call& call) {
  const std::optional<Logins>& logins = call.services.logins;
  call.answer({{"user", logins ? Value(logins->identify(call.exchange->request).user) : Value()}});
}

void log_in(const Call& call) {
  if (!call.services.logins) refuse_argument("this server has no users");
  call.services.logins->log_in(*call.exchange);
  show_login(call);
}

void log_out(const Call& call) {
  if (call.services.logins) call.services.logins->log_out(*call.exchange);
  call.answer_nothing();
}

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
    {"GET", "/v1/login", show_login},
    {"POST", "/v1/login", log_in},
    {"DELETE", "/v1/login", log_out},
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

// A user's rights may change and change back unseen, and then only the grid's refusal tells.
void revoke_if_refused(const Call& call) {
  call.exchange->on_response = [session = call.session,
                                count =
                                    std::move(call.exchange->on_response)](std::uint16_t status) {
    if (status == 401) session->is_revoked = true;
    count(status);
  };
}

void run_on_worker(const Route& route, Call call, std::optional<Credentials> credentials) {
  Services& services = call.services;
  services.workers.post(
      [&route, call = std::move(call), credentials = std::move(credentials)]() mutable {
        attempt(*call.exchange, [&] {
          Sessions& sessions = call.services.sessions;
          call.session = credentials ? sessions.of(*credentials) : sessions.unrestricted();
          if (credentials) revoke_if_refused(call);
          run(route, call);
        });
      });
}

Transport listen(const Server& server, const GatewayOptions& options, Certificate* certificate) {
  const Transport::Settings settings{certificate, options.max_connections,
                                     server.options().member.max_tuple_bytes};
  if (options.listen) return {*options.listen, settings};
  net::Address address = net::Address::parse(server.address());
  ++address.port;
  try {
    return {address.to_string(), settings};
  } catch (const Error& error) {
    if (options.log) options.log(fmt::format("{}; a free port serves instead", error.what()));
    return {net::Address{address.host, 0}.to_string(), settings};
  }
}

std::unique_ptr<Certificate> certificate_of(const ServerOptions& server) {
  return server.security ? std::make_unique<Certificate>(*server.security) : nullptr;
}

}  // namespace

class Gateway::Router {
 public:
  Router(const Server& server, const GatewayOptions& options)
      : certificate_(certificate_of(server.options())),
        admission_(options.origins, certificate_.get()),
        transport_(listen(server, options, certificate_.get())),
        services_{server, transport_} {
    if (certificate_) services_.logins.emplace(server, url());
    transport_.start(std::bind_front(&Router::receive, this), [this] {
      services_.sessions.tend(services_.workers);
      services_.streams.tend();
    });
  }

  // Closing the sessions ends every wait, and the loop lasts until those have been answered.
  ~Router() {
    services_.workers.finish();
    services_.sessions.close();
    services_.waiters.finish();
    transport_.stop();
  }

  const std::string& url() const { return transport_.url(); }

 private:
  std::function<void()> receive(const std::shared_ptr<Exchange>& exchange) {
    Call call{services_, exchange};
    services_.traffic.follow(*exchange, "", "");
    admission_.admit(*exchange);
    if (exchange->request.method == "OPTIONS") return call.answer_nothing(), nullptr;
    if (auto asset = find_asset(exchange->request)) {
      return exchange->respond(std::move(*asset)), nullptr;
    }
    const Route& route = find_route(call);
    services_.traffic.follow(*exchange, route.method, route.path);
    // These need no login and never block. A process whose workers all wait for the grid is still
    // alive.
    if (route.path == "/healthz" || route.path == "/readyz" || route.path == "/v1/login") {
      return run(route, call), nullptr;
    }
    std::optional<Credentials> credentials;
    if (services_.logins) credentials = services_.logins->identify(exchange->request);
    return [&route, call, credentials] { run_on_worker(route, call, credentials); };
  }

  std::unique_ptr<Certificate> certificate_;
  Admission admission_;
  Transport transport_;
  Services services_;
};

void Gateway::check(const ServerOptions& server, const GatewayOptions& options) {
  const Admission admission(options.origins, nullptr);
  if (!options.listen) return;
  try {
    net::endpoint_to_bind(net::Address::parse(*options.listen), server.security.has_value());
  } catch (const std::system_error& error) {
    refuse_argument("can't serve HTTP on {}: {}", *options.listen, error.code().message());
  }
}

Gateway::Gateway(const Server& server, const GatewayOptions& options)
    : router_(std::make_unique<Router>(server, options)) {}

Gateway::~Gateway() = default;

const std::string& Gateway::url() const { return router_->url(); }

}  // namespace tuplegrid::http
