#include "engine/history.h"

#include <algorithm>
#include <bit>

namespace tuplegrid::engine {
namespace {

constexpr std::size_t first_page_bytes = 512;
constexpr std::size_t largest_page_bytes = std::size_t{16} << 10;

struct Header {
  Version version;
  SpaceId space;
  std::uint32_t deliveries;
  EffectKind kind;
  bool has_before;
  bool has_after;
  std::array<char, 5> padding{};
};

/// Pages come in few sizes, so that the room which one leaves in the heap fits a later one.
std::size_t page_size(std::size_t least) {
  if (least <= largest_page_bytes) return std::bit_ceil(least);
  return (least + largest_page_bytes - 1) / largest_page_bytes * largest_page_bytes;
}

std::string_view bytes_of(Row row) { return row ? row.bytes() : std::string_view(); }

std::pair<SpaceId, ValueChange> read_record(Reader& reader) {
  const auto header = reader.get<Header>();
  const Row before = header.has_before ? read_row(reader) : Row();
  const Row after = header.has_after ? read_row(reader) : Row();
  return {header.space, {header.kind, header.version, header.deliveries, before, after}};
}

}  // namespace

void History::record(PartitionId partition, SpaceId space, const ValueChange& change) {
  Part& part = parts_[partition];
  const std::string_view before = bytes_of(change.before);
  const std::string_view after = bytes_of(change.after);
  const std::size_t bytes = sizeof(Header) + before.size() + after.size();
  if (bytes > limit_bytes_ / 4) return restart(partition, change.version);
  const Buffer* const open = part.pages.empty() ? nullptr : &part.pages.back().records;
  if (open == nullptr || open->size() + bytes > open->capacity()) add_page(part, bytes);
  Page& page = part.pages.back();
  page.last = std::max(page.last, change.version);
  page.records.put(Header{change.version, space, change.deliveries, change.kind, !before.empty(),
                          !after.empty()});
  page.records.append(before);
  page.records.append(after);
  // The partition's next record comes much later, and would wait for each of these lines.
  const std::size_t end = std::min(page.records.size() + std::min<std::size_t>(bytes, 448) + 64,
                                   page.records.capacity());
  for (std::size_t at = page.records.size(); at < end; at += 64) prefetch(page.records.data() + at);
}

// The fullest partition gives way, so that one whose primary has died keeps what it has.
void History::add_page(Part& part, std::size_t bytes) {
  bytes = page_size(std::max(bytes, std::clamp(part.bytes, first_page_bytes, largest_page_bytes)));
  Buffer records;
  while (bytes_ > 0 && bytes_ + bytes > limit_bytes_) {
    const bool has_its_share = part.bytes > limit_bytes_ / 2;
    records =
        forget_oldest(has_its_share ? part : *std::ranges::max_element(parts_, {}, &Part::bytes));
  }
  if (records.capacity() != bytes) records = Buffer();
  records.clear();
  records.reserve(bytes);
  part.bytes += records.capacity();
  bytes_ += records.capacity();
  part.pages.push_back({std::move(records)});
}

Buffer History::forget_oldest(Part& part) {
  Page page = std::move(part.pages.front());
  part.pages.pop_front();
  part.forgotten = std::max(part.forgotten, page.last);
  part.bytes -= page.records.capacity();
  bytes_ -= page.records.capacity();
  return std::move(page.records);
}

void History::restart(PartitionId partition, Version version) {
  Part& part = parts_[partition];
  while (!part.pages.empty()) forget_oldest(part);
  part.forgotten = version;
}

void History::append_latest(PartitionId partition, Buffer& out) const {
  const Part& part = parts_[partition];
  auto first = part.pages.end();
  for (std::size_t bytes = 0; first != part.pages.begin(); --first) {
    if ((bytes += std::prev(first)->records.size()) > 2 * largest_page_bytes) break;
  }
  Version forgotten = part.forgotten;
  for (auto page = part.pages.begin(); page != first; ++page)
    forgotten = std::max(forgotten, page->last);
  out.put(forgotten);
  for (; first != part.pages.end(); ++first) out.append(first->records.view());
}

void History::adopt(PartitionId partition, std::string_view latest) {
  Reader reader(latest);
  restart(partition, reader.get<Version>());
  while (!reader.empty()) {
    const auto [space, change] = read_record(reader);
    record(partition, space, change);
  }
}

bool History::recall(PartitionId partition, SpaceId space, Version since,
                     std::vector<ValueChange>& changes) const {
  const Part& part = parts_[partition];
  if (since < part.forgotten) return false;
  for (const Page& page : part.pages) {
    for (Reader reader(page.records.view()); page.last > since && !reader.empty();) {
      const auto [its_space, change] = read_record(reader);
      if (its_space == space && change.version > since) changes.push_back(change);
    }
  }
  return true;
}

}  // namespace tuplegrid::engine
