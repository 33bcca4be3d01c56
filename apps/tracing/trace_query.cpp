#include "apps/tracing/trace_query.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <codims/error.hpp>
#include <codims/text.hpp>
#include <filesystem>

#include "apps/tracing/programs/step_options.hpp"

namespace codims {
namespace {

struct SeedForm {
  std::string_view name;
  std::string_view kinds;  // of the arguments: v for x,y,z, n for a number and t for text
  std::size_t required;
  std::string_view usage;
};

constexpr std::array<SeedForm, 6> seed_forms{{
    {"line", "vvn", 2, "line:X,Y,Z:X,Y,Z[:COUNT]"},
    {"plane", "vvvnn", 3, "plane:X,Y,Z:X,Y,Z:X,Y,Z[:COUNT[:COUNT]]"},
    {"lattice", "vvv", 3, "lattice:X,Y,Z:X,Y,Z:NX,NY,NZ"},
    {"box", "vvnn", 2, "box:X,Y,Z:X,Y,Z[:COUNT[:RANDOM_SEED]]"},
    {"sphere", "vnnn", 2, "sphere:X,Y,Z:RADIUS[:COUNT[:RANDOM_SEED]]"},
    {"patch", "tnn", 1, "patch:NAME[:COUNT[:RANDOM_SEED]]"},
}};

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos;) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  return parts;
}

std::optional<std::string> number_as_sql(std::string_view text) {
  if (const auto integer = parse_integer(text)) return Value(*integer).to_sql();
  const std::optional<double> real = parse_real(text);
  if (!real || !std::isfinite(*real)) return std::nullopt;
  return Value(*real).to_sql();
}

std::optional<std::string> vector_as_sql(std::string_view text) {
  std::vector<std::string> components;
  for (const std::string_view part : split_at(text, ',')) {
    const std::optional<std::string> number = number_as_sql(part);
    if (!number) return std::nullopt;
    components.push_back(*number);
  }
  if (components.size() != 3) return std::nullopt;
  return fmt::format("vec3({})", fmt::join(components, ", "));
}

// One or more of X,Y,Z, with colons between them.
std::optional<std::string> points_as_sql(std::span<const std::string_view> parts) {
  std::vector<std::string> rows;
  for (const std::string_view part : parts) {
    const std::optional<std::string> point = vector_as_sql(part);
    if (!point) return std::nullopt;
    rows.push_back("SELECT " + *point + " AS point");
  }
  return fmt::format("({})", fmt::join(rows, " UNION ALL "));
}

std::string seed_file_as_sql(const std::string& path) {
  const std::string literal = quote_text(path == "-" ? "/dev/stdin" : path);
  return std::filesystem::path(path).has_extension() ? literal : "read_csv(" + literal + ")";
}

std::string seeds_as_sql(const Options& given) {
  const std::string& text = given["seeds"].text();
  const std::vector<std::string_view> parts = split_at(text, ':');
  const auto* const form =
      std::find_if(seed_forms.begin(), seed_forms.end(),
                   [&](const SeedForm& known) { return known.name == parts[0]; });
  std::error_code missing;
  if (std::filesystem::exists(text, missing)) return seed_file_as_sql(text);
  if (form == seed_forms.end()) {
    if (const std::optional<std::string> points = points_as_sql(parts)) return *points;
    const bool has_positions = parts.back().find(',') != std::string_view::npos &&
                               parse_real(split_at(parts.back(), ',').back());
    if (!has_positions) return seed_file_as_sql(text);
    throw Error(ErrorKind::usage, fmt::format("\"{}\" names no file, points or generator", text),
                "--seeds also takes X,Y,Z, or line:, plane:, lattice:, box:, sphere: or patch:");
  }

  const auto refusal = [&] {
    return Error(ErrorKind::usage, fmt::format("--seeds takes {}, not \"{}\"", form->usage, text));
  };
  if (parts.size() <= form->required || parts.size() > form->kinds.size() + 1) throw refusal();
  std::vector<std::string> arguments;
  if (form->name == "patch") arguments.push_back(given["flow"].to_sql());
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const char kind = form->kinds[i - 1];
    const std::optional<std::string> argument = kind == 'v'   ? vector_as_sql(parts[i])
                                                : kind == 'n' ? number_as_sql(parts[i])
                                                              : quote_text(parts[i]);
    if (!argument) throw refusal();
    arguments.push_back(*argument);
  }
  return fmt::format("seed_{}({})", form->name, fmt::join(arguments, ", "));
}

std::string named_options(const Options& given, std::initializer_list<std::string> flags) {
  std::string text;
  for (const std::string& flag : flags) {
    std::string name = flag;
    std::replace(name.begin(), name.end(), '-', '_');
    if (given.has(flag)) text += fmt::format(", {} => {}", name, given[flag].to_sql());
  }
  return text;
}

// A colour that names no column of the paths is a field of the flow.
void sample_the_colour(Options& given) {
  if (!given.has("color")) return;
  const std::string colour = given["color"].text();
  const std::string sampled = given.has("sample") ? given["sample"].text() : "";
  const std::string columns = "speed,x,y,z,part_id,step,time,point,status,patch," + sampled;
  for (const std::string_view column : split_at(columns, ',')) {
    if (same_name(trim(column), colour)) return;
  }
  given.set("sample", sampled.empty() ? colour : sampled + "," + colour);
}

std::string picture_options(Options given) {
  // A particle's last row alone tells no speed.
  if (given.has("ends") && !given.has("color")) given.set("color", "step");
  std::string text = named_options(given, {"color", "title", "width", "height"});
  if (!given.has("view")) return text;
  const std::optional<std::string> view = vector_as_sql(given["view"].text());
  if (!view) {
    throw Error(ErrorKind::usage,
                fmt::format("--view takes X,Y,Z, not \"{}\"", given["view"].text()));
  }
  return text + ", view => " + *view;
}

}  // namespace

std::string trace_query(const Options& given) {
  try {
    Options checked = given;
    if (!given.has("dt")) checked.set("dt", 1.0);
    tracing::course_of(checked);
  } catch (const Error& error) {
    throw Error(ErrorKind::usage, error.what(), error.hint());
  }
  Options wanted = given;
  sample_the_colour(wanted);
  const std::string paths = fmt::format(
      "tally(trace({}, seeds => {}{}))", given["flow"].to_sql(), seeds_as_sql(given),
      named_options(wanted, {"field", "dt", "steps", "t0", "method", "tolerance", "sample", "ends",
                             "every", "until", "frozen", "period", "releases", "release-every"}));
  if (given.has("output") && lower_case(given["output"].text()).ends_with(".png")) {
    return fmt::format("SELECT * FROM draw_paths({}{})", paths, picture_options(given));
  }
  for (const char* flag : {"color", "view", "title", "width", "height"}) {
    if (!given.has(flag)) continue;
    throw Error(ErrorKind::usage, fmt::format("--{} is for a picture", flag), "add -o paths.png");
  }
  return "SELECT * FROM " + paths;
}

}  // namespace codims
