#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/store.h"

namespace tuplegrid::net {

/// The definitions of a grid's spaces, and the rules by which they change.
class Catalog {
 public:
  using SchemaPointer = std::shared_ptr<const engine::Schema>;

  /// Starts with the spaces that the store has.
  explicit Catalog(const engine::Store& store);

  /// Null if there is none.
  SchemaPointer find(std::string_view name) const;

  /// Each gives the schemas that are new: the space's, its dead-letter space's, both or neither.
  using Schemas = std::vector<SchemaPointer>;
  Schemas create(Definition definition);
  Schemas alter(std::string_view name, const Alteration& alteration);

  engine::SpaceId drop(std::string_view name);

 private:
  SchemaPointer dead_letters_for(const engine::Schema& source, engine::SpaceId free_id) const;
  Schemas install(const SchemaPointer& schema, bool makes_dead_letters);

  std::map<std::string, SchemaPointer, std::less<>> spaces_;
  engine::SpaceId last_id_;
};

}  // namespace tuplegrid::net
