#include <gmock/gmock.h>

#include "engine/definition_codec.h"
#include "net/client/client.h"
#include "net/protocol/bodies.h"

namespace tuplegrid::test {
namespace {

/// A server that has one answer to everything.
class ParrotLink final : public net::Link {
 public:
  explicit ParrotLink(std::string_view body) : body_(body) {}

  engine::SessionId session() const override { return 1; }
  net::RoutePointer route(std::string_view /*group*/) override { return net::Route::even(1); }
  net::RoutePointer seeded_route(std::string_view group) override { return route(group); }
  void seed(std::string_view /*group*/) override {}
  engine::Time now() const override { return {}; }
  std::unique_ptr<Link> new_session(const GridOptions& /*options*/) override { return nullptr; }
  void close() override {}

  void call(std::span<net::Call> calls) override {
    for (net::Call& call : calls) call.answer.add({.body = body_});
  }
  void start(net::ShardId /*shard*/, const net::Request& /*request*/,
             net::ReplyHandler handler) override {
    if (handler) handler({.body = body_});
  }

 private:
  std::string body_;
};

TEST(MalformedReplies, ThatListASpaceOfAnUnknownTypeAreRefused) {
  engine::Buffer list;
  net::SpaceCount{engine::encode_definition({"odd", {{"id", Type{32}}}})}.append_to(list);
  const Grid grid(
      std::make_shared<net::Client>(std::make_unique<ParrotLink>(list.view()), GridOptions()));
  EXPECT_THAT([&] { grid.spaces(); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("id has no type")));
}

}  // namespace
}  // namespace tuplegrid::test
