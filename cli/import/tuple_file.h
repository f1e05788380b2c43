#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/import/options.h"
#include "cli/import/source.h"
#include "tuplegrid/definition.h"
#include "tuplegrid/tuple.h"

namespace tuplegrid::cli {

/// A file in one of the formats that `import` reads. What is wrong in it fails, naming the line.
class TupleFile {
 public:
  struct Plan {
    std::vector<Field> fields;
    /// What the user should know about how the file is read.
    std::vector<std::string> remarks{};
  };
  using Visit = std::function<void(const std::vector<FieldView>& tuple, std::uint64_t line)>;

  virtual ~TupleFile() = default;

  /// Decides how to read the file from at least so many of its rows. If a later row would have led
  /// to another plan, `read` fails on that row; it never misreads it.
  virtual Plan survey(std::uint64_t rows) = 0;

  /// Gives every tuple, by the last plan. Each lasts only for the call.
  virtual void read(const Visit& visit) = 0;
};

/// `declared` has the fields of the space if it exists, and is empty otherwise.
std::unique_ptr<TupleFile> open_csv(Source& source, const FileOptions& options,
                                    const std::vector<Field>& declared);
std::unique_ptr<TupleFile> open_json_lines(Source& source, const FileOptions& options,
                                           const std::vector<Field>& declared);

}  // namespace tuplegrid::cli
