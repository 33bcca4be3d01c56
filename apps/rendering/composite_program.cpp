#include "apps/rendering/partial_image.hpp"
#include "apps/rendering/programs.hpp"

namespace codims {
namespace {

// A group's state is a partial image with all of the layers so far, so merging is adding.
class Compositor final : public Accumulator {
 public:
  void grow(std::size_t group_count) override { groups_.resize(group_count); }

  void add(std::span<const Row> groups, const Batch& arguments) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (arguments[0].is_null(row)) continue;
      const auto& partial = arguments[0].values<Handle>()[row].as<PartialImage>();
      std::shared_ptr<PartialImage>& group = groups_[groups[row]];
      if (!group) group = std::make_shared<PartialImage>(partial.canvas);
      group->add(partial);
    }
  }

  void merge(std::span<const Row> groups, const Batch& states) override { add(groups, states); }

  Batch states() override {
    return column_of(PartialImage::handle_name, [](const auto& group) { return group; });
  }

  Batch results() override {
    return column_of(Image::handle_name, [](const auto& group) { return group->composite(); });
  }

 private:
  Batch column_of(const char* type,
                  const std::function<Value(const std::shared_ptr<PartialImage>&)>& value_of) {
    ColumnBuilder column(Type::handle_to(type));
    for (std::shared_ptr<PartialImage>& group : groups_) {
      column.append(group ? value_of(group) : Value());
      group.reset();
    }
    return {{column.finish()}, groups_.size()};
  }

  std::vector<std::shared_ptr<PartialImage>> groups_;  // null while a group is empty
};

}  // namespace

AggregateProgram composite_program() {
  AggregateProgram program{
      {.name = "composite",
       .arguments = {{"partial", Type::handle_to(PartialImage::handle_name)}},
       .traits = {.cost_per_row_ns = 1e6,
                  .summary = "The picture that partial pictures make, from front to back."}},
      {{"composite", Type::handle_to(Image::handle_name)}}};
  program.create = [](const Expr&, Runtime&) { return std::make_unique<Compositor>(); };
  return program;
}

}  // namespace codims
