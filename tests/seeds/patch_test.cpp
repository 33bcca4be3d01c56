#include <codims/boundary.hpp>

#include "tests/seeds/lab.hpp"

namespace codims::testing {
namespace {

template <class T>
Array array_with(std::initializer_list<T> values, std::size_t components = 1) {
  const Buffer<T> buffer(values.size());
  std::copy(values.begin(), values.end(), buffer.begin());
  return Array::of(buffer, components);
}

// The unit cube as two voxels, one below and one above z = 0.25, with a flow along x.
class ForkedChannel final : public Dataset, public Boundary {
 public:
  ForkedChannel() {
    const Buffer<double> points(36);
    for (std::size_t i = 0; i < 12; ++i) {
      points[3 * i] = static_cast<double>(i & 1);
      points[3 * i + 1] = static_cast<double>(i >> 1 & 1);
      points[3 * i + 2] = std::array{0.0, 0.25, 1.0}[i / 4];
    }
    const IndexLists cells{
        array_with<std::uint32_t>({8, 16}),
        array_with<std::uint32_t>({0, 1, 2, 3, 4, 5, 6, 7, 4, 5, 6, 7, 8, 9, 10, 11})};
    geometry_ = std::make_shared<Geometry>(
        Geometry{Mesh{Array::of(points, 3), array_with<std::uint8_t>({11, 11}), cells, {}, {}}});
  }

  const std::string& path() const override { return path_; }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }
  std::shared_ptr<const Geometry> geometry(std::size_t /*snapshot*/) const override {
    return geometry_;
  }

  Array read(const FieldInfo& /*field*/, std::size_t /*snapshot*/) const override {
    const Buffer<float> velocities(36);
    for (std::size_t i = 0; i < velocities.size(); ++i) velocities[i] = i % 3 == 0 ? 1 : 0;
    return Array::of(velocities, 3);
  }

  std::vector<Patch> patches(std::size_t /*snapshot*/) const override {
    const Array one_face = array_with<std::uint32_t>({4});
    return {
        {"inlet",
         {array_with<std::uint32_t>({4, 8}), array_with<std::uint32_t>({0, 2, 6, 4, 4, 6, 10, 8})}},
        {"low", {one_face, array_with<std::uint32_t>({1, 3, 7, 5})}},
        {"high", {one_face, array_with<std::uint32_t>({5, 7, 11, 9})}}};
  }

  std::vector<std::optional<Array>> read_on_patches(const FieldInfo& /*field*/,
                                                    std::size_t /*snapshot*/) const override {
    return std::vector<std::optional<Array>>(3);
  }

 private:
  std::string path_ = "forked.channel";
  std::vector<double> times_{0};
  std::vector<FieldInfo> fields_{{"U", FieldInfo::Location::points, ScalarType::float32, 3}};
  std::shared_ptr<const Geometry> geometry_;
};

void add_channel_reader(Registry& registry) {
  registry.add(DatasetReader{{".channel"}, [](const std::string&, Runtime&) {
                               return std::make_shared<ForkedChannel>();
                             }});
}

TEST_CASE("seeds cover a patch by area, just inside it") {
  Session session(2, add_channel_reader);
  const Result seeds = session.run(
      "SELECT min(x) AS near, max(x) AS far, sum(z < 0.25) AS low, avg(y) AS y, avg(z) AS z "
      "FROM seed_patch('forked.channel', 'inlet', 4000)");
  CHECK(seeds.at(0, "near").real() > 0);
  CHECK(seeds.at(0, "far").real() < 1e-3);
  CHECK(seeds.at(0, "low") == Value(1000));
  CHECK(seeds.at(0, "y").real() == doctest::Approx(0.5).epsilon(0.01));
  CHECK(seeds.at(0, "z").real() == doctest::Approx(0.5).epsilon(0.01));
  CHECK(session.error("SELECT * FROM seed_patch('forked.channel', 'inlett')").find("\"inlet\"") !=
        std::string::npos);
}

TEST_CASE("outlets share a uniform flow by their areas") {
  Session session(2, add_channel_reader);
  const Scratch scratch;
  session.run("COPY seed_patch('forked.channel', 'inlet', 400) TO " +
              quote_text(scratch.path("seeds.csv")));
  const Result shares = run_recipe(
      session, "outlets",
      {{"flow", "forked.channel"},
       {"seeds", scratch.path("seeds.csv")},
       {"outlets", scratch.write("outlets.csv", "name,x,y,z\nlow,1,0.5,0.125\nhigh,1,0.5,0.375\n")},
       {"dt", 0.07},
       {"steps", 50}});
  CHECK(shares.lines() == Lines{"left_domain high 300 0.75", "left_domain low 100 0.25"});
}

}  // namespace
}  // namespace codims::testing
