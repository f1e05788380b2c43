// A row is its line, then for each value its type, its number or size, and its bytes if it has any.

#include "cli/import/spool.h"

#include <algorithm>
#include <cstring>

#include "cli/import/temporary_file.h"

namespace tuplegrid::cli {
namespace {

constexpr std::size_t bytes_a_block = std::size_t{128} << 10;

template <class T>
void store(char*& to, T value) {
  std::memcpy(to, &value, sizeof value);
  to += sizeof value;
}

template <class T>
T load(const char*& from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  from += sizeof value;
  return value;
}

void read_block(std::string_view block, std::vector<FieldView>& tuple,
                const TupleFile::Visit& visit) {
  for (const char* from = block.begin(); from != block.end();) {
    const auto line = load<std::uint64_t>(from);
    for (FieldView& field : tuple) {
      const auto type = load<Type>(from);
      const auto number = load<std::int64_t>(from);
      if (has_bytes(type)) {
        field.value = ValueView::of_bytes(type, {from, from + number});
        from += number;
      } else {
        field.value = ValueView::of_number(type, number);
      }
    }
    visit(tuple, line);
  }
}

}  // namespace

Spool::Spool(std::vector<Field> fields)
    : fields_(std::move(fields)), file_(temporary_file()), block_(bytes_a_block) {}

void Spool::add(const std::vector<FieldView>& tuple, std::uint64_t line) {
  const std::size_t size = sizeof line + tuple.size() * sizeof(Type) + rough_size(tuple);
  if (block_size_ + size > block_.size()) {
    append(file_, {block_.data(), block_size_});
    block_sizes_.push_back(std::exchange(block_size_, 0));
    block_.resize(std::max(block_.size(), size));
  }
  char* to = block_.data() + block_size_;
  store(to, line);
  for (const auto& [name, value] : tuple) {
    store(to, value.type());
    store(to, value.number());
    if (has_bytes(value.type())) to += value.bytes().copy(to, value.bytes().size());
  }
  block_size_ += size;
  ++rows_;
}

void Spool::read(const TupleFile::Visit& visit) const {
  std::vector<FieldView> tuple = blank_tuple(fields_);
  std::vector<char> block(block_.size());
  std::uint64_t offset = 0;
  for (const std::size_t size : block_sizes_) {
    read_back(file_, offset, {block.data(), size});
    offset += size;
    read_block({block.data(), size}, tuple, visit);
  }
  read_block({block_.data(), block_size_}, tuple, visit);
}

}  // namespace tuplegrid::cli
