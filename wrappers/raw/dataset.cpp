#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <codims/text.hpp>
#include <map>

#include "wrappers/file_dataset.hpp"
#include "wrappers/install.hpp"
#include "wrappers/raw/raw.hpp"
#include "wrappers/scalar_names.hpp"
#include "wrappers/series/series.hpp"
#include "wrappers/volumes/layout.hpp"

namespace codims {
namespace {

// Empty unless the text is finite numbers with an x, a comma or blanks between them.
std::vector<double> numbers_in_text(std::string_view text) {
  std::vector<double> numbers;
  for (text = trim(text); !text.empty();) {
    const std::size_t end = std::min(text.find_first_of("xX, "), text.size());
    const double number = parse_real(text.substr(0, end)).value_or(NAN);
    if (!std::isfinite(number)) return {};
    numbers.push_back(number);
    text = trim(text.substr(end));
    if (text.size() > 1 && text.find_first_of("xX,") == 0) text = trim(text.substr(1));
  }
  return numbers;
}

std::vector<double> numbers_in_option(const Value& value) {
  if (value.type() != Type::vec3) return numbers_in_text(value.to_string());
  return {value.vec3().x, value.vec3().y, value.vec3().z};
}

bool are_counts(const std::vector<double>& numbers) {
  return !numbers.empty() && std::all_of(numbers.begin(), numbers.end(), [](double number) {
    return number >= 1 && number <= INT32_MAX && number == std::floor(number);
  });
}

[[noreturn]] void wrong_option(const Options& options, std::string_view name,
                               std::string_view wanted) {
  throw Error(ErrorKind::query,
              fmt::format("the {} must be {}, not {}", name, wanted, options[name].to_sql()));
}

std::optional<ScalarType> type_named(std::string_view name) {
  static const std::map<std::string_view, std::string_view> of_c = {
      {"uchar", "uint8"}, {"short", "int16"},   {"ushort", "uint16"}, {"int", "int32"},
      {"uint", "uint32"}, {"float", "float32"}, {"double", "float64"}};
  if (const auto usual = of_c.find(name); usual != of_c.end()) name = usual->second;
  return scalar_type_named(name);
}

// Takes the last word from a name whose words are joined by underscores.
std::string take_last_word(std::string& name) {
  const std::size_t begin = name.find_last_of("_/") + 1;
  std::string word = name.substr(begin);
  name.resize(begin == 0 || name[begin - 1] == '/' ? 0 : begin - 1);
  return word;
}

// Empty unless the name ends with both.
Options size_and_type_in_name(const std::string& path) {
  std::string name = lower_case(path.substr(0, path.rfind('.')));
  const std::string type = take_last_word(name);
  const std::string size = take_last_word(name);
  const std::vector<double> counts = numbers_in_text(size);
  if (!type_named(type) || counts.size() != 3 || !are_counts(counts)) return {};
  return {{"size", size}, {"type", type}};
}

Vec3 vector_in(const Options& options, std::string_view name, Vec3 usual) {
  if (!options.has(name)) return usual;
  const std::vector<double> numbers = numbers_in_option(options[name]);
  if (numbers.size() == 1) return {numbers[0], numbers[0], numbers[0]};
  if (numbers.size() != 3) wrong_option(options, name, "three numbers, as in '0.5 0.5 2'");
  return {numbers[0], numbers[1], numbers[2]};
}

// For a size or type that the options lack, the name is asked.
std::shared_ptr<const Dataset> open_as_told(const std::string& path, const Options& options) {
  const std::size_t present = InputFile::open(path).size;
  Options all = size_and_type_in_name(path);
  for (const auto& [name, value] : options) {
    if (!value.is_null()) all.set(name, value);
  }
  if (!all.has("size") || !all.has("type")) {
    bad_file(path, "a raw file needs its size and type, given or at the end of its name",
             "add --size 256x256x113 --type uint16 (in a query, size => '256x256x113', type => "
             "'uint16'), or name it like head_256x256x113_uint16.raw");
  }
  VolumeLayout layout{path};
  std::vector<std::size_t> sizes = sizes_in(all, "size", 4);
  if (sizes.size() == 1) wrong_option(all, "size", "a count for each axis, as in '256x256x113'");
  sizes.resize(4, 1);
  layout.time.size = sizes[3];
  const auto [x, y, z] = vector_in(all, "spacing", {1, 1, 1});
  if (!std::isnormal(x) || !std::isnormal(y) || !std::isnormal(z)) {
    wrong_option(all, "spacing", "other than zero");
  }
  layout.grid = {{sizes[0], sizes[1], sizes[2]},
                 vector_in(all, "origin", {0, 0, 0}),
                 {{{x, 0, 0}, {0, y, 0}, {0, 0, z}}}};

  const std::optional<ScalarType> type = type_named(lower_case(all["type"].text()));
  if (!type)
    wrong_option(all, "type", "one of int8 to int64, uint8 to uint64, float32 and float64");
  layout.type = *type;
  const std::string endian = all.has("endian") ? lower_case(all["endian"].text()) : "little";
  if (endian != "little" && endian != "big") wrong_option(all, "endian", "'little' or 'big'");
  layout.swapped = endian == "big";
  if (all.has("skip") && all["skip"].integer() < 0) wrong_option(all, "skip", "a count of bytes");
  layout.files = {{path, 0, all.has("skip") ? all["skip"].integer() : 0}};
  layout.pack();
  const std::size_t bytes = layout.bytes + static_cast<std::size_t>(layout.files[0].byte_skip);
  if (present != bytes) {
    bad_file(path,
             fmt::format("its size and type call for {} bytes, but it has {}", bytes, present),
             present < bytes ? "it may be truncated"
                             : "if it begins with a header, give its length as skip");
  }
  return open_laid_out(std::move(layout));
}

}  // namespace

std::vector<std::size_t> sizes_in(const Options& options, std::string_view name, std::size_t most) {
  const std::vector<double> counts = numbers_in_option(options[name]);
  if (!are_counts(counts) || counts.size() > most) {
    wrong_option(options, name, fmt::format("up to {} counts, as in '256x256x113'", most));
  }
  return {counts.begin(), counts.end()};
}

bool has_sizes_in_name(const std::string& path) { return size_and_type_in_name(path).has("size"); }

std::shared_ptr<const Dataset> open_raw(const std::string& path) {
  return open_as_told(path, Options());
}

std::vector<Option> with_raw_options(std::vector<Option> own) {
  own.insert(own.end(), {{"size"},
                         {"type", Type::text},
                         {"spacing"},
                         {"origin"},
                         {"endian", Type::text},
                         {"skip", Type::integer}});
  return own;
}

std::string raw_arguments(const Options& options) {
  std::string text;
  for (const Option& option : with_raw_options({})) {
    if (!options.has(option.name)) continue;
    text += fmt::format(", {} => {}", option.name, options[option.name].to_sql());
  }
  return text;
}

std::shared_ptr<const Dataset> open_called_dataset(const Options& options, Runtime& runtime) {
  const std::string& path = options["path"].text();
  const std::string layout = raw_arguments(options);
  if (layout.empty()) return runtime.open_dataset(path);
  return runtime.shared<const Dataset>("raw " + options["path"].to_sql() + layout, [&] {
    const FileOpener open = [options](const std::string& file) {
      return open_as_told(file, options);
    };
    return with_warnings_told(is_pattern(path) ? open_pattern(path, open) : open(path), runtime);
  });
}

}  // namespace codims
