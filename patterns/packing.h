#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

#include "tuplegrid/patterns/options.h"

namespace tuplegrid::patterns {

/// A few values fit in it with no allocation.
using Packed = fmt::memory_buffer;

/// Appends the value as bytes that show where it ends. Lists of a domain are stored in this form.
void pack(Packed& out, ValueView value);

/// Throws `invalid_tuple` unless the bytes are packed values.
Values unpack(std::string_view bytes);

/// A space's keys in the one form that its entries have them. A caller may say 7 for 7.0, or a date
/// as text, and a local map or a store must not take that for another key.
class KeyShape {
 public:
  explicit KeyShape(const Definition& definition);

  const std::vector<Field>& fields() const { return fields_; }

  /// These throw `invalid_tuple` for what can't be a key of the space.
  Key conform(KeyView key) const;
  std::string packed(KeyView key) const;
  Key key_of(TupleView tuple) const;

 private:
  void check_size(KeyView key) const;
  Value conform_part(std::size_t part, ValueView value) const;

  std::string space_;
  std::vector<Field> fields_;
};

/// Gives the definition, or throws `invalid_argument` if it is that of a bag.
const Definition& require_key(const Definition& definition, std::string_view user);

}  // namespace tuplegrid::patterns
