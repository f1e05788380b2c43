// Text as a declaration of fields and as an order. A declaration that is accepted comes back the
// same from its own text and from its stored form.

#include <cassert>

#include "engine/definition_codec.h"
#include "engine/filter/declaration.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"

namespace tuplegrid::fuzz::declarations {

Definition checked(std::string_view text) {
  Definition definition = engine::parse_declaration(text);
  definition.name = "space";
  return engine::Schema(std::move(definition)).definition();
}

void run(std::string_view input) {
  is_accepted([&] { parse_order_by(*items_schema(), input); });
  Definition definition;
  if (!is_accepted([&] { definition = checked(input); })) return;
  assert(checked(to_declaration(definition)) == definition);
  assert(engine::decode_definition(engine::encode_definition(definition)) == definition);
  const engine::Schema schema(definition);
  for (const Field& field : definition.fields)
    assert(parse_order_by(schema, quote_name(field.name)).at(0).column == schema.find(field.name));
}

Inputs seeds() {
  Inputs inputs{R"("a ""b" VARCHAR(20) NULL, é DOUBLE PRECISION, c DECIMAL(9, 2) -- d)",
                "check INT, t TIMESTAMP WITH TIME ZONE /* x */, CONSTRAINT c UNIQUE (t)",
                R"(r DESC, "s" ASC, t)"};
  for (const Definition& definition : sample_definitions())
    inputs.push_back(to_declaration(definition));
  return inputs;
}

const Target target(
    "declarations", run, seeds,
    "PRIMARY KEY NOT NULL FOREIGN CONSTRAINT CHECK DEFAULT UNIQUE UNSIGNED _id ASC "
    "DESC BOOLEAN INTEGER BIGINT REAL FLOAT DOUBLE PRECISION NUMERIC TEXT CHARACTER "
    "VARYING BLOB DATE TIMESTAMP WITHOUT TIME ZONE JSON -- /* */ X'00' 1e5");

}  // namespace tuplegrid::fuzz::declarations
