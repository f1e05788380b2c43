#include "bench/harness/report.h"

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <vector>

namespace tuplegrid::bench {
namespace {

constexpr std::string_view row_format = "{:<22} {:<46} {:>8} {:>8} {:<9} {:>7} {:>6}  {}\n";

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

std::optional<double> target_ratio(const Target& target) { return target.bound ? 1 : target.ratio; }

Verdict judge(const Contest& contest) {
  const Heading& heading = contest.heading();
  Verdict verdict;
  verdict.ours = best(contest, heading.unit, true);
  if (heading.target.bound) {
    verdict.peer = heading.target.bound;
    verdict.peer_name = "bound";
  } else if (const Side* peer = best(contest, heading.unit, false)) {
    verdict.peer = peer->median().value;
    verdict.peer_name = peer->name;
  } else {
    return verdict;
  }
  const double ours = verdict.ours->median().value;
  verdict.ratio = heading.unit.higher_is_better ? ours / *verdict.peer : *verdict.peer / ours;
  const std::optional<double> target = target_ratio(heading.target);
  verdict.result = !target ? "shown" : *verdict.ratio >= *target ? "met" : "missed";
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

void print_table_row(const Contest& contest) {
  const Heading& heading = contest.heading();
  const Verdict verdict = judge(contest);
  fmt::print(row_format, heading.id, heading.work, brief(verdict.ours->median().value),
             brief(verdict.peer), heading.unit.name, brief(verdict.ratio),
             brief(target_ratio(heading.target)), verdict.result);
  const auto print_detail = [](const std::string& text) { fmt::print("{:25}{}\n", "", text); };
  for (const Side& side : contest.sides()) print_detail(describe(side));
  for (const std::string& peer : contest.missing()) print_detail(peer + ": missing");
  for (const std::string& remark : contest.remarks()) print_detail(remark);
}

void print_json(const Contest& contest) {
  const Heading& heading = contest.heading();
  const Verdict verdict = judge(contest);
  std::vector<std::string> sides;
  for (const Side& side : contest.sides()) sides.push_back(json_side(side));
  fmt::print(
      R"({{"id":"{}","ours":{},"peer":{},"peer_name":"{}","unit":"{}","ratio":{},)"
      R"("target":{},"result":"{}","ours_name":"{}","sides":[{}],"missing":{},"remarks":{}}})"
      "\n",
      heading.id, json_number(verdict.ours->median().value), json_number(verdict.peer),
      verdict.peer_name, heading.unit.name, json_number(verdict.ratio),
      json_number(target_ratio(heading.target)), verdict.result, verdict.ours->name,
      fmt::join(sides, ","), json_texts(contest.missing()), json_texts(contest.remarks()));
}

}  // namespace tuplegrid::bench
