#include "optimizer/plan_codec.hpp"

#include <fmt/core.h>

#include <codims/registry.hpp>
#include <codims/wire.hpp>

#include "optimizer/codec_fields.hpp"

namespace codims {
namespace {

constexpr std::uint32_t format_version = 1;

template <class Wire>
class Transfer {
 public:
  explicit Transfer(Wire& wire) : wire_(wire) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (one(fields), ...);
  }

 private:
  void one(Is<Field> auto& f) { (*this)(f.name, f.type, f.alias); }
  void one(Is<PlanColumn> auto& c) { (*this)(c.name, c.type, c.alias, c.id, c.needed); }
  void one(Is<Call> auto& c) { (*this)(c.program, c.options, c.overload, c.result, c.distinct); }
  void one(Is<SortOrder> auto& o) { (*this)(o.descending, o.nulls_first); }
  void one(Is<SourceRange> auto& r) { (*this)(r.begin, r.end); }
  void one(Is<EddyStep> auto& s) { (*this)(s.kind, s.input, s.conditions, s.cost_ns, s.rows_out); }
  void one(Is<Expr> auto& e) {
    (*this)(e.kind, e.type, e.value, e.column, e.call, e.arguments, e.range);
  }
  void one(Is<Plan> auto& p) {
    (*this)(p.kind, p.columns, p.inputs, p.expressions, p.call, p.first, p.count, p.order, p.steps,
            p.wave_columns, p.estimated_rows, p.range);
  }

  template <class T>
  void one(const std::vector<T>& items) {
    wire_.list(items, [this](const T& item) { one(item); });
  }
  template <class T>
  void one(std::vector<T>& items) {
    wire_.list(items, [this](T& item) { one(item); });
  }
  template <class T>
  requires requires(Wire& wire, T& field) { wire.field(field); }
  void one(T& field) { wire_.field(field); }

  Wire& wire_;
};

}  // namespace

std::string encode_plan(const Plan& plan) {
  WireWriter wire;
  Transfer<WireWriter>{wire}(format_version, plan);
  return wire.take();
}

Plan decode_plan(std::string_view bytes, const Registry& registry) {
  WireReader wire(bytes, &registry);
  if (const auto version = wire.read<std::uint32_t>(); version != format_version) {
    throw Error(
        ErrorKind::data,
        fmt::format("a plan has format {}, where this CoDIMS has {}", version, format_version),
        "use the same version of CoDIMS on all machines");
  }
  Plan plan;
  Transfer<WireReader>{wire}(plan);
  wire.expect_end();
  return plan;
}

}  // namespace codims
