#include "bench/report.h"

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <vector>

namespace tuplegrid::bench {
namespace {

constexpr std::string_view row_format = "{:<16} {:<46} {:>8} {:>8} {:<9} {:>7} {:>6}  {}\n";

struct Verdict {
  const Side* ours = nullptr;
  std::optional<double> peer;
  std::string peer_name = "missing";
  std::optional<double> ratio;
  std::string_view result = "no peer";
};

const Side* best(const Contest& contest, Unit unit, bool ours) {
  const Side* best = nullptr;
  for (const Side& side : contest.sides()) {
    if (side.ours != ours) continue;
    if (best == nullptr || (side.median().value > best->median().value) == unit.higher_is_better) {
      best = &side;
    }
  }
  return best;
}

Verdict judge(const Benchmark& benchmark, const Contest& contest) {
  Verdict verdict;
  verdict.ours = best(contest, benchmark.unit, true);
  if (benchmark.target.bound) {
    verdict.peer = benchmark.target.bound;
    verdict.peer_name = "bound";
  } else if (const Side* peer = best(contest, benchmark.unit, false)) {
    verdict.peer = peer->median().value;
    verdict.peer_name = peer->name;
  } else {
    return verdict;
  }
  const double ours = verdict.ours->median().value;
  verdict.ratio = benchmark.unit.higher_is_better ? ours / *verdict.peer : *verdict.peer / ours;
  verdict.result = *verdict.ratio >= benchmark.target.ratio ? "met" : "missed";
  return verdict;
}

/// Three digits, as in 1.36M.
std::string brief(std::optional<double> value) {
  if (!value) return "-";
  for (const std::string_view suffix : {"", "k", "M"}) {
    if (*value < 999.5) return fmt::format("{:.3g}{}", *value, suffix);
    *value /= 1000;
  }
  return fmt::format("{:.3g}G", *value);
}

std::string describe(const Side& side) {
  const Sample& median = side.median();
  std::string text =
      fmt::format("{}: {} ({} to {})", side.name, brief(median.value),
                  brief(side.samples.front().value), brief(side.samples.back().value));
  if (median.cpu_microseconds)
    text += fmt::format(", CPU {} µs each", brief(median.cpu_microseconds));
  if (median.server_share) text += fmt::format(", server {:.0f}% busy", 100 * *median.server_share);
  if (median.worst_microseconds)
    text += fmt::format(", worst {} µs", brief(median.worst_microseconds));
  return text;
}

std::string json_number(std::optional<double> value) {
  return value && std::isfinite(*value) ? fmt::format("{:.6g}", *value) : "null";
}

/// Names and remarks are the benchmarks' own words, with nothing in them to escape.
std::string json_texts(const std::vector<std::string>& texts) {
  return texts.empty() ? "[]" : fmt::format(R"(["{}"])", fmt::join(texts, R"(",")"));
}

std::string json_side(const Side& side) {
  const Sample& median = side.median();
  return fmt::format(
      R"({{"name":"{}","median":{},"low":{},"high":{},"cpu_us":{},"server_share":{},"worst_us":{}}})",
      side.name, json_number(median.value), json_number(side.samples.front().value),
      json_number(side.samples.back().value), json_number(median.cpu_microseconds),
      json_number(median.server_share), json_number(median.worst_microseconds));
}

}  // namespace

void print_table_header() {
  fmt::print(row_format, "Id", "Work", "Ours", "Peer", "Unit", "Ratio", "Target", "Result");
}

void print_table_row(const Benchmark& benchmark, const Contest& contest) {
  const Verdict verdict = judge(benchmark, contest);
  fmt::print(row_format, benchmark.id, benchmark.work, brief(verdict.ours->median().value),
             brief(verdict.peer), benchmark.unit.name, brief(verdict.ratio),
             brief(benchmark.target.ratio), verdict.result);
  const auto print_detail = [](const std::string& text) { fmt::print("{:19}{}\n", "", text); };
  for (const Side& side : contest.sides()) print_detail(describe(side));
  for (const std::string& peer : contest.missing()) print_detail(peer + ": missing");
  for (const std::string& remark : contest.remarks()) print_detail(remark);
}

void print_json(const Benchmark& benchmark, const Contest& contest) {
  const Verdict verdict = judge(benchmark, contest);
  std::vector<std::string> sides;
  for (const Side& side : contest.sides()) sides.push_back(json_side(side));
  fmt::print(
      R"({{"id":"{}","ours":{},"peer":{},"peer_name":"{}","unit":"{}","ratio":{},)"
      R"("target":{},"result":"{}","ours_name":"{}","sides":[{}],"missing":{},"remarks":{}}})"
      "\n",
      benchmark.id, json_number(verdict.ours->median().value), json_number(verdict.peer),
      verdict.peer_name, benchmark.unit.name, json_number(verdict.ratio), benchmark.target.ratio,
      verdict.result, verdict.ours->name, fmt::join(sides, ","), json_texts(contest.missing()),
      json_texts(contest.remarks()));
}

}  // namespace tuplegrid::bench
