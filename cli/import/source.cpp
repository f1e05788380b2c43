#include "cli/import/source.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "cli/import/temporary_file.h"
#include "cli/lines.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t bytes_a_read = std::size_t{32} << 10;

std::size_t bytes_read(ssize_t result) {
  if (result < 0) fail_with_errno("read it");
  return static_cast<std::size_t>(result);
}

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) fail_with_errno("read it");
  return status;
}

}  // namespace

Source::Source(const std::string& path, const std::string& encoding, Progress& progress)
    : file_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY), "open it"),
      progress_(progress),
      buffer_(bytes_a_read, '\0') {
  use(path != "-" && S_ISREG(status_of(file_).st_mode) ? std::move(file_) : copy_stream());
  const std::string_view start = read();
  if (start.starts_with("PK\3\4") || start.starts_with("\x1f\x8b")) {
    fail("this is a workbook or an archive; save or unpack it as CSV first");
  }
  if (!encoding.empty()) {
    use(decode(encoding));
  } else if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    use(decode("UTF-16"));
  }
  rewind();
  if (read().starts_with(byte_order_mark)) start_ = byte_order_mark.size();
  rewind();
}

std::string_view Source::read() {
  progress_.show(offset_, end_);
  const std::size_t wanted = std::min<std::uint64_t>(buffer_.size(), end_ - offset_);
  const std::size_t size =
      bytes_read(pread(file_.get(), buffer_.data(), wanted, static_cast<off_t>(offset_)));
  if (size == 0 && wanted > 0) fail("the file shrank while it was read");
  offset_ += size;
  return {buffer_.data(), size};
}

void Source::use(Descriptor file) {
  file_ = std::move(file);
  end_ = static_cast<std::uint64_t>(status_of(file_).st_size);
  rewind();
}

Descriptor Source::copy_stream() {
  Descriptor copy = temporary_file();
  while (const std::size_t size = bytes_read(::read(file_.get(), buffer_.data(), buffer_.size()))) {
    append(copy, {buffer_.data(), size});
  }
  return copy;
}

Descriptor Source::decode(const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    fail("{} is not an encoding; `iconv -l` lists them", excerpt(encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> decoder(opened, iconv_close);
  Descriptor copy = temporary_file();
  std::string decoded(bytes_a_read, '\0');
  std::uint64_t line = 1;
  for (rewind(); offset_ < end_;) {
    std::size_t unread = read().size();
    const bool is_last = offset_ == end_;
    char* from = buffer_.data();
    char* to = decoded.data();
    std::size_t room = decoded.size();
    const bool stopped = iconv(decoder.get(), &from, &unread, &to, &room) == SIZE_MAX;
    const bool invalid = stopped && (errno == EILSEQ || (errno == EINVAL && is_last));
    line += static_cast<std::uint64_t>(std::count(decoded.data(), to, '\n'));
    if (invalid)
      fail("line {} is not {}; give the file's encoding with --encoding", line, encoding);
    append(copy, {decoded.data(), to});
    offset_ -= unread;
  }
  return copy;
}

}  // namespace tuplegrid::cli
