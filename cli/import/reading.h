#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/import/spelling.h"

namespace tuplegrid::cli {

/// How a column's cells are read.
struct Reading {
  Type type = Type::text;
  Spelling spelling{};
  /// Why a column that looks like something else is text, for the user.
  std::string remark{};

  /// For a type that has a reader. Fails unless the cell is of the type or stands for NULL.
  ValueView read(std::string_view cell, std::uint64_t line, std::string_view column) const;
};

/// `line 7, column price: "12 kg"`, which starts a message about a cell.
std::string cite(std::uint64_t line, std::string_view column, std::string_view cell);

/// Says that the cell is no value of the type, and what to do.
std::string misfit(std::uint64_t line, std::string_view column, std::string_view cell, Type type);

/// The number or time as the type, if nothing is lost on the way, and NULL otherwise.
ValueView exactly_as(Type type, ValueView value);

/// Without spaces at its ends, even those that don't break.
std::string_view without_spaces(std::string_view text);

}  // namespace tuplegrid::cli
