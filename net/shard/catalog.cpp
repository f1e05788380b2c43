#include "net/shard/catalog.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/definition_codec.h"
#include "engine/filter/declaration.h"
#include "net/protocol/bodies.h"
#include "net/protocol/definitions.h"

namespace tuplegrid::net {
namespace {

void add_fields(Definition& definition, const engine::Schema& schema,
                std::string_view declaration) {
  const Definition added = engine::parse_declaration(declaration);
  for (const Field& field : added.fields) {
    if (field.required || !added.key.empty()) {
      throw Error(ErrorCode::invalid_definition,
                  "an added field can be neither NOT NULL nor a key, since older entries lack it");
    }
    const auto column = schema.find(field.name);
    if (!column || *column < schema.first_field()) {
      definition.fields.push_back(field);
    } else if (const Field& known = schema.columns()[*column];
               known.type != field.type || known.required) {
      throw Error(ErrorCode::definition_conflict,
                  fmt::format("{} has {} already", schema.name(), describe(known)));
    }
  }
}

void drop_index(Definition& definition, const Index& dropped) {
  const auto same = [&](const Index& index) {
    return index.kind == dropped.kind &&
           std::ranges::equal(index.fields, dropped.fields, engine::same_name);
  };
  if (std::erase_if(definition.options.indexes, same) > 0) return;
  throw Error(ErrorCode::invalid_definition,
              fmt::format("{} doesn't have {}", definition.name, describe(dropped)));
}

/// The same pointer if nothing changes.
Catalog::SchemaPointer next_version(const Catalog::SchemaPointer& existing, Definition definition) {
  auto schema = std::make_shared<const engine::Schema>(std::move(definition), existing->id(),
                                                       existing->version() + 1);
  return schema->definition() == existing->definition() ? existing : schema;
}

}  // namespace

Catalog::Catalog(const engine::Store& store) : last_id_(store.last_space_id()) {
  for (const auto& [id, space] : store.spaces()) {
    if (id != engine::intents_space) spaces_[space->schema().name()] = space->shared_schema();
  }
}

std::string Catalog::encode() const {
  engine::Buffer out;
  out.put(revision_);
  out.put(last_id_);
  for (const auto& [name, schema] : spaces_) out.append_sized(encode_schema(*schema));
  return std::string(out.view());
}

Catalog Catalog::decode(std::string_view bytes) {
  engine::Reader reader(bytes);
  Catalog catalog;
  catalog.revision_ = reader.get<std::uint64_t>();
  catalog.last_id_ = reader.get<engine::SpaceId>();
  while (!reader.empty()) {
    const SchemaPointer schema = engine::decode_schema(reader.take_sized());
    catalog.spaces_[schema->name()] = schema;
  }
  return catalog;
}

Catalog::SchemaPointer Catalog::find(engine::SpaceId id) const {
  const auto found =
      std::ranges::find(spaces_, id, [](const auto& item) { return item.second->id(); });
  return found != spaces_.end() ? found->second : nullptr;
}

bool Catalog::has_durable_spaces(std::string_view group) const {
  return std::ranges::any_of(spaces_, [&](const auto& item) {
    const SpaceOptions& options = item.second->definition().options;
    return !options.is_volatile && options.group == group;
  });
}

Catalog::Amendment Catalog::handle(Verb verb, std::string_view body) {
  Amendment amendment;
  std::string name(verb == Verb::lookup ? body : "");
  if (verb == Verb::create) {
    Definition definition = engine::decode_definition(body);
    name = definition.name;
    amendment.defined = create(std::move(definition));
  } else if (verb == Verb::alter) {
    const auto [space, alteration] = AlterationOf::decode(body);
    amendment.defined = alter(space, alteration);
  } else if (verb == Verb::drop) {
    amendment.dropped = drop(body);
  }
  if (!amendment.changes_nothing()) ++revision_;
  if (const SchemaPointer schema = find(name)) amendment.definition = encode_schema(*schema);
  return amendment;
}

Catalog::SchemaPointer Catalog::find(std::string_view name) const {
  const auto found = spaces_.find(name);
  return found != spaces_.end() ? found->second : nullptr;
}

Catalog::Schemas Catalog::create(Definition definition) {
  auto schema = std::make_shared<const engine::Schema>(std::move(definition), last_id_ + 1);
  const SchemaPointer existing = find(schema->name());
  if (existing) require_same(existing->definition(), schema->definition());
  return install(existing ? existing : schema, true);
}

Catalog::Schemas Catalog::alter(std::string_view name, const Alteration& alteration) {
  const SchemaPointer existing = find(name);
  if (!existing) throw no_such_space(name);
  Definition definition = existing->definition();
  if (!alteration.add_fields.empty()) add_fields(definition, *existing, alteration.add_fields);
  for (const Index& index : alteration.drop_indexes) drop_index(definition, index);
  for (const Index& index : alteration.add_indexes) definition.options.indexes.push_back(index);
  return install(next_version(existing, std::move(definition)), false);
}

Catalog::Schemas Catalog::install(const SchemaPointer& schema, bool makes_dead_letters) {
  Schemas schemas{schema};
  const std::string& letters = schema->definition().options.dead_letter;
  if (!letters.empty() && (makes_dead_letters || find(letters))) {
    schemas.insert(schemas.begin(),
                   dead_letters_for(*schema, std::max(last_id_, schema->id()) + 1));
  }
  std::erase_if(schemas, [&](const SchemaPointer& one) { return one == find(one->name()); });
  for (const SchemaPointer& one : schemas) {
    spaces_[one->name()] = one;
    last_id_ = std::max(last_id_, one->id());
  }
  return schemas;
}

// A bag that exists already may have options and further fields of its own.
Catalog::SchemaPointer Catalog::dead_letters_for(const engine::Schema& source,
                                                 engine::SpaceId free_id) const {
  const SpaceOptions& options = source.definition().options;
  Definition wanted{options.dead_letter,
                    source.definition().fields,
                    {},
                    {.is_volatile = options.is_volatile, .group = options.group}};
  for (Field& field : wanted.fields) field.required = false;
  wanted.fields.push_back({std::string(dead_letter_reason), Type::text});
  wanted.fields.push_back({std::string(dead_letter_deliveries), Type::integer});
  wanted.fields.push_back({std::string(dead_letter_failed_at), Type::timestamp});
  auto fresh = std::make_shared<const engine::Schema>(wanted, free_id);

  const auto refuse = [&](std::string_view why) {
    throw Error(ErrorCode::definition_conflict,
                fmt::format("{} can't be the dead-letter space of {}: {}", wanted.name,
                            source.name(), why));
  };
  for (const auto& [name, other] : spaces_) {
    if (name != source.name() && other->definition().options.dead_letter == wanted.name) {
      refuse(fmt::format("it is that of {}", name));
    }
  }
  const SchemaPointer existing = find(wanted.name);
  if (!existing) return fresh;
  Definition definition = existing->definition();
  if (!existing->is_bag() || !existing->fixed_columns().empty()) refuse("it is not a plain bag");
  if (definition.options.is_volatile && !options.is_volatile) refuse("it is volatile");
  if (definition.options.group != options.group) refuse("it is of another group");
  for (const Field& field : wanted.fields) {
    const auto column = existing->find(field.name);
    if (!column) {
      definition.fields.push_back(field);
    } else if (existing->type(*column) != field.type) {
      refuse(fmt::format("it has {}", describe(existing->columns()[*column])));
    }
  }
  return next_version(existing, std::move(definition));
}

engine::SpaceId Catalog::drop(std::string_view name) {
  const SchemaPointer existing = find(name);
  if (!existing) throw no_such_space(name);
  spaces_.erase(existing->name());
  return existing->id();
}

}  // namespace tuplegrid::net
