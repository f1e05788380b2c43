// The same cases on the in-process registry and on real etcd, and then what only etcd can do wrong.

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <numeric>

#include "net/cluster/etcd/gateway.h"
#include "net/cluster/memory_registry.h"
#include "tests/registry/etcd_server.h"

namespace tuplegrid::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using net::Registry;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Failure = Registry::Failure;

void wait_until(const std::function<bool()>& condition, Duration patience = 30s) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("waited in vain");
    std::this_thread::sleep_for(10ms);
  }
}

/// Makes a call, waits for its callback, and throws its failure.
template <class T>
T await(const std::function<void(std::function<void(T, const Failure&)>)>& call) {
  const auto promise = std::make_shared<std::promise<std::pair<T, std::string>>>();
  call([promise](T value, const Failure& failure) {
    EXPECT_TRUE(!failure || failure->code() == ErrorCode::unavailable);
    promise->set_value({std::move(value), failure ? failure->what() : ""});
  });
  auto [value, message] = promise->get_future().get();
  if (!message.empty()) throw Error(ErrorCode::unavailable, message);
  return std::move(value);
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

/// A registry whose calls wait.
class Member {
 public:
  explicit Member(const Coordination& coordination) : registry_(coordination.open()) {}
  explicit Member(const EtcdOptions& options) : Member(Coordination::etcd(options)) {}

  Registry::Records read(const std::string& prefix) {
    return await<Registry::Records>([&](const auto& done) { registry_->read(prefix, done); });
  }
  bool swap(const Registry::Swap& swap) {
    return await<bool>([&](const auto& done) { registry_->swap(swap, done); });
  }
  void keep_alive() {
    await<bool>([&](const auto& done) { registry_->keep_alive(std::bind_front(done, true)); });
  }
  void resign() {
    await<bool>([&](const auto& done) { registry_->resign(std::bind_front(done, true)); });
  }

  void put(const std::string& key, bool is_leased = false) {
    EXPECT_TRUE(swap({{}, {{key, "v", is_leased}}}));
  }
  std::vector<std::string> keys(const std::string& prefix = {}) {
    std::vector<std::string> found;
    for (const auto& [key, record] : read(prefix)) found.push_back(key);
    return found;
  }
  std::string trouble() {
    return failure_of([this] { read("k"); });
  }
  void wait_for_trouble(std::string_view part) {
    wait_until([&] { return trouble().contains(part); });
  }
  void wait_for_service() {
    wait_until([this] { return trouble().empty(); });
  }

  /// Reads at each ring. Reads may end in any order, and the last to begin has seen every change
  /// that rang.
  void follow(const std::string& prefix) {
    registry_->watch(prefix, [this, prefix] {
      registry_->read(prefix, [this, ring = ++rings_](const Registry::Records& records,
                                                      const Failure& failure) {
        if (!failure && ring == rings_) seen_ = records.size();
      });
    });
  }
  /// Well before a watch is replaced, which rings too.
  void wait_to_see(std::size_t records) {
    wait_until([&] { return seen_ == records; }, 7s);
  }

 private:
  std::atomic<std::size_t> rings_ = 0;
  std::atomic<std::size_t> seen_ = 0;
  std::unique_ptr<Registry> registry_;
};

Coordination start(EtcdServer& etcd) {
  etcd.start();
  Member(EtcdOptions{.urls = etcd.url()}).wait_for_service();
  return Coordination::etcd({.urls = etcd.url()});
}

class AnyRegistry : public testing::TestWithParam<std::string> {
 protected:
  EtcdServer etcd;
  Coordination coordination = GetParam() == "etcd" ? start(etcd) : Coordination::in_process();
  Member member{coordination};
  Member other{coordination};
};

INSTANTIATE_TEST_SUITE_P(, AnyRegistry, testing::Values("memory", "etcd"),
                         [](const auto& instance) { return instance.param; });

TEST_P(AnyRegistry, ReadsJustThePrefix) {
  for (const char* key : {"a", "a/", "a/1", "a0", "b\xff", "b\xff\xff", "c", "\xff", "\xff!"}) {
    member.put(key);
  }
  EXPECT_THAT(other.keys("a/"), ElementsAre("a/", "a/1"));
  EXPECT_THAT(other.keys("b\xff"), ElementsAre("b\xff", "b\xff\xff"));
  EXPECT_THAT(other.keys("\xff"), ElementsAre("\xff", "\xff!"));
  EXPECT_THAT(other.keys("d"), IsEmpty());
  EXPECT_EQ(other.keys("").size(), 9);
}

TEST_P(AnyRegistry, KeepsAnyBytes) {
  std::string bytes(1 << 20, '\0');
  std::iota(bytes.begin(), bytes.end(), '\0');
  ASSERT_TRUE(member.swap({{}, {{"k\0\"\n"s, bytes}, {"k", ""}}}));
  const auto records = other.read("k");
  EXPECT_TRUE(records.at("k\0\"\n"s).value == bytes);
  EXPECT_EQ(records.at("k").value, "");
}

TEST_P(AnyRegistry, SwapsOnlyIfEveryGuardHolds) {
  EXPECT_FALSE(member.swap({{{"a", 1}}, {{"a", "never"}}}));
  EXPECT_TRUE(member.swap({{{"a", 0}}, {{"a", "first"}}}));
  EXPECT_FALSE(other.swap({{{"a", 0}}, {{"a", "never"}}}));
  const Registry::Revision first = other.read("a").at("a").revision;
  EXPECT_FALSE(other.swap({{{"a", first}, {"b", first}}, {{"a", "never"}, {"b", "never"}}}));
  EXPECT_THAT(member.keys(), ElementsAre("a"));

  EXPECT_TRUE(other.swap({{{"a", first}, {"b", 0}}, {{"a", "second"}, {"b", "second"}}}));
  EXPECT_FALSE(member.swap({{{"a", first}}, {{"a", "never"}}}));
  const auto records = member.read("");
  EXPECT_EQ(records.at("a").value, "second");
  EXPECT_GT(records.at("a").revision, first);
  EXPECT_EQ(records.at("a").revision, records.at("b").revision);
  EXPECT_TRUE(member.swap({{{"a", records.at("a").revision}}, {}}));
}

TEST_P(AnyRegistry, LosesNoIncrementOfRacingThreads) {
  member.swap({{}, {{"n", ""}}});
  std::vector<std::jthread> threads;
  for (Member* racer : {&member, &member, &other, &other}) {
    threads.emplace_back([racer] {
      for (int done = 0; done < 10;) {
        const Registry::Record record = racer->read("n").at("n");
        done += racer->swap({{{"n", record.revision}}, {{"n", record.value + '+'}}});
      }
    });
  }
  threads.clear();
  EXPECT_EQ(member.read("n").at("n").value.size(), 40);
}

TEST_P(AnyRegistry, RefusesASwapPastEtcdsLimits) {
  const auto refusal = [&](const Registry::Swap& swap) {
    return failure_of([&] { member.swap(swap); });
  };
  EXPECT_THAT(refusal({{}, {{"a", "1"}, {"a", "2"}}}), HasSubstr("duplicate key"));
  EXPECT_THAT(refusal({{}, {{"", "1"}}}), HasSubstr("key is not provided"));
  EXPECT_THAT(refusal({{}, {{"a", std::string(1600 << 10, 'x')}}}), HasSubstr("too large"));
  Registry::Swap many;
  for (int key = 0; key < 129; ++key) many.writes.push_back({std::to_string(key), ""});
  EXPECT_THAT(refusal(many), HasSubstr("too many operations"));
  EXPECT_THAT(member.keys(), IsEmpty());
  many.writes.pop_back();
  EXPECT_TRUE(member.swap(many));
}

TEST_P(AnyRegistry, EndsLeasedRecordsWithTheirLease) {
  member.resign();
  EXPECT_THAT(failure_of([&] { member.put("early", true); }), HasSubstr("no lease"));
  member.keep_alive();
  other.keep_alive();
  ASSERT_TRUE(member.swap({{}, {{"leased", "", true}, {"kept", ""}, {"taken over", "", true}}}));
  other.put("taken over", true);
  member.keep_alive();
  EXPECT_THAT(other.keys(), ElementsAre("kept", "leased", "taken over"));

  member.resign();
  EXPECT_THAT(other.keys(), ElementsAre("kept", "taken over"));
  EXPECT_THAT(failure_of([&] { member.put("late", true); }), HasSubstr("no lease"));
  member.keep_alive();
  member.put("again", true);
}

TEST_P(AnyRegistry, RingsForWritesAndForTheEndOfALease) {
  other.follow("grid/");
  member.keep_alive();
  for (std::size_t count = 1; count <= 3; ++count) {
    member.put(fmt::format("grid/{}", count), count > 1);
    other.wait_to_see(count);
  }
  member.resign();
  other.wait_to_see(1);
}

TEST(MemoryRegistry, EndsItsLeaseWhenItEnds) {
  const Coordination coordination = Coordination::in_process();
  Member other(coordination);
  other.follow("");
  {
    Member member(coordination);
    member.keep_alive();
    member.put("leased", true);
    other.wait_to_see(1);
    EXPECT_THAT(Member(Coordination::in_process()).keys(), IsEmpty());
  }
  other.wait_to_see(0);
}

TEST(RecordStore, NeverGivesAWipedLeaseToAnother) {
  net::RecordStore store;
  const auto lease = store.grant();
  EXPECT_TRUE(store.swap({{}, {{"k", "v"}}}, lease).swapped);
  store.wipe();
  store.grant();
  EXPECT_THAT(store.read(""), IsEmpty());
  EXPECT_FALSE(store.is_alive(lease));
}

TEST(Etcd, KeepsARenewedLeaseAndReplacesOneThatLapsed) {
  EtcdServer etcd;
  const Coordination coordination = start(etcd);
  Member steady(coordination), idle(coordination), leaving(coordination);
  for (auto [member, key] :
       {std::pair{&steady, "steady"}, {&leaving, "leaving"}, {&idle, "idle"}}) {
    member->keep_alive();
    member->put(key, true);
  }
  wait_until([&] { return steady.keep_alive(), steady.keys().size() < 2; });
  EXPECT_THAT(steady.keys(), ElementsAre("steady"));
  leaving.resign();
  EXPECT_THAT(failure_of([&] { idle.put("idle", true); }), HasSubstr("ended this member's lease"));
  idle.keep_alive();
  idle.put("idle", true);
}

TEST(Etcd, SaysThatItIsDownAndGoesOnWhenItReturnsWiped) {
  EtcdServer etcd;
  Member member(start(etcd));
  member.follow("");
  member.keep_alive();
  member.put("a");
  member.wait_to_see(1);
  etcd.kill();
  EXPECT_THAT(member.trouble(), HasSubstr("etcd at " + etcd.url() + " is down"));
  EXPECT_THAT(failure_of([&] { member.keep_alive(); }), HasSubstr("is down"));
  EXPECT_THAT(failure_of([&] { member.put("b"); }), HasSubstr("is down"));

  etcd.wipe();
  start(etcd);
  member.wait_to_see(0);
  member.keep_alive();
  member.put("b", true);
  member.wait_to_see(1);
}

TEST(Etcd, SaysThatItsGatewayIsOff) {
  EtcdServer etcd;
  etcd.settings.clear();
  etcd.start();
  Member(EtcdOptions{.urls = etcd.url()}).wait_for_trouble("enable-grpc-gateway: true");
}

class ThreeEtcds : public testing::Test {
 protected:
  ThreeEtcds() {
    for (EtcdServer& one : etcd) {
      one.start(fmt::format("{},{},{}", etcd[0].as_peer(), etcd[1].as_peer(), etcd[2].as_peer()));
    }
    for (EtcdServer& one : etcd) Member(EtcdOptions{.urls = one.url()}).wait_for_service();
  }

  EtcdServer etcd[3];
  Member member{
      EtcdOptions{.urls = fmt::format("{}, {}/,{}", etcd[0].url(), etcd[1].url(), etcd[2].url())}};
  Member last{EtcdOptions{.urls = etcd[2].url()}};
};

TEST_F(ThreeEtcds, PassOverOneThatIsDownAndSayWhenThereIsNoLeader) {
  etcd[0].kill();
  last.wait_for_service();
  member.put("a");
  etcd[1].kill();
  last.wait_for_trouble("has no leader");
  EXPECT_THAT(member.trouble(), AllOf(HasSubstr(etcd[0].url() + " is down"),
                                      HasSubstr(etcd[2].url() + " has no leader")));
}

TEST_F(ThreeEtcds, LeaveASwapUndecidedAtOneThatIsSilentAndMoveTheWatch) {
  member.follow("k");
  member.put("k1");
  member.wait_to_see(1);
  etcd[0].freeze();
  EXPECT_THAT(failure_of([&] { member.put("k2"); }), HasSubstr("doesn't answer"));
  member.wait_for_service();
  EXPECT_THAT(member.keys(), ElementsAre("k1"));
  last.put("k3");
  member.wait_to_see(2);
}

/// Gives each request the next of its replies. An empty one closes the connection instead.
class Impostor {
 public:
  explicit Impostor(const std::vector<std::string>& replies) {
    listen(port_.socket(), 8);
    thread_ = std::jthread([this, replies] {
      auto reply = replies.begin();
      for (int peer = 0; (peer = accept(port_.socket(), nullptr, nullptr)) >= 0; close(peer)) {
        for (char request[4096]; reply != replies.end() && recv(peer, request, 4096, 0) > 0;) {
          if (const std::string& whole = *reply++;
              whole.empty() || send(peer, whole.data(), whole.size(), MSG_NOSIGNAL) < 0) {
            break;
          }
        }
      }
    });
  }
  ~Impostor() { shutdown(port_.socket(), SHUT_RDWR); }

  std::string url() const { return port_.url(); }

  static std::string reply(int status, std::string_view body) {
    return fmt::format("HTTP/1.1 {} -\r\nContent-Length: {}\r\n\r\n{}", status, body.size(), body);
  }

 private:
  Port port_;
  std::jthread thread_;
};

TEST(Etcd, NeverGetsASwapTwiceWhenTheReplyIsLost) {
  const std::string not_swapped = Impostor::reply(200, R"({"header":{}})");
  const Impostor etcd({not_swapped, "", not_swapped});
  Member member(EtcdOptions{.urls = etcd.url() + ',' + etcd.url()});
  member.read("k");
  EXPECT_THAT(failure_of([&] { member.swap({}); }), HasSubstr("closed the connection"));
}

TEST(Etcd, IsToldFromOtherServersAndUnderstoodInLaterVersions) {
  const Impostor etcd({Impostor::reply(200, "{}"), Impostor::reply(502, "\x1b[2J<html>\n..."),
                       Impostor::reply(200, R"({"header":{},"kvs":[{"key":"!"}]})"),
                       Impostor::reply(503, R"({"code":14,"message":"etcdserver: no leader"})")});
  Member member(EtcdOptions{.urls = etcd.url()});
  EXPECT_THAT(member.trouble(), HasSubstr("isn't etcd's"));
  EXPECT_THAT(member.trouble(), HasSubstr("(HTTP 502: ?[2J<html>)"));
  EXPECT_THAT(member.trouble(), HasSubstr("base64"));
  EXPECT_THAT(member.trouble(), HasSubstr("has no leader"));
}

TEST(Etcd, HasItsWatchReplacedAfterACompactionOrAnError) {
  EXPECT_TRUE(net::etcd::watch_goes_on(R"({"result":{"header":{},"created":true}})"));
  EXPECT_FALSE(net::etcd::watch_goes_on(R"({"result":{"canceled":true,"compact_revision":"5"}})"));
  EXPECT_FALSE(net::etcd::watch_goes_on(R"({"error":{"grpc_code":14}})"));
}

void administer(const EtcdOptions& options, const char* path, const char* json) {
  net::etcd::Gateway gateway(options);
  await<net::etcd::Answer>([&](const auto& done) {
    gateway.run_after(0s, [&gateway, path, json, done] { gateway.call({path, json}, done); });
  });
}

const std::string password = "p\"ä\\ss";

/// The user "grid" may read and write the keys that start with k.
void turn_auth_on(const EtcdOptions& options) {
  administer(options, "auth/user/add", R"({"name":"root","password":"root"})");
  administer(options, "auth/user/grant", R"({"user":"root","role":"root"})");
  administer(options, "auth/user/add", R"({"name":"grid","password":"p\"ä\\ss"})");
  administer(options, "auth/role/add", R"({"name":"grid"})");
  administer(options, "auth/role/grant",
             R"({"name":"grid","perm":{"permType":"READWRITE","key":"aw==","range_end":"bA=="}})");
  administer(options, "auth/user/grant", R"({"user":"grid","role":"grid"})");
  administer(options, "auth/enable", "{}");
}

