#include "cli/loader.h"

#include <memory>
#include <utility>

#include "cli/message.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t tuples_a_batch = 4096;
constexpr std::size_t bytes_a_batch = std::size_t{1} << 20;
// The grid can apply one batch while it syncs another and a third arrives.
constexpr std::size_t batches_under_way = 3;

}  // namespace

void Loader::put(TupleView tuple, std::uint64_t line, std::size_t bytes) {
  batch_.put(tuple, options_);
  lines_.push_back(line);
  bytes_ += bytes;
  if (lines_.size() == tuples_a_batch || bytes_ >= bytes_a_batch) send();
}

void Loader::finish() {
  if (!lines_.empty()) send();
  while (!sent_.empty()) await_oldest();
}

void Loader::send() {
  if (sent_.size() == batches_under_way) await_oldest();
  auto results = std::make_shared<std::promise<std::vector<Result>>>();
  auto awaited = results->get_future();
  batch_.run([results](std::vector<Result> done) { results->set_value(std::move(done)); });
  sent_.push_back({std::move(awaited), std::exchange(lines_, {})});
  bytes_ = 0;
}

void Loader::await_oldest() {
  Sent oldest = std::move(sent_.front());
  sent_.pop_front();
  for (std::size_t at = 0; const Result& result : oldest.results.get()) {
    if (result.error) {
      fail("line {}: {}\nThe grid stored the {} before that line, and may have stored some after.",
           oldest.lines[at], result.error->what(), counted(acknowledged_, "tuple"));
    }
    ++at;
    ++acknowledged_;
  }
}

}  // namespace tuplegrid::cli
