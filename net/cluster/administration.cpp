// What an agent does for clients: definitions, the status, and the operator's commands.

#include <fmt/format.h>

#include "engine/definition_codec.h"
#include "net/cluster/agent.h"
#include "net/cluster/planner.h"
#include "net/protocol/bodies.h"

namespace tuplegrid::net {

void Agent::administer(const Request& request, std::function<void(const Answer&)> done) {
  Answer answer;
  if (has_stopped_ || !topology_) {
    answer.error =
        trouble_.value_or(Error(ErrorCode::unavailable, "the member isn't part of its cluster"));
    return done(answer);
  }
  if (request.verb == Verb::status) {
    answer.body = encode_status(status());
    return done(answer);
  }
  // Spaces that are known can be opened while etcd is down, even by creating them again.
  if (request.verb == Verb::lookup || request.verb == Verb::create) {
    try {
      Catalog::Amendment known = Catalog(*topology_->catalog).handle(request.verb, request.body);
      if (known.changes_nothing() && request.count <= topology_->catalog->revision() &&
          ((request.count != 0 && request.body.empty()) || !known.definition.empty())) {
        answer.count = topology_->grid;
        answer.definition = std::move(known.definition);
        return done(answer);
      }
    } catch (const Error& error) {
      answer.error = error;
      if (trouble_) return done(answer);
    }
  }
  errands_.push_back({request.verb, std::string(request.body), request.count, std::move(done)});
  stir();
}

// Answers those that are done, or that can't be.
void Agent::answer_errands(const std::optional<Error>& trouble) {
  auto errand = errands_.begin();
  for (std::size_t left = ripe_errands_; left > 0; --left) {
    if (!errand->answer && errand->verb == Verb::lookup && topology_ &&
        errand->count <= topology_->catalog->revision())
      amend_catalog(*errand);
    if (!errand->answer && trouble) errand->answer.emplace().error = trouble;
    if (!errand->answer) {
      ++errand;
      continue;
    }
    errand->done(*errand->answer);
    errand = errands_.erase(errand);
    --ripe_errands_;
  }
}

// True if it has begun a write.
bool Agent::run_errand(Errand& errand) {
  try {
    return errand.verb <= Verb::lookup ? amend_catalog(errand) : amend_table(errand);
  } catch (const Error& error) {
    errand.answer.emplace().error = error;
    return false;
  }
}

std::function<void(bool, const Registry::Failure&)> Agent::conclusion(Errand& errand,
                                                                      Answer answer) {
  return [&errand, answer = std::make_shared<Answer>(std::move(answer))](
             bool swapped, const Registry::Failure& failure) {
    if (failure) answer->error = outcome_unknown(*failure);
    if (swapped || failure) errand.answer = std::move(*answer);
  };
}

bool Agent::amend_catalog(Errand& errand) {
  Catalog catalog = *topology_->catalog;
  Catalog::Amendment amendment = catalog.handle(errand.verb, errand.body);
  Answer answer;
  answer.count = topology_->grid;
  answer.definition = std::move(amendment.definition);
  if (amendment.changes_nothing()) return errand.answer = std::move(answer), false;
  for (const Catalog::SchemaPointer& schema : amendment.defined) {
    const SpaceOptions& options = schema->definition().options;
    const auto require_folder = [&](const auto& member) {
      if (options.is_volatile || member.has_folder) return;
      throw Error(ErrorCode::invalid_definition,
                  fmt::format("{} must be volatile, since the member at {} seeds the group {} "
                              "without a data folder",
                              schema->name(), member.address, options.group));
    };
    for (const auto& [id, holder] : topology_->table(options.group).holders) require_folder(holder);
    for (const auto& [id, member] : topology_->members) {
      if (member.data_for(options.group) != 0) require_folder(member);
    }
  }
  answer.body.put(catalog.revision());
  write({records_.catalog(catalog)}, conclusion(errand, std::move(answer)));
  return true;
}

bool Agent::amend_table(Errand& errand) {
  const std::string& group = errand.body;
  engine::check_plain_name(group, "group");
  PartitionTable table = topology_->table(group);
  Answer answer;
  if (errand.verb == Verb::set_backups) {
    if (errand.count > max_backups)
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("a group has 0 to {} backups", max_backups));
    table.backups = errand.count;
    plan(table);
  } else if (!topology_->tables.contains(group)) {
    throw Error(ErrorCode::invalid_argument, fmt::format("there is no group named {}", group));
  } else if (!outlook(group).trusts_absence) {
    // Members that are there may not have registered again yet. A later round comes back to it.
    return false;
  } else {
    answer.count = accept_loss(table, outlook(group));
  }
  if (table == topology_->table(group)) return errand.answer = std::move(answer), false;
  return write_table(group, std::move(table), false, conclusion(errand, std::move(answer)));
}

GridStatus Agent::status() const {
  GridStatus status{topology_->member_infos(), {}, trouble_ ? trouble_->what() : ""};
  std::set<std::string> groups;
  for (const auto& [group, table] : topology_->tables) groups.insert(group);
  for (const auto& [name, schema] : topology_->catalog->spaces())
    groups.insert(schema->definition().options.group);
  for (const std::string& group : groups)
    status.groups.push_back(status_of(topology_->table(group), outlook(group)));
  return status;
}

}  // namespace tuplegrid::net
