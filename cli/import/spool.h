#pragma once

#include <cstdint>
#include <vector>

#include "cli/descriptor.h"
#include "cli/import/tuple_file.h"

namespace tuplegrid::cli {

/// Keeps checked rows in a temporary file. What is written to the grid is then just what was
/// checked, and nothing is parsed twice.
class Spool {
 public:
  explicit Spool(std::vector<Field> fields);

  /// The tuple has a value for each field, in order.
  void add(const std::vector<FieldView>& tuple, std::uint64_t line);
  std::uint64_t size() const { return rows_; }

  void read(const TupleFile::Visit& visit) const;

 private:
  std::vector<Field> fields_;
  Descriptor file_;
  /// The file is these blocks, each of whole rows. The last rows are still in `block_`.
  std::vector<std::size_t> block_sizes_;
  std::vector<char> block_;
  std::size_t block_size_ = 0;
  std::uint64_t rows_ = 0;
};

}  // namespace tuplegrid::cli
