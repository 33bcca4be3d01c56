#include "engine/jobs/packet.hpp"

#include <cstring>
#include <unordered_map>

namespace codims::jobs {
namespace {

// A batch with no columns takes no bytes for its rows, so their number needs its own limit.
constexpr std::uint64_t most_batch_rows = no_row - 1;

void write_handles(WireWriter& wire, const Column& column) {
  std::unordered_map<const Object*, std::uint32_t> numbers;
  const std::span<const Handle> handles = column.values<Handle>();
  for (std::size_t row = 0; row < handles.size(); ++row) {
    if (column.is_null(row)) continue;
    const auto [entry, is_new] = numbers.try_emplace(handles[row].object, numbers.size());
    wire.field(entry->second);
    if (is_new) wire.field(Value(handles[row]));
    wire.field(handles[row].part);
  }
}

void write_column(WireWriter& wire, const Column& column) {
  wire.field(column.type());
  const std::span<const bool> nulls = column.nulls();
  wire.field(!nulls.empty());
  wire.raw(nulls.data(), nulls.size());
  visit_kind(column.type().kind(), [&]<class T>(std::type_identity<T>) {
    const std::span<const T> values = column.values<T>();
    if constexpr (std::is_same_v<T, Handle>) {
      write_handles(wire, column);
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      for (std::size_t row = 0; row < values.size(); ++row) {
        if (column.is_null(row)) continue;
        wire.field(std::uint64_t{values[row].size()});
        wire.raw(values[row].data(), values[row].size());
      }
    } else {
      wire.raw(values.data(), values.size_bytes());
    }
  });
}

void copy_flags(std::string_view bytes, std::span<bool> flags) {
  std::transform(bytes.begin(), bytes.end(), flags.begin(), [](char byte) { return byte != 0; });
}

void read_handles(WireReader& wire, Column& column) {
  const auto objects = std::make_shared<std::vector<Value>>();
  const std::span<Handle> handles = column.writable<Handle>();
  for (std::size_t row = 0; row < handles.size(); ++row) {
    handles[row] = {};
    if (column.is_null(row)) continue;
    const auto number = wire.read<std::uint32_t>();
    if (number == objects->size()) objects->push_back(wire.read<Value>());
    if (number >= objects->size() || (*objects)[number].type() != column.type()) {
      WireReader::refuse("has a value that is not of its column's type");
    }
    handles[row] = {(*objects)[number].handle().object, wire.read<std::int64_t>()};
  }
  column.retain(objects);
}

void read_texts(WireReader& wire, Column& column) {
  const auto store = std::make_shared<TextStore>();
  const std::span<std::string_view> texts = column.writable<std::string_view>();
  for (std::size_t row = 0; row < texts.size(); ++row) {
    texts[row] = column.is_null(row) ? "" : store->add(wire.raw(wire.read<std::uint64_t>()));
  }
  column.retain(store);
}

Column read_column(WireReader& wire, std::size_t rows) {
  const auto type = wire.read<Type>();
  WireReader(wire).raw(rows);  // each row takes a byte at least, so this bounds the allocation
  Column column(type, rows);
  if (wire.read<bool>()) copy_flags(wire.raw(rows), column.writable_nulls());
  visit_kind(type.kind(), [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_same_v<T, Handle>) {
      read_handles(wire, column);
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      read_texts(wire, column);
    } else if constexpr (std::is_same_v<T, bool>) {
      copy_flags(wire.raw(rows), column.writable<bool>());
    } else {
      std::memcpy(column.writable<T>().data(), wire.raw(rows * sizeof(T)).data(), rows * sizeof(T));
    }
  });
  return column;
}

void write_batch(WireWriter& wire, const Batch& batch) {
  wire.field(std::uint64_t{batch.rows});
  if (batch.empty()) return;
  wire.list(batch.columns, [&](const Column& column) {
    const bool filled = column.size() == batch.rows;  // not so one that nothing reads
    wire.field(filled);
    if (filled) write_column(wire, column);
  });
}

}  // namespace

std::string encode_packet(std::span<const Batch> batches) {
  WireWriter wire;
  wire.list(batches, [&](const Batch& batch) { write_batch(wire, batch); });
  return wire.take();
}

std::vector<Batch> decode_packet(std::string_view bytes, const Registry& registry) {
  WireReader wire(bytes, &registry);
  std::vector<Batch> batches;
  wire.list(batches, [&](Batch& batch) {
    batch.rows = wire.read<std::uint64_t>();
    if (batch.rows > most_batch_rows) WireReader::refuse("has too many rows");
    if (batch.empty()) return;
    wire.list(batch.columns, [&](Column& column) {
      if (wire.read<bool>()) column = read_column(wire, batch.rows);
    });
  });
  wire.expect_end();
  std::erase_if(batches, [](const Batch& batch) { return batch.empty(); });
  return batches;
}

}  // namespace codims::jobs
