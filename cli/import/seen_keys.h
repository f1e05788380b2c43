#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/descriptor.h"
#include "cli/import/spool.h"
#include "tuplegrid/definition.h"
#include "tuplegrid/tuple.h"

namespace tuplegrid::cli {

/// Finds two rows with one key. Keys that ascend can't repeat, and cost nothing. Others take 24
/// bytes a row in a temporary file, whatever their size.
class SeenKeys {
 public:
  /// For tuples that have these fields, in order.
  SeenKeys(const std::vector<std::string>& key, const std::vector<Field>& fields);

  /// Each of the key's values is of its declared type. `earlier` has the rows before this one.
  void add(const std::vector<FieldView>& tuple, std::uint64_t line, const Spool& earlier);

  /// Fails on the first of the rows that has the key of an earlier one.
  void refuse_repeats(const Spool& rows) const;

 private:
  /// Equal 128-bit hashes count as equal keys. A chance collision could only refuse a good file.
  struct Seen {
    std::uint64_t high;
    std::uint64_t low;
    std::uint64_t line;
  };
  /// The keys are split by hash, so that one part at a time is searched in memory.
  struct Part {
    std::vector<std::uint64_t> written_blocks;
    std::vector<Seen> last_block;
  };
  struct Repeat {
    std::uint64_t first_line;
    std::uint64_t second_line;
  };

  bool ascends(const std::vector<FieldView>& tuple);
  void remember(const std::vector<FieldView>& tuple, std::uint64_t line);
  std::optional<Repeat> first_repeat(const Part& part, std::size_t expected_keys) const;

  std::vector<std::size_t> positions_;
  std::vector<ValueView> highest_;
  std::vector<std::string> highest_bytes_;
  /// None as long as the keys ascend.
  std::vector<Part> parts_;
  std::optional<Descriptor> file_;
  std::uint64_t blocks_ = 0;
  std::string encoded_;
};

}  // namespace tuplegrid::cli
