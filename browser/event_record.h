#pragma once

#include "engine/entry_record.h"
#include "tuplegrid/error.h"
#include "tuplegrid/listener.h"

namespace tuplegrid::browser {

/// An event about an entry, on its way to a listener.
struct EventRecord {
  EventKind kind = EventKind::put;
  engine::EntryRecord entry{};
  engine::Row old{};

  void append_to(engine::Buffer& out) const {
    out.put<std::uint8_t>(static_cast<unsigned>(kind) << 1 | (old ? 1U : 0U));
    entry.append_to(out);
    if (old) out.append(old.bytes());
  }

  static EventRecord read(engine::Reader& reader) {
    const auto header = reader.get<std::uint8_t>();
    const auto kind = static_cast<EventKind>(header >> 1);
    if (kind > EventKind::unseed)
      throw Error(ErrorCode::protocol, "an event is of an unknown kind");
    return {kind, engine::EntryRecord::read(reader),
            (header & 1) != 0 ? read_row(reader) : engine::Row()};
  }
};

}  // namespace tuplegrid::browser
