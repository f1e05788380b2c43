#pragma once

#include <array>
#include <memory>

#include "engine/filter/predicate.h"
#include "engine/value/schema.h"

namespace tuplegrid::browser {

/// A row of the space that these tests filter. What is left out is NULL.
struct Reading {
  Value id{};
  Value kind{};
  Value path{};
  Value level{};
  Value score{};
  Value count{};
  Value valid{};

  /// The row lasts as long as the buffer.
  engine::Row write(engine::Buffer& buffer) const {
    return engine::append_row(buffer,
                              std::array<ValueView, 7>{id, kind, path, level, score, count, valid});
  }

  static std::shared_ptr<const engine::Schema> schema() {
    return std::make_shared<engine::Schema>(Definition{.name = "readings",
                                                       .fields = {{"id", Type::integer},
                                                                  {"kind", Type::text},
                                                                  {"path", Type::text},
                                                                  {"level", Type::integer},
                                                                  {"score", Type::real},
                                                                  {"count", Type::integer},
                                                                  {"valid", Type::boolean}},
                                                       .key = {"id"}});
  }
};

}  // namespace tuplegrid::browser