TEST(Etcd, IsLoggedInToWheneverItAsks) {
  EtcdServer etcd;
  start(etcd);
  Member member(EtcdOptions{.urls = etcd.url(), .user = "grid", .password = password});
  member.put("k1");
  turn_auth_on({.urls = etcd.url()});
  member.follow("k");
  member.wait_to_see(1);
  member.keep_alive();
  member.put("k2", true);
  member.wait_to_see(2);
  EXPECT_THAT(failure_of([&] { member.put("other"); }), HasSubstr("doesn't let this user"));
  EXPECT_THAT(Member(EtcdOptions{.urls = etcd.url()}).trouble(),
              HasSubstr("wants a user and a password"));
  EXPECT_THAT(
      Member(EtcdOptions{.urls = etcd.url(), .user = "grid", .password = "secret"}).trouble(),
      AllOf(HasSubstr("refuses the login"), Not(HasSubstr("secret"))));

  // A new password ends the user's tokens, even if it is the old one.
  const EtcdOptions root{.urls = etcd.url(), .user = "root", .password = "root"};
  administer(root, "auth/user/changepw", R"({"name":"grid","password":"p\"ä\\ss"})");
  member.resign();
  member.wait_to_see(1);
  administer(root, "auth/disable", "{}");
  member.put("other");
}

