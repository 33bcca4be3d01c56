#pragma once

#include <codims/program.hpp>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace codims {

// Opens meshes and volumes of one file format.
struct DatasetReader {
  std::vector<std::string> extensions;  // in lower case, with the dot
  std::function<std::shared_ptr<const Dataset>(const std::string& path, Runtime&)> open;
};

// Makes a quoted path in FROM a call to a table program, with the path as its first option.
struct FileTable {
  std::vector<std::string> extensions;
  std::string program;
};

// Something that SET changes. Its type is that of its first value.
struct Setting {
  std::string name;
  Value initial;
  std::string summary;
};

struct HandleType {
  std::string name;
  std::function<std::shared_ptr<const Object>(std::string_view bytes)> decode;
};

// Everything that queries can name. It is filled before queries run and only read while they do.
// Names are in lower case. References to entries stay valid as others are added.
class Registry {
 public:
  // Later entries are credited to this plug-in; those of CoDIMS itself have no plug-in name.
  void begin_plugin(std::string name);
  const std::vector<std::string>& plugins() const { return plugins_; }

  void add(ScalarProgram program);
  void add(AggregateProgram program);
  void add(TableProgram program);
  void add(SinkProgram program);
  void add(Rewrite rewrite) { rewrites_.push_back(std::move(rewrite)); }
  void add(DatasetReader reader) { readers_.push_back(std::move(reader)); }
  void add(FileTable table) { file_tables_.push_back(std::move(table)); }
  void add(Setting setting) { settings_.push_back(std::move(setting)); }
  void add(HandleType type) { handle_types_.push_back(std::move(type)); }

  // A scalar program from a function of spans: one for each argument, and then the result.
  template <class... Spans>
  void add_scalar(const std::string& name, void (*function)(Spans...), const Traits& traits = {});

  // All programs of a name, in the order that Call::overload counts.
  std::vector<const ScalarProgram*> scalars_named(std::string_view name) const;
  std::vector<const AggregateProgram*> aggregates_named(std::string_view name) const;
  const TableProgram* table_named(std::string_view name) const;

  // The program of a bound call. These throw if it is not registered here.
  const ScalarProgram& scalar(const Call& call) const;
  const AggregateProgram& aggregate(const Call& call) const;
  const TableProgram& table(const Call& call) const;

  // By the longest extension that ends the path. These throw an error that lists the choices.
  const DatasetReader& reader_for(std::string_view path) const;
  const FileTable& file_table_for(std::string_view path) const;
  const SinkProgram& sink_for(std::string_view path) const;

  const std::deque<ScalarProgram>& scalars() const { return scalars_; }
  const std::deque<AggregateProgram>& aggregates() const { return aggregates_; }
  const std::deque<TableProgram>& tables() const { return tables_; }
  const std::deque<SinkProgram>& sinks() const { return sinks_; }
  const std::deque<Rewrite>& rewrites() const { return rewrites_; }
  const std::deque<DatasetReader>& readers() const { return readers_; }
  const std::deque<Setting>& settings() const { return settings_; }
  const std::deque<HandleType>& handle_types() const { return handle_types_; }

 private:
  void stamp(Program& program) const;

  std::string plugin_;
  std::vector<std::string> plugins_;
  std::deque<ScalarProgram> scalars_;
  std::deque<AggregateProgram> aggregates_;
  std::deque<TableProgram> tables_;
  std::deque<SinkProgram> sinks_;
  std::deque<Rewrite> rewrites_;
  std::deque<DatasetReader> readers_;
  std::deque<FileTable> file_tables_;
  std::deque<Setting> settings_;
  std::deque<HandleType> handle_types_;
};

template <class... Spans>
void Registry::add_scalar(const std::string& name, void (*function)(Spans...),
                          const Traits& traits) {
  constexpr std::size_t arity = sizeof...(Spans) - 1;
  using Elements = std::tuple<typename Spans::value_type...>;
  using Result = std::tuple_element_t<arity, Elements>;
  static_assert(kind_of<Result>() != Type::text && kind_of<Result>() != Type::handle,
                "a result that needs storage takes a ScalarProgram with its own kernel");

  ScalarProgram program{{.name = name, .traits = traits}, kind_of<Result>()};
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    program.arguments = {{std::string(1, static_cast<char>('a' + I)),
                          kind_of<std::tuple_element_t<I, Elements>>()}...};
    program.create = [function](const Expr&, Runtime&) -> Kernel {
      return [function](const Batch& in) {
        Column out(kind_of<Result>(), in.rows);
        function(in[I].template values<std::tuple_element_t<I, Elements>>()...,
                 out.writable<Result>());
        return out;
      };
    };
  }
  (std::make_index_sequence<arity>{});
  add(std::move(program));
}

}  // namespace codims
