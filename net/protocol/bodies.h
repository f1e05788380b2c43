#pragma once

#include <cstdint>
#include <string>

#include "browser/ready_set.h"
#include "net/protocol/message.h"
#include "tuplegrid/cluster.h"
#include "tuplegrid/filter.h"

// The bodies of the less frequent messages. Each `decode` throws `protocol`.

namespace tuplegrid::net {

/// Rises with any change to what travels. Both ends must have the same.
inline constexpr std::uint32_t protocol_version = 1;

struct Hello {
  engine::SessionId session = 0;
  /// The shard that the connection is for.
  ShardId shard = 0;
  /// How often the session has reconnected.
  std::uint32_t generation = 0;
  /// In a cluster: the shard's group, and its member, or 0 for any.
  std::string group{};
  MemberId member = 0;
  /// These three go only where there is TLS. The key proves that the session is the sender's own.
  std::string session_key{};
  std::string user{};
  std::string secret{};

  engine::Buffer encode() const;
  static Hello decode(std::string_view bytes);
};

/// The answer to a hello.
struct Welcome {
  std::uint64_t shard_count = 0;
  std::uint64_t max_tuple_bytes = 0;

  engine::Buffer encode() const;
  static Welcome decode(std::string_view bytes);
};

/// Which entries a handle is about, and how it wants them.
struct Selection {
  Filter filter{};
  std::string order_by{};
  browser::BrowserKind kind = browser::BrowserKind::get;
  TimeScope scope = TimeScope::all;
  bool conflate = false;
  /// A query's most entries, a listener's most bytes, or a LOCK browser's lease in nanoseconds.
  std::uint64_t limit = UINT64_MAX;
  /// None, or one for each partition: where it stopped before the partition moved.
  std::vector<std::uint64_t> bookmarks{};

  /// Throws `too_large`.
  engine::Buffer encode() const;
  static Selection decode(std::string_view bytes);
};

struct AlterationOf {
  std::string space;
  Alteration alteration;

  engine::Buffer encode() const;
  static AlterationOf decode(std::string_view bytes);
};

void append_member(engine::Buffer& out, const MemberInfo& member);
MemberInfo read_member(engine::Reader& reader);

engine::Buffer encode_status(const GridStatus& status);
GridStatus decode_status(std::string_view bytes);

struct SpaceCount {
  std::string_view definition;
  std::uint64_t entries = 0;
  std::uint64_t delayed = 0;
  std::uint64_t locked = 0;
  std::uint64_t undeliverable = 0;
  std::uint64_t bytes = 0;
  std::uint64_t changes = 0;

  void append_to(engine::Buffer& out) const;
  static SpaceCount read(engine::Reader& reader);
};

}  // namespace tuplegrid::net