TEST(Etcd, IsReachedOverTlsOnlyIfEachSideTrustsTheOther) {
  const Certificates files;
  EtcdServer etcd("https");
  etcd.settings += fmt::format(
      "client-transport-security:\n  cert-file: {}\n  key-file: {}\n  trusted-ca-file: {}\n"
      "  client-cert-auth: true\n",
      files.certificate("server"), files.key("server"), files.certificate("ca"));
  etcd.start();
  const auto as = [&](const std::string& name, const std::string& trusted = "ca") {
    return EtcdOptions{
        etcd.url(), files.certificate(trusted), files.certificate(name), files.key(name), "grid",
        password};
  };
  Member member(as("client"));
  member.wait_for_service();
  member.follow("k");
  member.put("k1");
  member.wait_to_see(1);

  EXPECT_THAT(Member(as("client", "stranger")).trouble(), HasSubstr("doesn't trust"));
  EXPECT_THAT(Member(EtcdOptions{.urls = etcd.url()}).trouble(), HasSubstr("doesn't trust"));
  EXPECT_THAT(Member(as("stranger")).trouble(), HasSubstr("this member's certificate"));
  EXPECT_THAT(Member(EtcdOptions{etcd.url(), files.certificate("ca")}).trouble(),
              HasSubstr("this member's certificate"));
  EXPECT_THAT(Member(EtcdOptions{.urls = "http" + etcd.url().substr(5)}).trouble(),
              HasSubstr("https://"));
  EtcdOptions mismatched = as("client");
  mismatched.key_file = files.key("stranger");
  EXPECT_THAT(Member(mismatched).trouble(), HasSubstr("the files given for TLS"));

  turn_auth_on(as("client"));
  member.put("k2");
  EXPECT_THAT(Member(as("named")).trouble(), HasSubstr("Common Name"));
}

