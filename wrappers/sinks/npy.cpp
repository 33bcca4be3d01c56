#include <fmt/core.h>

#include <algorithm>
#include <codims/buffer.hpp>
#include <cstring>

#include "wrappers/programs.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/sinks/flat_columns.hpp"
#include "wrappers/sinks/spool.hpp"
#include "wrappers/unicode.hpp"

namespace codims {
namespace {

// How one column is held in a record. A text is as wide as the longest, and a column with a NULL
// is REAL, so blocks are spooled each in its own layout and brought to the widest at the end.
struct Slot {
  Type::Kind kind;
  std::uint32_t size;

  friend bool operator==(const Slot&, const Slot&) = default;
};

using Layout = std::vector<Slot>;

Slot narrowest_slot(Type::Kind kind) {
  return {kind, kind == Type::boolean ? 1U : kind == Type::text ? 4U : 8U};
}

std::size_t record_size(const Layout& layout) {
  std::size_t size = 0;
  for (const Slot slot : layout) size += slot.size;
  return size;
}

Slot slot_for(const FlatColumn& column, std::size_t rows) {
  if (column.kind != Type::text) {
    return narrowest_slot(column.has_null(rows) ? Type::real : column.kind);
  }
  const auto begins_character = [](char c) { return (c & 0xc0) != 0x80; };
  std::ptrdiff_t longest = 1;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto text = column.at<std::string_view>(row);
    if (column.is_null(row) || std::ssize(text) <= longest) continue;
    longest = std::max(longest, std::count_if(text.begin(), text.end(), begins_character));
  }
  return {Type::text, static_cast<std::uint32_t>(longest * 4)};
}

template <class T>
void store(char* out, T value) {
  std::memcpy(out, &value, sizeof value);
}

void store_texts(const FlatColumn& column, std::size_t rows, char* out, std::size_t stride) {
  std::string_view last;
  std::u32string characters;
  for (std::size_t row = 0; row < rows; ++row) {
    if (column.is_null(row)) continue;
    if (const auto text = column.at<std::string_view>(row); text != last) {
      std::optional<std::u32string> decoded = decode_utf8(text);
      if (!decoded) throw Error(ErrorKind::data, fmt::format("\"{}\" is not UTF-8", excerpt(text)));
      characters = std::move(*decoded);
      last = text;
    }
    std::memcpy(out + row * stride, characters.data(), characters.size() * sizeof(char32_t));
  }
}

Buffer<char> zeroed(std::size_t size) {
  Buffer<char> bytes(size);
  std::fill(bytes.begin(), bytes.end(), 0);
  return bytes;
}

Buffer<char> make_records(const std::vector<FlatColumn>& columns, std::size_t rows,
                          const Layout& layout) {
  const std::size_t stride = record_size(layout);
  Buffer<char> records = zeroed(rows * stride);
  char* out = records.data();
  for (std::size_t i = 0; i < layout.size(); out += layout[i++].size) {
    const FlatColumn& column = columns[i];
    if (column.kind == Type::text) {
      store_texts(column, rows, out, stride);
      continue;
    }
    for (std::size_t row = 0; row < rows; ++row) {
      if (layout[i].kind == Type::real)
        store(out + row * stride, column.real_at(row));
      else if (column.kind == Type::integer)
        store(out + row * stride, column.at<std::int64_t>(row));
      else
        store(out + row * stride, column.at<bool>(row));
    }
  }
  return records;
}

Buffer<char> widen(const Buffer<char>& records, const Layout& from, const Layout& to) {
  const std::size_t rows = records.size() / record_size(from);
  Buffer<char> wider = zeroed(rows * record_size(to));
  const char* in = records.data();
  char* out = wider.data();
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < from.size(); in += from[i].size, out += to[i++].size) {
      if (from[i].kind == to[i].kind) {
        std::memcpy(out, in, from[i].size);
      } else {
        std::int64_t value = 0;
        std::memcpy(&value, in, from[i].size);
        store(out, exact_real(value));
      }
    }
  }
  return wider;
}

std::string python_string(std::string_view text) {
  std::string literal = "'";
  for (const char32_t c : decode_utf8(text).value_or(std::u32string(text.begin(), text.end()))) {
    if (c >= ' ' && c <= '~' && c != '\'' && c != '\\')
      literal += static_cast<char>(c);
    else
      literal += fmt::format("\\U{:08x}", static_cast<std::uint32_t>(c));
  }
  return literal + "'";
}

std::string header(const Schema& columns, const Layout& layout, std::size_t rows) {
  std::string fields;
  for (std::size_t i = 0; i < layout.size(); ++i) {
    const Type::Kind kind = layout[i].kind;
    fields += fmt::format("({}, '{}'), ", python_string(columns[i].name),
                          kind == Type::text      ? fmt::format("<U{}", layout[i].size / 4)
                          : kind == Type::real    ? "<f8"
                          : kind == Type::integer ? "<i8"
                                                  : "|b1");
  }
  std::string text =
      fmt::format("{{'descr': [{}], 'fortran_order': False, 'shape': ({},), }}", fields, rows);
  std::string start("\x93NUMPY\x02\x00size", 12);
  constexpr std::size_t alignment = 64;
  text.append(alignment - (start.size() + text.size()) % alignment, ' ').back() = '\n';
  store(&start[8], static_cast<std::uint32_t>(text.size()));
  return start + text;
}

class NpyWriter final : public Writer {
 public:
  NpyWriter(const SinkTarget& target, Runtime& runtime)
      : runtime_(runtime),
        columns_(flat_schema(target.schema)),
        file_(target.path),
        spool_(target.path) {
    for (const Field& column : columns_) layout_.push_back(narrowest_slot(column.type.kind()));
  }

  std::function<void()> prepare(const Batch& rows) override {
    const Batch plain = plain_batch(rows);
    const std::vector<FlatColumn> columns = flat_columns(plain);
    Layout layout;
    for (const FlatColumn& column : columns) layout.push_back(slot_for(column, rows.rows));
    return [this, layout, count = rows.rows, records = make_records(columns, rows.rows, layout)] {
      for (std::size_t i = 0; i < layout.size(); ++i) {
        if (layout[i].kind == Type::real || layout[i].size > layout_[i].size)
          layout_[i] = layout[i];
      }
      rows_ += count;
      spool_.append_value(records.size());
      spool_.append(bytes_of(std::span(layout)));
      spool_.append(bytes_of(records.span()));
    };
  }

  void finish() override {
    file_.write(header(columns_, layout_, rows_));
    Layout layout(layout_.size());
    std::size_t at = 0;
    const auto take = [&](void* out, std::size_t size) {
      spool_.read(at, out, size);
      at += size;
    };
    while (at < spool_.size()) {
      runtime_.check_cancelled();
      std::size_t size = 0;
      take(&size, sizeof size);
      take(layout.data(), layout.size() * sizeof(Slot));
      const Buffer<char> records(size);
      take(records.data(), size);
      file_.write(bytes_of((layout == layout_ ? records : widen(records, layout, layout_)).span()));
    }
    file_.commit();
  }

 private:
  Runtime& runtime_;
  Schema columns_;
  OutputFile file_;
  Spool spool_;
  Layout layout_;
  std::size_t rows_ = 0;
};

}  // namespace

SinkProgram npy_sink() {
  return {{.name = "npy", .traits = {.summary = "A NumPy structured array."}},
          {".npy"},
          [](const SinkTarget& target, Runtime& runtime) {
            return std::make_unique<NpyWriter>(target, runtime);
          }};
}

}  // namespace codims
