#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <codims/text.hpp>

#include "wrappers/polylines/cells.hpp"
#include "wrappers/programs.hpp"
#include "wrappers/sinks/flat_columns.hpp"

namespace codims::polylines {
namespace {

// One VEC3 column, or three of numbers.
std::vector<std::size_t> position_columns(const Schema& schema) {
  if (const auto point = find_field(schema, "point"); point && schema[*point].type == Type::vec3) {
    return {*point};
  }
  std::vector<std::size_t> columns;
  for (const char* name : {"x", "y", "z"}) {
    const std::optional<std::size_t> column = find_field(schema, name);
    if (column && schema[*column].type.is_number()) columns.push_back(*column);
  }
  if (columns.size() == 3) return columns;
  throw Error(ErrorKind::query, "a .vtp file needs the position of each row",
              "select a VEC3 column named point, or numbers named x, y and z");
}

Column joined(const Batch& rows, std::span<const std::size_t> columns) {
  if (columns.size() == 1) return rows[columns[0]];
  const std::vector<FlatColumn> axes =
      flat_columns({{rows[columns[0]], rows[columns[1]], rows[columns[2]]}, rows.rows});
  Column points(Type::vec3, rows.rows);
  const std::span<Vec3> out = points.writable<Vec3>();
  for (std::size_t row = 0; row < rows.rows; ++row) {
    out[row] = {axes[0].real_at(row), axes[1].real_at(row), axes[2].real_at(row)};
  }
  return points;
}

std::string_view text_at(const Column& column, std::size_t row) {
  return column.is_null(row) ? std::string_view() : column.values<std::string_view>()[row];
}

// Where each stretch of equal values ends.
std::vector<Row> run_ends(const Column& column) {
  std::vector<Row> ends;
  const auto find = [&](auto values, auto same) {
    const std::span<const bool> nulls = column.nulls();
    for (Row row = 1; row < values.size(); ++row) {
      if (!same(values[row], values[row - 1]) || (!nulls.empty() && nulls[row] != nulls[row - 1])) {
        ends.push_back(row);
      }
    }
    ends.push_back(static_cast<Row>(values.size()));
  };
  if (column.type() == Type::text) {
    find(column.values<std::string_view>(), [](std::string_view a, std::string_view b) {
      return a.size() == b.size() && (a.data() == b.data() || a == b);
    });
  } else if (column.type() == Type::real) {
    find(column.values<double>(), std::equal_to<>());
  } else {
    find(column.values<std::int64_t>(), std::equal_to<>());
  }
  return ends;
}

std::size_t xml_room(const Schema& schema) {
  // A column may give three arrays, and escaping may make its name six times as long.
  std::size_t room = 2048;
  for (const Field& field : schema) room += 3 * (160 + 6 * field.name.size());
  return room / 8 * 8;
}

class PolylineWriter final : public Writer {
 public:
  PolylineWriter(const SinkTarget& target, Runtime& runtime)
      : runtime_(runtime),
        path_(target.path),
        schema_(plain_schema(target.schema)),
        position_(position_columns(schema_)),
        id_(find_field(schema_, "part_id")),
        file_(path_, "PolyData", xml_room(schema_)),
        piece_(file_.content().append_child("Piece")),
        runs_(path_) {
    if (id_ && !schema_[*id_].type.is_number() && schema_[*id_].type != Type::text) {
      throw Error(ErrorKind::query, "part_id must be a number or a text to tell paths apart");
    }
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      if (i == id_ || std::count(position_.begin(), position_.end(), i) != 0) continue;
      if (schema_[i].type == Type::text && (!label_ || same_name(schema_[i].name, "status"))) {
        label_ = arrays_.size();
      }
      array_columns_.push_back(i);
      arrays_.emplace_back(path_, schema_[i]);
    }
    // The points are the largest array, so they go straight to the file.
    file_.begin_array(piece_.append_child("Points"), "Points", "Float64", 3);
  }

  std::function<void()> prepare(const Batch& rows) override {
    Block block{with_positions(plain_batch(rows))};
    if (block.rows.empty()) return [] {};
    block.points = joined(block.rows, position_);
    for (const std::size_t i : array_columns_) {
      const bool is_text = schema_[i].type == Type::text;
      block.numbers.push_back(is_text ? Packed() : packed(block.rows[i]));
      block.text_ends.push_back(is_text ? run_ends(block.rows[i]) : std::vector<Row>());
    }
    if (id_) block.path_ends = run_ends(block.rows[*id_]);
    return [this, block = std::move(block)] { append(block); };
  }

