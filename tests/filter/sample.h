#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/filter/predicate.h"
#include "tuplegrid/error.h"

namespace tuplegrid::engine {

using Matches = std::vector<std::uint32_t>;

std::shared_ptr<const Schema> schema_of(std::string_view declaration);

Value date(std::string_view text);
Value timestamp(std::string_view text);

/// The code and message of the Error that the action throws, or "accepted".
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return std::string(to_string(error.code())) + ": " + error.what();
  }
  return "accepted";
}

testing::AssertionResult says(const std::string& message, std::string_view part);

/// Some rows of one schema, to run filters on.
class Sample {
 public:
  /// Each row has a value for each column, or for the first few.
  explicit Sample(std::string_view declaration, const std::vector<std::vector<Value>>& rows = {});

  void add(const std::vector<Value>& values);
  const Schema& schema() const { return *schema_; }
  const std::vector<Row>& rows() const { return rows_; }

  std::shared_ptr<const Predicate> compile(const Filter& filter) {
    return compiler_.compile(filter);
  }

  /// The positions of the matching rows. Also checks that `matches`, `select`, the boxes and their
  /// sketch ranges all agree.
  Matches matching(const Filter& filter);

  /// The boxes as "[a = 1] [b > 2 …]", with the dots on those that are not exact.
  std::string boxes(const Filter& filter);

  std::string refusal(const Filter& filter) {
    return error_of([&] { compile(filter); });
  }

 private:
  std::shared_ptr<const Schema> schema_;
  FilterCompiler compiler_;
  std::deque<Buffer> buffers_;
  std::vector<Row> rows_;
};

}  // namespace tuplegrid::engine
