#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cli/import/options.h"
#include "cli/import/reading.h"

namespace tuplegrid::cli {

/// Tries every way of reading a column on its cells, and picks the one that they all fit.
class ColumnSurvey {
 public:
  /// `declared` is the field's type, if the space exists.
  ColumnSurvey(std::string name, std::optional<Type> declared, const FileOptions& options,
               char delimiter);

  /// For strings that the file itself sets apart from numbers and booleans.
  void infer_only_times();

  /// Takes a cell that is not NULL.
  void observe(std::string_view cell, std::uint64_t line);

  /// Whether there is still nothing to infer the type from.
  bool knows_nothing() const { return !declared_ && !trials_.empty() && values_ == 0; }

  /// The style that this column's cells call for, if they do.
  std::optional<Style> proven_style() const;

  /// Fails if the cells fit two styles and those that other columns prove don't settle it.
  Reading conclude(const std::set<Style>& proven) const;

 private:
  struct Trial {
    /// The narrowest type that holds all that was read.
    Type type;
    Spelling spelling;
    std::uint64_t misses = 0;
    std::string first_miss{};
    /// Such as 007, which is text on purpose.
    bool first_miss_is_code = false;
  };
  using Trials = std::vector<const Trial*>;

  Trials fitting() const;
  Reading reading_of(const Trial& trial) const;
  Reading without_fit() const;
  const Trial& plain_trial(const Trial& like) const;
  const Trial& choose(const Trial& one, const Trial& other, const std::set<Style>& proven) const;
  bool may_borrow(const Trial& trial) const;
  bool may_be_codes(const Trial& trial) const;

  std::string name_;
  std::optional<Type> declared_;
  const FileOptions& options_;
  char delimiter_;
  std::vector<Trial> trials_;
  /// The first whole number that a DOUBLE can't hold.
  std::string first_inexact_;
  std::uint64_t values_ = 0;
  std::uint64_t with_point_ = 0;
  std::uint64_t with_comma_ = 0;
};

}  // namespace tuplegrid::cli
