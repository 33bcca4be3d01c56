#include <fmt/format.h>
#include <fmt/ranges.h>

#include <codims/confinement.hpp>
#include <codims/registry.hpp>
#include <codims/text.hpp>
#include <filesystem>

namespace codims {
namespace {

template <class P>
std::vector<const P*> named(const std::deque<P>& programs, std::string_view name) {
  std::vector<const P*> found;
  for (const P& program : programs) {
    if (same_name(program.name, name)) found.push_back(&program);
  }
  return found;
}

template <class P>
const P& called(const std::deque<P>& programs, const Call& call) {
  const std::vector<const P*> overloads = named(programs, call.program);
  if (call.overload >= overloads.size()) {
    throw Error(ErrorKind::query, fmt::format("no program is named \"{}\" here", call.program),
                "load the plug-in that has it");
  }
  return *overloads[call.overload];
}

[[noreturn]] void refuse_second(const Program& earlier) {
  throw Error(ErrorKind::query,
              fmt::format("the name \"{}\" is taken by a program of {}", earlier.name,
                          earlier.plugin.empty() ? "CoDIMS" : "the plug-in " + earlier.plugin),
              "give the new program another name");
}

// A second program that takes the same types would never be called.
template <class P>
void refuse_hidden(const std::deque<P>& programs, const Program& program) {
  for (const P* earlier : named(programs, program.name)) {
    const auto same_type = [](const Argument& a, const Argument& b) { return a.type == b.type; };
    if (earlier->plugin != program.plugin &&
        std::equal(earlier->arguments.begin(), earlier->arguments.end(), program.arguments.begin(),
                   program.arguments.end(), same_type)) {
      refuse_second(*earlier);
    }
  }
}

// Of entries with the same extension the later wins, so that a plug-in can take over a format.
// The extension "/" stands for any folder.
template <class Entry>
const Entry& by_extension(const std::deque<Entry>& entries, std::string_view path,
                          std::string_view verb, ErrorKind kind) {
  const std::string lower_path = lower_case(path);
  const Entry* best = nullptr;
  std::size_t longest = 0;
  std::vector<std::string> choices;
  for (const Entry& entry : entries) {
    for (const std::string& extension : entry.extensions) {
      if (extension.starts_with('.')) choices.push_back(extension);
      std::error_code absent;
      const bool fits = extension == "/" ? within_confinement(std::string(path)) &&
                                               std::filesystem::is_directory(path, absent)
                                         : lower_path.ends_with(extension);
      if (fits && extension.size() >= longest) {
        best = &entry;
        longest = extension.size();
      }
    }
  }
  if (best != nullptr) return *best;
  throw Error(kind,
              fmt::format("cannot {} \"{}\": its extension names no known format", verb, path),
              fmt::format("the choices are: {}", fmt::join(choices, ", ")));
}

}  // namespace

void Registry::begin_plugin(std::string name) {
  if (!name.empty()) plugins_.push_back(name);
  plugin_ = std::move(name);
}

void Registry::stamp(Program& program) const {
  program.name = lower_case(program.name);
  program.plugin = plugin_;
}

void Registry::add(ScalarProgram program) {
  stamp(program);
  if (!plugin_.empty()) refuse_hidden(scalars_, program);
  scalars_.push_back(std::move(program));
}

void Registry::add(AggregateProgram program) {
  stamp(program);
  if (!plugin_.empty()) refuse_hidden(aggregates_, program);
  aggregates_.push_back(std::move(program));
}

void Registry::add(TableProgram program) {
  stamp(program);
  if (const TableProgram* earlier = table_named(program.name)) refuse_second(*earlier);
  tables_.push_back(std::move(program));
}

void Registry::add(SinkProgram program) {
  stamp(program);
  sinks_.push_back(std::move(program));
}

std::vector<const ScalarProgram*> Registry::scalars_named(std::string_view name) const {
  return named(scalars_, name);
}

std::vector<const AggregateProgram*> Registry::aggregates_named(std::string_view name) const {
  return named(aggregates_, name);
}

const TableProgram* Registry::table_named(std::string_view name) const {
  const std::vector<const TableProgram*> found = named(tables_, name);
  return found.empty() ? nullptr : found.front();
}

const ScalarProgram& Registry::scalar(const Call& call) const { return called(scalars_, call); }

const AggregateProgram& Registry::aggregate(const Call& call) const {
  return called(aggregates_, call);
}

const TableProgram& Registry::table(const Call& call) const { return called(tables_, call); }

const DatasetReader& Registry::reader_for(std::string_view path) const {
  return by_extension(readers_, path, "read a mesh or volume from", ErrorKind::data);
}

const FileTable& Registry::file_table_for(std::string_view path) const {
  return by_extension(file_tables_, path, "read", ErrorKind::data);
}

const SinkProgram& Registry::sink_for(std::string_view path) const {
  return by_extension(sinks_, path, "write", ErrorKind::usage);
}

}  // namespace codims
