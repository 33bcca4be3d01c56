// Has a program of each kind, and throws at the place that the variable FAULT names.
#include <codims/plugin.hpp>
#include <cstdlib>

using namespace codims;

namespace {

void fail_at(const std::string& place) {
  const char* fault = std::getenv("FAULT");
  if (fault == place) throw std::runtime_error("planned fault");
  if (fault == place + " with an int") throw 7;
}

class FaultySum final : public Accumulator {
 public:
  void grow(std::size_t group_count) override { groups_ = group_count; }
  void add(std::span<const Row> /*groups*/, const Batch& /*arguments*/) override { fail_at("add"); }
  void merge(std::span<const Row> /*groups*/, const Batch& /*states*/) override {}
  Batch states() override { return {{Column::repeat(Type::real, 0.0, groups_)}, groups_}; }
  Batch results() override {
    fail_at("results");
    return states();
  }

 private:
  std::size_t groups_ = 0;
};

class FaultyWriter final : public Writer {
 public:
  std::function<void()> prepare(const Batch& /*rows*/) override {
    return [] { fail_at("write"); };
  }
  void finish() override { fail_at("finish"); }
};

ScalarProgram faulty_predicate() {
  ScalarProgram program{{"faulty_test", {{"a", Type::integer}, {"b", Type::integer}}}};
  program.bind = [](Binding&) {
    fail_at("bind scalar");
    return Type::boolean;
  };
  program.create = [](const Expr&, Runtime&) {
    return [](const Batch& in) {
      fail_at("kernel");
      return Column::repeat(Type::boolean, true, in.rows);
    };
  };
  program.indexing = {{1}, 1, [](const Batch&, const Expr&, Runtime&) {
                        fail_at("index");
                        return [](const Batch&, Matches&) { fail_at("probe"); };
                      }};
  return program;
}

TableProgram faulty_source() {
  TableProgram program{{"faulty_rows"}};
  program.bind = [](Plan& node, Planner& planner) {
    fail_at("bind table");
    node.columns = {planner.new_column({"n", Type::integer})};
  };
  program.open = [](const Plan&, const std::vector<SplitPtr>&, Runtime&) {
    fail_at("open");
    return split_pieces(3, [](std::size_t piece) {
      fail_at("scan");
      return Batch{{Column::repeat(Type::integer, piece, 1)}, 1};
    });
  };
  program.push_condition = [](Plan&, const Expr&, Planner&) {
    fail_at("push");
    return false;
  };
  return program;
}

}  // namespace

CODIMS_PLUGIN(faulty, registry) {
  registry.add(faulty_predicate());
  fail_at("install");
  registry.add(faulty_source());
  registry.add(AggregateProgram{
      {"faulty_sum", {{"x", Type::real}}}, {{"sum", Type::real}}, {}, [](const Expr&, Runtime&) {
        return std::make_unique<FaultySum>();
      }});
  registry.add(SinkProgram{{"faulty_file"}, {".faulty"}, [](const SinkTarget&, Runtime&) {
                             return std::make_unique<FaultyWriter>();
                           }});
  registry.add(Rewrite{"faulty_rewrite", [](Plan&, Planner&) { fail_at("rewrite"); }});
  registry.add(DatasetReader{{".faulty"}, [](const std::string&, Runtime&) {
                               fail_at("read");
                               return nullptr;
                             }});
}
