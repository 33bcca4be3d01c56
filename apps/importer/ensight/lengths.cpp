#include "apps/importer/ensight/lengths.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace codims::importer {
namespace {

bool has_word(const std::string& line, const char* word) {
  return line.find(word) != std::string::npos;
}

std::string first_word(const std::string& line) {
  return {line.begin(), std::find_if(line.begin(), line.end(), [](char c) { return c <= ' '; })};
}

// 1 if a line such as "node id given" announces a list of numbers, and else 0.
std::size_t ids_listed(const std::string& line) {
  return has_word(line, "given") || has_word(line, "ignore") ? 1 : 0;
}

// Zero where it varies, and nothing for a word that is no type of element.
std::optional<std::size_t> nodes_of_element(std::string_view type) {
  if (type.starts_with("g_")) type.remove_prefix(2);
  if (type == "point") return 1;
  if (type == "nsided" || type == "nfaced") return 0;
  for (const std::string_view shape :
       {"bar", "tria", "quad", "tetra", "pyramid", "penta", "hexa"}) {
    if (type.starts_with(shape)) return std::strtoul(&type[shape.size()], nullptr, 10);
  }
  return std::nullopt;
}

std::size_t sum_of_counts(Cursor& file, std::size_t how_many) {
  std::size_t sum = 0;
  for (; how_many > 0; --how_many) sum += file.count();
  return sum;
}

}  // namespace

std::vector<std::string> LengthCheck::check(double time) {
  if (const std::string path = case_.path_at(case_.geometry, time); path != geometry_path_) {
    geometry_path_ = path;
    encoding_ = Encoding::of_geometry(path);
    parts_.clear();
    Cursor file(path, encoding_);
    understood_ = !file.is_empty() && !file.begins_steps() && follow_geometry(file);
  }
  for (const Variable& variable : case_.variables) {
    const std::string path = case_.path_at(variable.file, time);
    Cursor file(path, encoding_);
    if (!std::filesystem::exists(path) || file.begins_steps() || !understood_) continue;
    follow_variable(file, path, variable);
  }
  return std::exchange(warnings_, {});
}

std::size_t LengthCheck::part_number(Cursor& file, const std::string& heading) const {
  return case_.gold ? file.count()
                    : std::strtoul(&heading[first_word(heading).size()], nullptr, 10);
}

bool LengthCheck::follow_geometry(Cursor& file) {
  if (encoding_.form != Encoding::Form::text) file.skip_description();
  file.skip_description();
  const std::string about_nodes = file.keyword();
  const std::string about_elements = file.keyword();
  if (about_elements.empty()) file.fail_as_cut();
  if (!about_nodes.starts_with("node id")) return false;

  Part* part = &parts_[0];
  bool may_end = false;
  for (std::string line; !(line = file.keyword()).empty();) {
    const std::string word = first_word(line);
    may_end = word != "part" && word != "extents";
    if (word == "extents") {
      file.skip_numbers(6);
    } else if (word == "part") {
      part = &parts_[part_number(file, line)];
      file.skip_description();
    } else if (word == "coordinates") {
      part->nodes = file.count();
      file.skip_numbers(part->nodes * (3 + ids_listed(about_nodes)));
    } else if (word == "block" && !has_word(line, "range")) {
      follow_block(file, line, *part);
    } else if (word == "node_ids" || word == "element_ids" || word == "ghost_flags") {
      file.skip_numbers(word == "node_ids" ? part->nodes : part->cells["block"]);
    } else if (const std::optional<std::size_t> nodes = nodes_of_element(word)) {
      std::size_t count = file.count();
      part->cells[word] += count;
      file.skip_numbers(count * ids_listed(about_elements));
      if (word.ends_with("nfaced")) count = sum_of_counts(file, count);
      file.skip_numbers(*nodes == 0 ? sum_of_counts(file, count) : count * *nodes);
    } else {
      return false;
    }
  }
  if (!may_end) file.fail_as_cut();
  return true;
}

void LengthCheck::follow_block(Cursor& file, const std::string& heading, Part& part) {
  std::size_t along_axes = 0;
  std::size_t& cells = part.cells["block"] = part.nodes = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const std::size_t size = file.count();
    along_axes += size;
    part.nodes *= size;
    cells *= size > 1 ? size - 1 : size;
  }
  const bool uniform = has_word(heading, "uniform");
  const bool rectilinear = has_word(heading, "rectilinear");
  file.skip_numbers(uniform ? 6 : rectilinear ? along_axes : 3 * part.nodes);
  if (!has_word(heading, "iblanked")) return;
  file.skip_numbers(part.nodes);
  if (uniform || rectilinear) {
    warnings_.emplace_back("the blanking of a uniform or rectilinear block is not read");
  }
}

void LengthCheck::follow_variable(Cursor& file, const std::string& path, const Variable& variable) {
  const bool shares_nodes = !case_.gold && variable.on_nodes;
  if (shares_nodes) file.skip_numbers(parts_[0].nodes * variable.components);
  std::size_t number = 0;
  Part left;  // what the current part has that the file has not yet given values for
  bool has_values = shares_nodes;
  for (std::string line; !(line = file.keyword()).empty();) {
    const std::string word = first_word(line);
    if (word == "part") {
      number = part_number(file, line);
      left = parts_.contains(number) ? parts_[number] : Part();
      continue;
    }
    if (word != "coordinates" && word != "block" && !nodes_of_element(word)) {
      if (parts_.contains(number)) return;
      fail(geometry_path_ + " is truncated, or lacks the part " + std::to_string(number) + " of " +
           path);
    }
    std::size_t count = std::exchange(variable.on_nodes ? left.nodes : left.cells[word], 0);
    if (has_word(line, "undef")) file.skip_numbers(1);
    if (has_word(line, "partial")) file.skip_numbers(count = file.count());
    file.skip_numbers(count * variable.components);
    has_values = true;
  }
  const auto is_left = [](const auto& section) { return section.second > 0; };
  if (variable.on_nodes ? left.nodes > 0
                        : std::any_of(left.cells.begin(), left.cells.end(), is_left)) {
    file.fail_as_cut();
  }
  if (!has_values) warnings_.push_back(path + " has no values, and may be truncated");
}

}  // namespace codims::importer
