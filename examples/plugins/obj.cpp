// A sink:  COPY (SELECT point FROM particles('seeds.csv')) TO 'cloud.obj'
#include <codims/plugin.hpp>

using namespace codims;

namespace {

std::size_t position_of_points(const Schema& schema) {
  const std::optional<std::size_t> position = find_field(schema, "point");
  if (position && schema[*position].type == Type::vec3) return *position;
  throw Error(ErrorKind::query, "an .obj file needs a VEC3 column named point",
              "select vec3(x, y, z) AS point");
}

// An OutputFile appears only on commit, so a query that fails leaves an earlier file as it was.
class ObjWriter final : public Writer {
 public:
  explicit ObjWriter(const SinkTarget& target)
      : position_(position_of_points(target.schema)), file_(target.path) {}

  // This runs on all threads, and what it returns runs in the order of the rows.
  std::function<void()> prepare(const Batch& rows) override {
    const Column& points = rows[position_];
    std::string lines;
    for (std::size_t row = 0; row < rows.rows; ++row) {
      if (points.is_null(row)) throw Error(ErrorKind::data, "an .obj file cannot hold NULL");
      const Vec3 p = points.values<Vec3>()[row];
      lines += "v " + format_real(p.x) + " " + format_real(p.y) + " " + format_real(p.z) + "\n";
    }
    return [this, lines = std::move(lines)] { file_.write(lines); };
  }

  void finish() override { file_.commit(); }

 private:
  std::size_t position_;
  OutputFile file_;
};

}  // namespace

CODIMS_PLUGIN(obj, registry) {
  registry.add(SinkProgram{
      {.name = "obj", .traits = {.summary = "The column point as Wavefront OBJ vertices."}},
      {".obj"},
      [](const SinkTarget& target, Runtime&) { return std::make_unique<ObjWriter>(target); }});
}
