#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "patterns/deadline.h"
#include "patterns/packing.h"
#include "tuplegrid/patterns/backing_store.h"
#include "tuplegrid/text.h"

namespace tuplegrid::patterns {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_file_name_bytes = 255;
// No key's file starts with a dot.
constexpr const char* draft_name = ".draft";

// All but letters, digits, `-` and `_` is escaped, so a name has no slash, and no dot or comma but
// those that are added here.
std::string file_name(const Key& key) {
  std::string name;
  for (const Value& part : key) {
    if (&part != key.data()) name += ',';
    const std::string text = to_text(part);
    if (text.empty()) name += '%';
    for (const char byte : text) {
      const auto letter = static_cast<char>(byte | 0x20);
      const bool is_plain = (letter >= 'a' && letter <= 'z') || (byte >= '0' && byte <= '9') ||
                            byte == '-' || byte == '_';
      name += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", std::uint8_t(byte));
    }
  }
  return name + ".json";
}

class Descriptor {
 public:
  explicit Descriptor(long number) : number_(static_cast<int>(number)) {}
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  operator int() const { return number_; }

 private:
  int number_;
};

class FolderStore final : public BackingStore {
 public:
  FolderStore(const std::filesystem::path& folder, const Definition& definition)
      : folder_(absolute(folder)), definition_(require_key(definition, "a backing store")) {
    std::error_code failure;
    create_directories(folder_, failure);
    if (failure) fail("", failure);
  }

  std::optional<Tuple> load(const Key& key) override {
    const std::string name = file_name(key);
    if (name.size() > max_file_name_bytes) return std::nullopt;
    // A folder that is missing is a failure, not the absence of every key.
    const Descriptor folder = open_folder();
    const int number = openat(folder, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (number < 0 && errno == ENOENT) return std::nullopt;
    const Descriptor file(checked(number, name));
    std::string json;
    std::array<char, 65536> piece;
    while (const long size = checked(read(file, piece.data(), piece.size()), name)) {
      json.append(piece.data(), size);
    }
    try {
      return from_json(json, definition_);
    } catch (const Error& error) {
      throw Error(error.code(), fmt::format("{}: {}", (folder_ / name).string(), error.what()));
    }
  }

  void save(const Collect& collect) override {
    const Descriptor folder = open_folder();
    lock(folder);
    for (const StoreWrite& write : collect()) {
      const std::string name = file_name(write.key);
      write.tuple ? replace(folder, name, to_json(*write.tuple) + '\n') : remove(folder, name);
    }
    checked(fsync(folder), "");
  }

  void check(const Key& key) const override {
    if (file_name(key).size() <= max_file_name_bytes) return;
    throw Error(ErrorCode::too_large,
                fmt::format("the key {:.40}… is too long for the name of a file", to_json(key)));
  }

 private:
  [[noreturn]] void fail(std::string_view name, std::error_code why) const {
    throw Error(ErrorCode::disk_failed,
                fmt::format("{}: {}", (folder_ / name).string(), why.message()));
  }

  long checked(long result, std::string_view name) const {
    if (result < 0) fail(name, {errno, std::system_category()});
    return result;
  }

  Descriptor open_folder() const {
    return Descriptor(checked(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), ""));
  }

  // A blocking `flock` has no timeout, and its holder may be frozen.
  void lock(const Descriptor& folder) const {
    for (const Deadline deadline(5s); flock(folder, LOCK_EX | LOCK_NB) != 0; pause({}, 2ms)) {
      if (errno != EWOULDBLOCK) checked(-1, "");
      if (deadline.left() > no_wait) continue;
      throw Error(ErrorCode::unavailable, folder_.string() + " is locked by another saver");
    }
  }

  void replace(const Descriptor& folder, const std::string& name, std::string_view text) const {
    remove(folder, draft_name);
    const Descriptor draft(
        checked(openat(folder, draft_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), name));
    while (!text.empty()) text.remove_prefix(checked(write(draft, text.data(), text.size()), name));
    checked(fdatasync(draft), name);
    checked(renameat(folder, draft_name, folder, name.c_str()), name);
  }

  void remove(const Descriptor& folder, const std::string& name) const {
    if (unlinkat(folder, name.c_str(), 0) != 0 && errno != ENOENT) checked(-1, name);
  }

  const std::filesystem::path folder_;
  const Definition definition_;
};

}  // namespace

std::shared_ptr<BackingStore> folder_store(const std::filesystem::path& folder,
                                           const Definition& definition) {
  if (folder.empty()) throw Error(ErrorCode::invalid_argument, "a folder store needs a folder");
  return std::make_shared<FolderStore>(folder, definition);
}

}  // namespace tuplegrid::patterns
