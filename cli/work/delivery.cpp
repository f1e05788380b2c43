#include "cli/work/delivery.h"

#include <thread>

#include "cli/lines.h"
#include "cli/unicode.h"
#include "cli/work/attempt.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

constexpr std::chrono::milliseconds pause_between_commits(200);

void put_lines(Transaction& transaction, const Results& results, std::string_view output) {
  Lines lines([&] { return std::exchange(output, {}); });
  while (const auto line = lines.next()) {
    try {
      transaction.put(results.space, from_json(*line, results.definition));
    } catch (const Error& error) {
      throw Error(error.code(), fmt::format("line {}: {}", lines.number(), error.what()));
    }
  }
}

}  // namespace

Delivery::Delivery(const Grid& grid, Lock job, Duration lease)
    : grid_(grid), job_(std::move(job)), lease_(lease), session_(grid.session_id()) {}

void Delivery::carry_out(const Program& program, const std::optional<Results>& results,
                         Guard::Place& place, const std::stop_token& stop) {
  try {
    const auto attempt = attempt_job(program, job_, results ? Output::kept : Output::passed_on,
                                     place, [this] { return !loss(); });
    if (!attempt) return tell(fmt::format("was stopped, since {}.", loss().value()));
    if (attempt->failure) return fail_job(*attempt->failure);
    complete(results, attempt->output, stop);
  } catch (const Error& error) {
    using enum ErrorCode;
    if (is_one_of(error, {lock_lost, session_lost, unavailable, disk_failed})) {
      return tell(fmt::format("lost its lock, and this run doesn't count: {}", error.what()));
    }
    if (error.code() == outcome_unknown) {
      return tell(fmt::format("will come again unless its end was stored: {}", error.what()));
    }
    job_.release();
    throw;
  } catch (const std::exception&) {
    job_.release();
    throw;
  }
}

std::optional<std::string_view> Delivery::loss() const {
  if (grid_.session_id() != session_) return "its lock ended with the session";
  if (std::chrono::steady_clock::now() - start_ > lease_) return "its lease ran out";
  return std::nullopt;
}

void Delivery::complete(const std::optional<Results>& results, std::string_view output,
                        const std::stop_token& stop) {
  for (bool is_first = true;; is_first = false) {
    try {
      Transaction done = grid_.transaction();
      done.complete(job_);
      if (results) put_lines(done, *results, output);
      return done.commit();
    } catch (const Error& error) {
      using enum ErrorCode;
      if (results && is_one_of(error, {invalid_tuple, too_large})) {
        return fail_job(
            fmt::format("its output doesn't fit {}: {}", results->space.name(), error.what()));
      }
      if (!is_one_of(error, {full, conflict, locked, disk_failed})) throw;
      if (stop.stop_requested()) return job_.release();
      if (is_first) tell(fmt::format("waits to store its results: {}", error.what()));
      std::this_thread::sleep_for(pause_between_commits);
    }
  }
}

void Delivery::fail_job(std::string_view reason) {
  job_.fail(reason);
  // All of standard error has been passed on already.
  tell(fmt::format("failed on delivery {}: {}", job_.entry().value().deliveries(),
                   leading_columns(printable(reason.substr(0, reason.find('\n'))), 200)));
}

void Delivery::tell(std::string_view news) const {
  say("Job {} {}", to_json(job_.entry().value().key()), news);
}

}  // namespace tuplegrid::cli
