#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace tuplegrid::engine {

/// An open file or folder. Every failure throws `disk_failed`, with the path and the cause.
class File {
 public:
  /// `flags` are those of open(2). A new file is for its owner alone.
  File(std::filesystem::path path, int flags);
  File(File&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~File();

  /// Up to `most` bytes from the start.
  std::string read(std::size_t most) const;
  void overwrite(std::string_view bytes) const;
  void sync() const;

  /// Shuts others out of a folder, unless it belongs to one of them.
  void make_private() const;

  /// Keeps other processes, and other Files, from doing the same. False if one has.
  bool try_lock() const;

 private:
  void check(bool succeeded, std::string_view doing) const;

  std::filesystem::path path_;
  int descriptor_;
};

/// Puts a finished file in another's place, so that a crash leaves one or the other.
void move_into_place(const std::filesystem::path& from, const std::filesystem::path& to);

/// The same for a whole file of these bytes.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

/// Removes a file, if it exists.
void remove_file(const std::filesystem::path& path);

/// Makes a folder that only its owner can enter, and its parents, unless it exists.
void make_private_folder(const std::filesystem::path& path);

}  // namespace tuplegrid::engine
