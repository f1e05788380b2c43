#include "engine/definition_codec.h"

#include "engine/definition_generated.h"
#include "tuplegrid/cluster.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {
namespace {

using Strings = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;

std::vector<std::string> read_strings(const Strings& strings) {
  std::vector<std::string> result;
  for (const flatbuffers::String* string : strings) result.push_back(string->str());
  return result;
}

Definition read(const flat::Definition& flat) {
  Definition definition{flat.name()->str(), {}, read_strings(*flat.key())};
  for (const flat::Field* field : *flat.fields()) {
    definition.fields.push_back({field->name()->str(), Type{field->type()}, field->required()});
  }
  SpaceOptions& options = definition.options;
  for (const flat::Index* index : *flat.indexes()) {
    options.indexes.push_back({read_strings(*index->fields()), IndexKind{index->kind()}});
  }
  options.is_volatile = flat.is_volatile();
  options.distribute_by = read_strings(*flat.distribute_by());
  for (const flat::Label* label : *flat.labels()) {
    options.labels[label->name()->str()] = label->value()->str();
  }
  if (flat.ttl()) options.ttl = Duration(*flat.ttl());
  options.capacity = flat.capacity();
  options.evict = Eviction{flat.evict()};
  options.max_deliveries = flat.max_deliveries();
  options.dead_letter = flat.dead_letter()->str();
  options.back_off = Duration(flat.back_off());
  options.max_back_off = Duration(flat.max_back_off());
  options.serial_by = flat.serial_by()->str();
  if (flat.group() != nullptr) options.group = flat.group()->str();
  return definition;
}

/// `aligned` is a copy, since the bytes may lie anywhere in a message.
const flat::Definition& verified(const Buffer& aligned) {
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(aligned.data()),
                                 aligned.size());
  if (aligned.empty() || !flat::VerifyDefinitionBuffer(verifier)) {
    throw Error(ErrorCode::protocol, "a definition is malformed");
  }
  return *flat::GetDefinition(aligned.data());
}

}  // namespace

std::string encode_definition(const Definition& definition, SpaceId id, std::uint32_t version) {
  flatbuffers::FlatBufferBuilder builder;
  const SpaceOptions& options = definition.options;
  std::vector<flatbuffers::Offset<flat::Field>> fields;
  for (const Field& field : definition.fields) {
    fields.push_back(flat::CreateField(builder, builder.CreateString(field.name),
                                       static_cast<std::uint8_t>(field.type), field.required));
  }
  std::vector<flatbuffers::Offset<flat::Index>> indexes;
  for (const Index& index : options.indexes) {
    indexes.push_back(flat::CreateIndex(builder, builder.CreateVectorOfStrings(index.fields),
                                        static_cast<std::uint8_t>(index.kind)));
  }
  std::vector<flatbuffers::Offset<flat::Label>> labels;
  for (const auto& [name, value] : options.labels) {
    labels.push_back(
        flat::CreateLabel(builder, builder.CreateString(name), builder.CreateString(value)));
  }
  builder.Finish(flat::CreateDefinition(
      builder, id, version, builder.CreateString(definition.name), builder.CreateVector(fields),
      builder.CreateVectorOfStrings(definition.key), builder.CreateVector(indexes),
      options.is_volatile, builder.CreateVectorOfStrings(options.distribute_by),
      builder.CreateVector(labels),
      options.ttl ? std::optional(options.ttl->count()) : std::nullopt, options.capacity,
      static_cast<std::uint8_t>(options.evict), options.max_deliveries,
      builder.CreateString(options.dead_letter), options.back_off.count(),
      options.max_back_off.count(), builder.CreateString(options.serial_by),
      options.group != default_group ? builder.CreateString(options.group) : 0));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

std::string encode_schema(const Schema& schema) {
  return encode_definition(schema.definition(), schema.id(), schema.version());
}

Definition decode_definition(std::string_view bytes) { return read(verified(Buffer(bytes))); }

std::shared_ptr<const Schema> decode_schema(std::string_view bytes) {
  const Buffer aligned(bytes);
  const flat::Definition& flat = verified(aligned);
  return std::make_shared<const Schema>(read(flat), flat.id(), flat.version());
}

}  // namespace tuplegrid::engine
