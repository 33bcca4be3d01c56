#include "wrappers/components.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <codims/error.hpp>
#include <codims/text.hpp>

#include "wrappers/dataset_view.hpp"
#include "wrappers/parallel.hpp"

namespace codims {
namespace {

constexpr std::size_t magnitude = SIZE_MAX;
constexpr std::size_t tuples_per_block = 1 << 16;

Array component_of(const Array& tuples, std::size_t component) {
  if (component == magnitude) return magnitudes_of(tuples);
  return visit_scalar(tuples.type, [&]<class T>(std::type_identity<T>) {
    const Buffer<T> out(tuples.tuples);
    const T* const in = tuples.values<T>().data();
    for_blocks(out.size(), tuples_per_block, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) out[i] = in[i * tuples.components + component];
    });
    return Array::of(out);
  });
}

std::optional<std::size_t> component_named(const std::string& name) {
  if (name == "magnitude" || name == "mag") return magnitude;
  if (name == "x" || name == "y" || name == "z") return name[0] - 'x';
  const std::int64_t number = parse_integer(name).value_or(-1);
  return number < 0 ? std::nullopt : std::optional<std::size_t>(number);
}

class ComponentDataset final : public DatasetView {
 public:
  ComponentDataset(std::shared_ptr<const Dataset> source, const FieldInfo& whole,
                   std::size_t component, const std::string& name)
      : DatasetView(std::move(source)),
        whole_(whole),
        component_(component),
        fields_{{name, whole.location, component_of({whole.type}, component).type, 1, true}} {}

  const std::vector<FieldInfo>& fields() const override { return fields_; }
  Array read(const FieldInfo&, std::size_t snapshot) const override {
    return component_of(DatasetView::read(whole_, snapshot), component_);
  }
  std::vector<std::optional<Array>> read_on_patches(const FieldInfo&,
                                                    std::size_t snapshot) const override {
    std::vector<std::optional<Array>> values = DatasetView::read_on_patches(whole_, snapshot);
    for (std::optional<Array>& own : values) {
      if (own) own = component_of(*own, component_);
    }
    return values;
  }

 private:
  const FieldInfo& whole_;
  std::size_t component_;
  std::vector<FieldInfo> fields_;
};

const FieldInfo* first_field_named(const Dataset& dataset, std::string_view name) {
  const std::vector<FieldInfo>& fields = dataset.fields();
  auto found = std::find_if(fields.begin(), fields.end(),
                            [&](const FieldInfo& field) { return field.name == name; });
  if (found == fields.end()) {
    found = std::find_if(fields.begin(), fields.end(),
                         [&](const FieldInfo& field) { return same_name(field.name, name); });
  }
  return found == fields.end() ? nullptr : &*found;
}

}  // namespace

Array magnitudes_of(const Array& vectors) {
  return visit_scalar(vectors.type, [&]<class T>(std::type_identity<T>) {
    const Buffer<Magnitude<T>> lengths(vectors.tuples);
    const std::span<const T> values = vectors.values<T>();
    for_blocks(vectors.tuples, tuples_per_block, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        double sum = 0;
        for (const T value : values.subspan(i * vectors.components, vectors.components)) {
          sum += static_cast<double>(value) * static_cast<double>(value);
        }
        lengths[i] = static_cast<Magnitude<T>>(std::sqrt(sum));
      }
    });
    return Array::of(lengths);
  });
}

std::shared_ptr<const Dataset> with_component(std::shared_ptr<const Dataset> dataset,
                                              const std::string& name) {
  const std::size_t mark = name.ends_with(']') ? name.rfind('[') : name.find_last_of("._: ");
  if (mark == std::string::npos || first_field_named(*dataset, name) != nullptr) return dataset;
  const std::size_t end = name.size() - (name.ends_with(']') ? 1 : 0);
  const auto component = component_named(lower_case(name.substr(mark + 1, end - mark - 1)));
  const FieldInfo* field = first_field_named(*dataset, name.substr(0, mark));
  if (!component || field == nullptr || field->components == 1) return dataset;
  if (*component != magnitude && *component >= field->components) {
    throw Error(ErrorKind::query, fmt::format(R"("{}" in "{}" has only the components 0 to {})",
                                              field->name, dataset->path(), field->components - 1));
  }
  const FieldInfo& whole = dataset->choose_field(field->name, field->components);
  return std::make_shared<ComponentDataset>(std::move(dataset), whole, *component, name);
}

}  // namespace codims
