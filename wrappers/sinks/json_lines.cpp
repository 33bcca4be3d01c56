#include <fmt/core.h>

#include <cmath>
#include <codims/text.hpp>

#include "wrappers/programs.hpp"
#include "wrappers/sinks/flat_columns.hpp"
#include "wrappers/sinks/text_writer.hpp"

namespace codims {
namespace {

constexpr std::size_t escape_growth = 6;

char* write_string(char* out, std::string_view text) {
  *out++ = '"';
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ') {
      out = fmt::format_to(out, "\\u{:04x}", static_cast<int>(c));
      continue;
    }
    if (c == '"' || c == '\\') *out++ = '\\';
    *out++ = c;
  }
  *out++ = '"';
  return out;
}

// What stands before each value of a line.
std::vector<std::string> keys_of(const Schema& columns) {
  std::vector<std::string> keys;
  for (const Field& column : columns) {
    std::string key(escape_growth * column.name.size() + 4, ',');
    char* end = write_string(key.data() + (keys.empty() ? 0 : 1), column.name);
    *end++ = ':';
    keys.emplace_back(key.data(), end);
  }
  return keys;
}

class JsonLinesWriter final : public TextWriter {
 public:
  JsonLinesWriter(const std::string& path, std::vector<std::string> keys)
      : TextWriter(path, {}, line_room(keys), escape_growth), keys_(std::move(keys)) {}

 private:
  static std::size_t line_room(const std::vector<std::string>& keys) {
    std::size_t room = number_room;
    for (const std::string& key : keys) room += key.size() + 3 * number_room;
    return room;
  }

  // JSON has no word for NaN or infinity, but parsers read a number too large as the latter.
  static char* write_number(char* out, double value) {
    if (std::isfinite(value)) return write_real(out, value);
    return write_bytes(out, std::isnan(value) ? "null" : value > 0 ? "1e999" : "-1e999");
  }

  static char* write_value(char* out, const Column& column, std::size_t row) {
    if (column.is_null(row)) return write_bytes(out, "null");
    switch (column.type().kind()) {
      case Type::integer: return write_integer(out, column.values<std::int64_t>()[row]);
      case Type::real: return write_number(out, column.values<double>()[row]);
      case Type::text: return write_string(out, column.values<std::string_view>()[row]);
      case Type::boolean: return write_bytes(out, column.values<bool>()[row] ? "true" : "false");
      default: break;
    }
    const Vec3 vector = column.values<Vec3>()[row];
    for (std::size_t axis = 0; axis < 3; ++axis) {
      *out++ = axis == 0 ? '[' : ',';
      out = write_number(out, vector[axis]);
    }
    return write_bytes(out, "]");
  }

  char* write_lines(const Batch& rows, char* out) const override {
    for (std::size_t row = 0; row < rows.rows; ++row) {
      *out++ = '{';
      for (std::size_t i = 0; i < keys_.size(); ++i) {
        out = write_value(write_bytes(out, keys_[i]), rows[i], row);
      }
      out = write_bytes(out, "}\n");
    }
    return out;
  }

  std::vector<std::string> keys_;
};

}  // namespace

SinkProgram json_lines_sink() {
  return {{.name = "jsonl", .traits = {.summary = "One JSON object for each row."}},
          {".jsonl", ".ndjson"},
          [](const SinkTarget& target, Runtime&) {
            return std::make_unique<JsonLinesWriter>(target.path,
                                                     keys_of(plain_schema(target.schema)));
          }};
}

}  // namespace codims
