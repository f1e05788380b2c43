#include "tuplegrid/browser.h"

#include "net/client/browser_client.h"
#include "net/client/held_lock.h"
#include "net/client/query_client.h"

namespace tuplegrid {
namespace {

template <class Item>
Item to_item(const std::shared_ptr<net::SpaceClient>& space, const net::Outcome& outcome) {
  if constexpr (std::same_as<Item, Lock>) {
    return net::HeldLock::grant(space, outcome);
  } else {
    return outcome.entry.to_entry(space->schema());
  }
}

}  // namespace

template <class Item>
BasicBrowser<Item>::BasicBrowser(std::unique_ptr<net::BrowserClient> client)
    : client_(std::move(client)) {}
template <class Item>
BasicBrowser<Item>::BasicBrowser(BasicBrowser&& other) noexcept = default;
template <class Item>
BasicBrowser<Item>& BasicBrowser<Item>::operator=(BasicBrowser&& other) noexcept = default;
template <class Item>
BasicBrowser<Item>::~BasicBrowser() = default;

template <class Item>
std::optional<Item> BasicBrowser<Item>::next() {
  return next(client_->timeout());
}

template <class Item>
std::optional<Item> BasicBrowser<Item>::next(Duration timeout) {
  std::optional<Item> item;
  client_->next(1, timeout, [&](const net::Outcome& outcome) {
    item.emplace(to_item<Item>(client_->space(), outcome));
  });
  return item;
}

template <class Item>
std::vector<Item> BasicBrowser<Item>::next_batch(std::size_t limit) {
  return next_batch(limit, client_->timeout());
}

template <class Item>
std::vector<Item> BasicBrowser<Item>::next_batch(std::size_t limit, Duration timeout) {
  std::vector<Item> items;
  items.reserve(std::min<std::size_t>(limit, 256));
  client_->next(limit, timeout, [&](const net::Outcome& outcome) {
    items.push_back(to_item<Item>(client_->space(), outcome));
  });
  return items;
}

template <class Item>
void BasicBrowser<Item>::close() {
  if (client_) client_->close();
}

template class BasicBrowser<Entry>;
template class BasicBrowser<Lock>;

Cursor::Cursor(std::unique_ptr<net::QueryClient> client) : client_(std::move(client)) {}
Cursor::Cursor(Cursor&& other) noexcept = default;
Cursor& Cursor::operator=(Cursor&& other) noexcept = default;
Cursor::~Cursor() = default;

std::optional<Entry> Cursor::next() { return client_->next(); }

std::vector<Entry> Cursor::to_vector() {
  std::vector<Entry> entries;
  for (Entry& entry : *this) entries.push_back(std::move(entry));
  return entries;
}

}  // namespace tuplegrid