  void finish() override {
    piece_.append_attribute("NumberOfPoints") = point_count_;
    const pugi::xml_node point_data = piece_.append_child("PointData");
    for (const PointArray& array : arrays_) {
      runtime_.check_cancelled();
      array.write(file_, point_data);
    }
    write_label_names();
    if (id_) {
      PathData data{path_, schema_[*id_], schema_[*id_].type == Type::text ? &id_labels_ : nullptr};
      if (label_) {
        data.label_name = arrays_[*label_].field().name;
        data.labels = &arrays_[*label_].labels();
      }
      write_paths(file_, piece_, point_count_, runs_, data, runtime_);
    } else {
      write_vertices(file_, piece_, point_count_);
    }
    file_.commit();
  }

 private:
  struct Block {
    Batch rows;
    Column points = {};
    std::vector<Packed> numbers = {};  // these two have an entry for each array
    std::vector<std::vector<Row>> text_ends = {};
    std::vector<Row> path_ends = {};
  };

  Batch with_positions(Batch rows) const {
    for (const std::size_t i : position_) {
      if (rows[i].nulls().empty()) continue;
      std::vector<Row> placed;
      for (Row row = 0; row < rows.rows; ++row) {
        if (!rows[i].is_null(row)) placed.push_back(row);
      }
      if (placed.size() == rows.rows) continue;
      runtime_.warn(fmt::format("rows whose position is NULL are left out of {}", path_));
      rows.select(placed);
    }
    return rows;
  }

  std::int64_t path_at(const Column& ids, std::size_t row) {
    if (ids.is_null(row)) {
      throw Error(ErrorKind::query, "a row whose part_id is NULL belongs to no path",
                  "leave such rows out with WHERE, or give them an id with coalesce()");
    }
    if (ids.type() == Type::text) return id_labels_.code(text_at(ids, row));
    if (ids.type() == Type::real) return std::bit_cast<std::int64_t>(ids.values<double>()[row]);
    return ids.values<std::int64_t>()[row];
  }

  void append(const Block& block) {
    file_.write(bytes_of(block.points.values<Vec3>()));
    std::vector<std::vector<std::uint32_t>> codes(arrays_.size());
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      const Column& column = block.rows[array_columns_[i]];
      for (const Row end : block.text_ends[i]) {
        codes[i].push_back(arrays_[i].labels().code(text_at(column, end - 1)));
      }
      if (column.type() == Type::text)
        arrays_[i].append_codes(codes[i], block.text_ends[i]);
      else
        arrays_[i].append(block.numbers[i]);
    }
    Row begin = 0;
    std::size_t text_run = 0;
    for (const Row end : block.path_ends) {
      while (label_ && block.text_ends[*label_][text_run] < end) ++text_run;
      runs_.add({path_at(block.rows[id_.value()], begin), point_count_ + begin, end - begin,
                 label_ ? codes[*label_][text_run] : 0});
      begin = end;
    }
    point_count_ += block.rows.rows;
  }

  // The texts that the codes in point data stand for.
  void write_label_names() {
    const pugi::xml_node field_data = file_.content().prepend_child("FieldData");
    for (PointArray& array : arrays_) {
      if (array.field().type != Type::text) continue;
      const Labels& labels = array.labels();
      std::string names;
      for (std::size_t code = 0; code < labels.size(); ++code) names += labels.terminated(code);
      file_.begin_array(field_data, array.field().name + "_names", "String")
          .append_attribute("NumberOfTuples") = labels.size();
      file_.write(names);
    }
  }

  Runtime& runtime_;
  std::string path_;
  Schema schema_;
  std::vector<std::size_t> position_;
  std::optional<std::size_t> id_;
  AppendedFile file_;
  pugi::xml_node piece_;

  std::deque<PointArray> arrays_;
  std::vector<std::size_t> array_columns_;
  std::optional<std::size_t> label_;  // the array whose last text on a path describes that path
  RunSorter runs_;
  Labels id_labels_;
  std::size_t point_count_ = 0;
};

}  // namespace
}  // namespace codims::polylines

codims::SinkProgram codims::polyline_sink() {
  return {{.name = "vtp", .traits = {.summary = "Paths or points for ParaView."}},
          {".vtp"},
          [](const SinkTarget& target, Runtime& runtime) {
            return std::make_unique<polylines::PolylineWriter>(target, runtime);
          }};
}
