#include "browser/conflated_queue.h"

#include "browser/page_queue.h"

namespace tuplegrid::browser {

void ConflatedQueue::push(std::string key, const EventRecord& event, engine::Row matched_before) {
  const auto [slot, is_new] = by_key_.try_emplace(key);
  if (is_new) {
    const std::string_view known = matched_before ? matched_before.bytes() : "";
    slot->second = order_.insert(order_.end(), {std::move(key), std::string(known), {}});
  } else {
    bytes_ -= slot->second->bytes();
    order_.splice(order_.end(), order_, slot->second);
  }
  Pending& pending = *slot->second;
  const engine::Row known =
      pending.known_row.empty() ? engine::Row() : engine::Row(pending.known_row.data());
  if (!known && event.kind != EventKind::put && event.kind != EventKind::seed) {
    // The entry came and went unseen.
    order_.pop_back();
    by_key_.erase(slot);
    return;
  }
  scratch_.clear();
  EventRecord{event.kind, event.entry, event.kind >= EventKind::take ? engine::Row() : known}
      .append_to(scratch_);
  pending.record = scratch_.view();
  bytes_ += pending.bytes();
}

engine::Buffer ConflatedQueue::pop() {
  engine::Buffer page;
  for (; !empty() && page.size() < PageQueue::page_bytes; order_.pop_front()) {
    page.append(order_.front().record);
    bytes_ -= order_.front().bytes();
    by_key_.erase(order_.front().key);
  }
  return page;
}

}  // namespace tuplegrid::browser
