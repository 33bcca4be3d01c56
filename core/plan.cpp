#include <algorithm>
#include <codims/plan.hpp>
#include <codims/registry.hpp>

namespace codims {
namespace {

void add_columns_read(const Expr& expression, std::vector<ColumnId>& ids) {
  if (expression.is_column()) ids.push_back(expression.column);
  for (const Expr& argument : expression.arguments) add_columns_read(argument, ids);
}

bool restricts(const Expr& condition, const Plan& relation, const Registry& registry) {
  if (condition.kind == Expr::Kind::call && registry.scalar(condition.call).indexing) return false;
  const std::vector<ColumnId> read = condition.columns_read();
  return std::any_of(read.begin(), read.end(),
                     [&](ColumnId id) { return relation.find_column(id) != nullptr; });
}

}  // namespace

Expr Expr::constant(Value value) {
  const Type type = value.type();
  return {.kind = Kind::constant, .type = type, .value = std::move(value)};
}

Expr Expr::reference(const PlanColumn& column) {
  return {.kind = Kind::column, .type = column.type, .column = column.id};
}

std::vector<ColumnId> Expr::columns_read() const {
  std::vector<ColumnId> ids;
  add_columns_read(*this, ids);
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

bool operator==(const Expr& a, const Expr& b) {
  return a.kind == b.kind && a.type == b.type && a.column == b.column && a.value == b.value &&
         a.call == b.call && a.arguments == b.arguments;
}

Schema Plan::schema() const { return {columns.begin(), columns.end()}; }

const PlanColumn* Plan::find_column(std::string_view name) const {
  const std::optional<std::size_t> position = find_field(schema(), name);
  return position ? &columns[*position] : nullptr;
}

const PlanColumn* Plan::find_column(ColumnId id) const {
  const auto found = std::find_if(columns.begin(), columns.end(),
                                  [id](const PlanColumn& column) { return column.id == id; });
  return found == columns.end() ? nullptr : &*found;
}

bool Plan::reads_loop_input() const {
  if (kind == Kind::loop_input) return true;
  if (kind == Kind::loop) return inputs[0].reads_loop_input();  // its body reads its own
  return std::any_of(inputs.begin(), inputs.end(),
                     [](const Plan& input) { return input.reads_loop_input(); });
}

Origin find_origin(const Plan& plan, ColumnId column, const Registry& registry) {
  const PlanColumn* own = plan.find_column(column);
  if (own == nullptr) return {};
  if (plan.kind == Plan::Kind::table) return {&plan, own};
  for (const Plan& input : plan.inputs) {
    Origin origin = find_origin(input, column, registry);
    if (origin.table == nullptr) continue;
    origin.filtered |= plan.kind == Plan::Kind::limit;
    if (plan.kind == Plan::Kind::join || plan.kind == Plan::Kind::left_join ||
        plan.kind == Plan::Kind::mark_join) {
      for (const Expr& condition : plan.expressions) {
        // Any column of the input counts, as it may be computed from the table's.
        origin.filtered |= restricts(condition, input, registry);
      }
    }
    return origin;
  }
  return {};
}

}  // namespace codims