TEST(Etcd, HasItsOptionsCheckedBeforeAnyConnection) {
  const auto refusal = [](const EtcdOptions& options) {
    return failure_of([&] { Coordination::etcd(options); });
  };
  for (const char* url : {"", "127.0.0.1:1", "ftp://127.0.0.1", "http://", "http://127.0.0.1:x",
                          "http://127.0.0.1:1/v3", "http://127.0.0.1:1,"}) {
    EXPECT_THAT(refusal({url}), HasSubstr("is no URL of etcd")) << url;
  }
  EXPECT_THAT(refusal({"http://me:secret@127.0.0.1:1"}),
              AllOf(HasSubstr("can't hold a user"), Not(HasSubstr("secret"))));
  const Folder folder;
  const std::string file = folder / "file";
  EXPECT_THAT(refusal({"https://127.0.0.1:1", file}), HasSubstr("cannot read " + file));
  std::ofstream(file) << "text";
  EXPECT_THAT(refusal({"http://127.0.0.1:1", file}), HasSubstr("write https://"));
  EXPECT_THAT(refusal({"https://127.0.0.1:1", file, file}), HasSubstr("give both files"));
  EXPECT_THAT(refusal({.urls = "http://127.0.0.1:1", .user = "me"}), HasSubstr("give both"));
  EXPECT_EQ(refusal({"https://[::1]:1/, https://localhost", file}), "");
}

}  // namespace
}  // namespace tuplegrid::test
