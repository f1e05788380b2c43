#include "cli/loader.h"

#include <algorithm>
#include <memory>

#include "cli/message.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t tuples_a_batch = 4096;
constexpr std::size_t bytes_a_batch = std::size_t{1} << 20;

}  // namespace

void Loader::put(TupleView tuple, std::uint64_t line, std::size_t bytes) {
  batch_.put(tuple);
  lines_.push_back(line);
  bytes_ += bytes;
  if (lines_.size() == tuples_a_batch || bytes_ >= bytes_a_batch) send();
}

void Loader::finish() {
  if (!lines_.empty()) send();
  await_sent();
}

void Loader::send() {
  await_sent();
  auto results = std::make_shared<std::promise<std::vector<Result>>>();
  sent_ = results->get_future();
  batch_.run([results](std::vector<Result> done) { results->set_value(std::move(done)); });
  sent_lines_.swap(lines_);
  lines_.clear();
  bytes_ = 0;
}

void Loader::await_sent() {
  if (!sent_.valid()) return;
  const std::vector<Result> results = sent_.get();
  const auto failed = [](const Result& result) { return result.error.has_value(); };
  acknowledged_ +=
      results.size() - static_cast<std::size_t>(std::ranges::count_if(results, failed));
  if (const auto first = std::ranges::find_if(results, failed); first != results.end()) {
    fail("line {}: {}\nThe grid acknowledged {}, with all that come before this line.",
         sent_lines_[static_cast<std::size_t>(first - results.begin())], first->error->what(),
         counted(acknowledged_, "tuple"));
  }
}

}  // namespace tuplegrid::cli
