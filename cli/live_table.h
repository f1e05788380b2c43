#pragma once

#include <chrono>
#include <list>
#include <string>
#include <unordered_map>
#include <vector>

#include "cli/screen.h"
#include "tuplegrid/definition.h"
#include "tuplegrid/listener.h"

namespace tuplegrid::cli {

/// A filter's result on one screen, a line an entry, in the order of their keys. Where they don't
/// all fit, those that changed last are shown.
class LiveTable {
 public:
  using Clock = std::chrono::steady_clock;

  LiveTable(const Definition& definition, std::string_view filter);

  void apply(const Event& event, Clock::time_point now);
  std::string draw(TerminalSize size, Clock::time_point now) const;

 private:
  struct Row {
    Entry entry;
    Clock::time_point changed;
  };

  std::vector<const Row*> shown_rows(std::size_t most) const;

  std::string title_;
  std::vector<Field> fields_;
  bool is_bag_;
  std::string_view state_ = "loading";
  /// The latest first.
  std::list<Row> rows_;
  std::unordered_map<std::string, std::list<Row>::iterator> by_key_;
};

}  // namespace tuplegrid::cli
