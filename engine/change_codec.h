#pragma once

// Changes as bytes: what the journal stores. docs/storage.md has the layout.

#include <memory>
#include <string_view>
#include <vector>

#include "engine/store.h"

namespace tuplegrid::engine {

/// Appends the change, less its origin.
void append_change(Buffer& out, const Change& change);

/// Appends the change that puts an entry back as it is now, with its own version.
void append_entry(Buffer& out, SpaceId space, const Stored& stored, const Extras& extras);

/// Appends a change with no effects, which says that the version may have been given out.
void append_version_mark(Buffer& out, Version version);

/// Appends what a copy of the store needs besides its entries: its definitions, and how far its
/// versions and its spaces' ids have come.
void append_outline(Buffer& out, const Store& store);

/// A change that was read from bytes, into which it points. The key of a put is not set, since it
/// takes the space's schema to find it.
class DecodedChange {
 public:
  /// Throws `protocol`.
  void read(Reader& reader);

  const Change& change() const { return change_; }
  std::span<Effect> effects() { return effects_; }

 private:
  Change change_;
  std::vector<Effect> effects_;
  std::vector<std::unique_ptr<std::shared_ptr<const Schema>>> schemas_;
};

}  // namespace tuplegrid::engine
