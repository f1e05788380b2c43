#include "cli/work/attempt.h"

#include <absl/strings/ascii.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cstring>

#include "cli/terminal.h"
#include "cli/unicode.h"
#include "tuplegrid/text.h"

namespace tuplegrid::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int milliseconds_a_check = 100;
// For what an ended program left running, such as a `tee`, to finish its output.
constexpr std::chrono::seconds grace(1);
constexpr std::size_t most_output_bytes = 2 * default_max_tuple_bytes;
constexpr std::size_t reason_bytes = 4096;

// Unlike a pipe, a file in memory takes input of any size, whether or not the program reads it.
Descriptor input_for(const Lock& job) {
  Descriptor file(memfd_create("job", MFD_CLOEXEC), "make a command's input");
  if (!write_all(file.get(), to_json(job.tuple()) + '\n'))
    fail_with_errno("write a command's input");
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

/// Adds what the pipe holds to the text and gives that part. Closes a pipe that has ended.
std::string_view read_some(Descriptor& pipe, std::string& text) {
  char bytes[64 << 10];
  const ssize_t size = read(pipe.get(), bytes, sizeof bytes);
  if (size < 0) fail_with_errno("read a command's output");
  if (size == 0) pipe.close();
  const std::size_t start = text.size();
  return std::string_view(text.append(bytes, static_cast<std::size_t>(size))).substr(start);
}

void keep_end(std::string& text) {
  if (text.size() <= reason_bytes) return;
  const auto is_inside_character = [](char byte) { return (byte & 0xc0) == 0x80; };
  text.erase(text.begin(),
             std::find_if_not(text.end() - reason_bytes, text.end(), is_inside_character));
}

std::string reason_for(int status, const std::string& errors) {
  const std::string ending = WIFEXITED(status) ? fmt::format("exit status {}", WEXITSTATUS(status))
                                               : fmt::format("signal {} ({})", WTERMSIG(status),
                                                             strsignal(WTERMSIG(status)));
  std::string last_words = printable_lines(errors);
  absl::StripAsciiWhitespace(&last_words);
  keep_end(last_words);
  return last_words.empty() ? ending : ending + ": " + last_words;
}

}  // namespace

std::optional<Attempt> attempt_job(const Program& program, const Lock& job, Output output,
                                   Guard::Place& place, const std::function<bool()>& is_wanted) {
  Pipe out = Pipe::open();
  Pipe error = Pipe::open();
  Process process(program,
                  {fmt::format("TUPLEGRID_DELIVERIES={}", job.entry().value().deliveries()),
                   fmt::format("TUPLEGRID_FENCING_TOKEN={}", job.token())},
                  {input_for(job).get(), output == Output::kept ? out.writing.get() : STDOUT_FILENO,
                   error.writing.get()},
                  place);
  out.writing.close();
  error.writing.close();
  Descriptor life = process.watch();

  Attempt attempt;
  std::string errors;
  auto end = Clock::time_point::max();
  for (;;) {
    pollfd watched[] = {
        {out.reading.get(), POLLIN, 0}, {error.reading.get(), POLLIN, 0}, {life.get(), POLLIN, 0}};
    if (std::ranges::all_of(watched, [](const pollfd& one) { return one.fd < 0; })) break;
    if (!is_wanted()) return std::nullopt;
    const bool is_late = Clock::now() > end;
    TEMP_FAILURE_RETRY(poll(watched, std::size(watched), milliseconds_a_check));
    // However late it is, results that lie in the pipe count.
    if (is_late && watched[0].revents == 0) break;
    if (watched[0].revents != 0) read_some(out.reading, attempt.output);
    if (watched[1].revents != 0) write_all(STDERR_FILENO, read_some(error.reading, errors));
    if (watched[2].revents != 0) {
      life.close();
      end = Clock::now() + grace;
    }
    keep_end(errors);
    if (attempt.output.size() > most_output_bytes) {
      return Attempt{fmt::format("its output is past {} MiB", most_output_bytes >> 20)};
    }
  }
  if (const int status = process.end(); status != 0) attempt.failure = reason_for(status, errors);
  return attempt;
}

}  // namespace tuplegrid::cli
