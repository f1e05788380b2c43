// The first two bytes are the flags of an import, and the rest is its file. Every value that comes
// out is valid, and a plan that was made from one row either fails or reads what the best plan
// does.

#include <sys/mman.h>

#include <bitset>
#include <cassert>

#include "cli/import/tuple_file.h"
#include "cli/terminal.h"
#include "engine/value/validity.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"
#include "tuplegrid/text.h"

namespace tuplegrid::fuzz::imports {

using Flags = std::bitset<16>;

cli::FileOptions options_of(Flags flags) {
  cli::FileOptions options{.all_text = flags[2]};
  if (flags[3]) options.null_words = {"NA"};
  if (flags[4]) options.delimiter = flags[5] ? ';' : '\t';
  if (flags[6]) options.header_line = flags[7] ? 2 : 0;
  if (flags[8]) options.first_line = 3, options.last_line = 6;
  if (flags[9]) options.decimal = flags[10] ? cli::Style::decimal_comma : cli::Style::decimal_point;
  if (flags[11]) options.date_order = flags[12] ? cli::Style::day_first : cli::Style::month_first;
  if (flags[13]) options.has_quotes = false;
  if (flags[14]) options.skips_repeated_header = flags[15];
  return options;
}

/// Empty if the file is refused.
std::optional<std::vector<Tuple>> read(cli::TupleFile& file, std::uint64_t surveyed_rows) {
  std::vector<Tuple> tuples;
  const bool is_read = is_accepted<std::runtime_error>([&] {
    const std::vector<Field> fields = file.survey(surveyed_rows).fields;
    file.read([&](const std::vector<FieldView>& tuple, std::uint64_t /*line*/) {
      assert(tuple.size() == fields.size());
      for (std::size_t at = 0; at < fields.size(); ++at) {
        const ValueView value = tuple[at].value;
        assert(value.is_null() || value.type() == fields[at].type);
        assert(engine::flaw_in(value) == nullptr);
      }
      tuples.emplace_back(tuple);
    });
  });
  return is_read ? std::optional(std::move(tuples)) : std::nullopt;
}

void run(std::string_view input) {
  if (input.size() < 2) return;
  const Flags flags = engine::load<std::uint16_t>(input.data());
  const cli::FileOptions options = options_of(flags);
  const auto declared = flags[0] ? items_schema()->definition().fields : std::vector<Field>();
  const cli::Descriptor memory(memfd_create("input", 0), "make a file");
  cli::write_all(memory.get(), input.substr(2));
  is_accepted<std::runtime_error>([&] {
    cli::Progress progress;
    cli::Source source(fmt::format("/proc/self/fd/{}", memory.get()),
                       flags[1] ? "windows-1252" : "", progress);
    const auto file = open_file(source, options, declared);
    const auto hasty = read(*file, 1);
    const auto thorough = read(*file, UINT64_MAX);
    assert(!hasty || hasty == thorough);
  });
}

Inputs seeds() {
  using namespace std::string_literals;
  Inputs files{
      "i,r,s,b,f,d,t,j\n1,1.5,\"a,\"\"b\n\",YQ==,true,2024-02-29,2024-02-29T01:02Z,[1]\n2,,,,,,,",
      "\xef\xbb\xbfsep=;\r\nNr;Preis;Tag\r\n007;1.234,50;31.01.2024\r\n8;-2,5;01.02.2024 10:30\r\n",
      "Title\n\nid\tat\tcost\nkg\t\t$\n1\t1/31/2024 1:05 PM\t$1,200.00\n2\tNA\t5%\nTotal\t\t9",
      "a|a|\n'=1|1e5|yes\na|a|\n x |9223372036854775808|no\n",
      "\xff\xfei\0,\0s\0\n\0001\0,\0\xe9\0\n\0"s,
      "{\"a\": 1, \"b\": \"2024-01-01\"}\n\n{\"a\": 2.5, \"c\": {\"d\": null}}\n{\"A\": \"x\"}"};
  std::string& exported = files.emplace_back();
  for (const std::string& row : item_rows()) exported += to_json(Tuple(items_schema(), row)) + '\n';
  Inputs inputs;
  for (const std::string& file : files)
    inputs.insert(inputs.end(), {"\0\0"s + file, "\1\0"s + file});
  return inputs;
}

const Target target("imports", run, seeds,
                    R"("" "," NA NULL null N/A \N true FALSE yes sep= 1,000 1.000 0,5 1e5 -0 00 € )"
                    R"(Infinity NaN 9007199254740993 2024-01-02 01/02/2024 13/02/24 Jan 12:00 AM )"
                    R"(+01:00 {" ": } [] \u0000 \ud83d)");

}  // namespace tuplegrid::fuzz::imports
