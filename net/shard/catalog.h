#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/store.h"
#include "net/protocol/message.h"

namespace tuplegrid::net {

/// The definitions of a grid's spaces, and the rules by which they change.
class Catalog {
 public:
  using SchemaPointer = std::shared_ptr<const engine::Schema>;

  Catalog() = default;

  /// Starts with the spaces that the store has.
  explicit Catalog(const engine::Store& store);

  /// Null if there is none.
  SchemaPointer find(std::string_view name) const;

  SchemaPointer find(engine::SpaceId id) const;

  using Spaces = std::map<std::string, SchemaPointer, std::less<>>;
  const Spaces& spaces() const { return spaces_; }
  bool has_durable_spaces(std::string_view group) const;

  /// No space has had a higher id.
  engine::SpaceId last_id() const { return last_id_; }

  /// Rises with each change.
  std::uint64_t revision() const { return revision_; }

  using Schemas = std::vector<SchemaPointer>;
  struct Amendment {
    /// Those that are new: the space's, its dead-letter space's, both or neither.
    Schemas defined{};
    std::optional<engine::SpaceId> dropped{};
    /// What the reply carries.
    std::string definition{};

    bool changes_nothing() const { return defined.empty() && !dropped; }
  };

  /// Takes `create`, `alter`, `drop` and `lookup`.
  Amendment handle(Verb verb, std::string_view body);

  std::string encode() const;
  static Catalog decode(std::string_view bytes);

 private:
  Schemas create(Definition definition);
  Schemas alter(std::string_view name, const Alteration& alteration);
  engine::SpaceId drop(std::string_view name);
  SchemaPointer dead_letters_for(const engine::Schema& source, engine::SpaceId free_id) const;
  Schemas install(const SchemaPointer& schema, bool makes_dead_letters);

  Spaces spaces_;
  engine::SpaceId last_id_ = 0;
  std::uint64_t revision_ = 0;
};

}  // namespace tuplegrid::net
