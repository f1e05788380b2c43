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
  /// to another plan, `read` fails on that row; it never misreads it. Only a Flaw is
  /// sure to be there under every plan.
  virtual Plan survey(std::uint64_t rows) = 0;

  /// Gives every tuple, with the last plan's fields in their order. Each lasts only for the call.
  virtual void read(const Visit& visit) = 0;
};

/// A tuple of NULLs, to be filled row after row. Its names belong to the fields.
inline std::vector<FieldView> blank_tuple(const std::vector<Field>& fields) {
  std::vector<FieldView> tuple(fields.size());
  for (std::size_t at = 0; at < fields.size(); ++at) tuple[at].name = fields[at].name;
  return tuple;
}

/// Eight bytes for each value, and those of its text.
inline std::size_t rough_size(const std::vector<FieldView>& tuple) {
  std::size_t size = tuple.size() * sizeof(std::int64_t);
  for (const auto& [name, value] : tuple)
    size += has_bytes(value.type()) ? value.bytes().size() : 0;
  return size;
}

/// Tells the format by the content. `declared` has the fields of the space if it exists, and is
/// empty otherwise. The arguments must outlive the file.
std::unique_ptr<TupleFile> open_file(Source& source, const FileOptions& options,
                                     const std::vector<Field>& declared);
std::unique_ptr<TupleFile> open_csv(Source& source, const FileOptions& options,
                                    const std::vector<Field>& declared);
std::unique_ptr<TupleFile> open_json_lines(Source& source, const FileOptions& options,
                                           const std::vector<Field>& declared);

}  // namespace tuplegrid::cli
