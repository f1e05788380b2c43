#include "net/shard/rights.h"

#include <fmt/format.h>

#include <utility>

#include "engine/definition_codec.h"
#include "net/protocol/bodies.h"
#include "net/protocol/operation.h"

namespace tuplegrid::net {
namespace {

void require_right(const User& user, Right right, std::string_view space) {
  if (user.may(right, space)) return;
  constexpr std::array names{"read", "write", "admin"};
  throw Error(ErrorCode::denied, fmt::format("the user {} lacks the right {} on {}", user.name,
                                             names.at(std::to_underlying(right)), space));
}

Right right_for(const Operation& operation) {
  return operation.code == OperationCode::get ? Right::read : Right::write;
}

Right right_for_operations(std::string_view body) {
  for (engine::Reader reader(body); !reader.empty();) {
    if (right_for(Operation::read(reader)) == Right::write) return Right::write;
  }
  return Right::read;
}

}  // namespace

void require_rights(const Login& login, const Request& request,
                    absl::FunctionRef<const engine::Schema*(engine::SpaceId)> find) {
  if (login.is_revoked) throw login_revoked();
  const User& user = login.user;
  const auto name_of = [&](engine::SpaceId id) -> const std::string& {
    const engine::Schema* const schema = id != engine::intents_space ? find(id) : nullptr;
    if (schema == nullptr) throw space_dropped();
    return schema->name();
  };
  using enum Verb;
  switch (request.verb) {
    case open_session:
    case resumed:
    case heartbeat:
    case end_session:
    case status:
    case list:
    case watch_members:
    case unwatch_members:
    case topology:
    case recall:
      return;
    // These reach only a handle of the same session, which had the right to open it.
    case fetch:
    case next:
    case peek:
    case await:
    case interrupt:
    case credit:
    case catch_up:
    case close:
      return;
    case lookup:
      // Without a name it only waits for a cluster's member to catch up.
      return request.body.empty() ? void() : require_right(user, Right::read, request.body);
    case explain:
    case count:
    case query:
    case listen:
      return require_right(user, Right::read, name_of(request.space));
    case clear:
      return require_right(user, Right::write, name_of(request.space));
    case operate:
    case open_browser: {
      const std::string& space = name_of(request.space);
      if (user.may(Right::write, space)) return;
      if (request.verb == operate)
        return require_right(user, right_for_operations(request.body), space);
      const bool reads = Selection::decode(request.body).kind == browser::BrowserKind::get;
      return require_right(user, reads ? Right::read : Right::write, space);
    }
    case commit:
      for (engine::Reader reader(request.body); !reader.empty();) {
        const Step step = Step::read(reader);
        require_right(user, right_for(step.operation), name_of(step.space));
      }
      return;
    case create: {
      // The grid will write to the dead-letter space, and add fields to it, for this one's users.
      const Definition definition = engine::decode_definition(request.body);
      require_right(user, Right::admin, definition.name);
      const std::string& letters = definition.options.dead_letter;
      return letters.empty() ? void() : require_right(user, Right::admin, letters);
    }
    case alter:
      return require_right(user, Right::admin, AlterationOf::decode(request.body).space);
    case drop:
      return require_right(user, Right::admin, request.body);
    case backup:
    case pause:
    case shut_down:
    case set_backups:
    case accept_loss:
      return require_right(user, Right::admin, "*");
    case hello:
    case peer:
      break;
  }
  throw Error(ErrorCode::denied, "no user may make a request of this kind");
}

}  // namespace tuplegrid::net
