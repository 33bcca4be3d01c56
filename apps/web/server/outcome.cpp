#include "apps/web/server/outcome.hpp"

#include <sodium.h>

#include "wrappers/png/encoder.hpp"

namespace codims::web {
namespace {

constexpr std::size_t bytes_per_cell = 24;

std::string as_data_url(const Image& image) {
  const std::string png = encode_png(image);
  std::string text(sodium_base64_encoded_len(png.size(), sodium_base64_VARIANT_ORIGINAL), '\0');
  sodium_bin2base64(text.data(), text.size(), reinterpret_cast<const unsigned char*>(png.data()),
                    png.size(), sodium_base64_VARIANT_ORIGINAL);
  text.pop_back();
  return "data:image/png;base64," + text;
}

class ResultWriter final : public Writer {
 public:
  ResultWriter(Outcome& outcome, const Schema& schema)
      : outcome_(outcome), schema_(schema), values_(schema.size(), Json::array()) {}

  std::function<void()> prepare(const Batch& rows) override {
    return [this, rows] {
      for (std::size_t row = 0; row < rows.rows && has_room(rows_ + row); ++row) {
        for (std::size_t i = 0; i < values_.size(); ++i)
          values_[i].push_back(cell(rows[i].get(row)));
      }
      rows_ += rows.rows;
    };
  }

  void finish() override {
    Json columns = Json::array();
    for (std::size_t i = 0; i < values_.size(); ++i) {
      columns.push_back({{"name", schema_[i].name}, {"type", schema_[i].type.name()}});
      columns.back()["values"] = std::move(values_[i]);
    }
    outcome_.results.push_back({{"rows", rows_}});
    outcome_.results.back()["columns"] = std::move(columns);
  }

 private:
  bool has_room(std::size_t kept) const {
    return kept < outcome_.most_rows && outcome_.bytes_left > 0;
  }

  Json cell(const Value& value) {
    Json json;
    if (value.type() != Type::handle_to(Image::handle_name)) {
      json = json_of(value);
    } else if (!outcome_.wants_picture) {
      json = as_data_url(value.handle().as<Image>());
    } else if (!outcome_.picture) {
      outcome_.picture =
          std::static_pointer_cast<const Image>(value.handle().object->shared_from_this());
    }
    const std::size_t bytes =
        bytes_per_cell + (json.is_string() ? json.get_ref<const std::string&>().size() : 0);
    outcome_.bytes_left -= std::min(bytes, outcome_.bytes_left);
    return json;
  }

  Outcome& outcome_;
  Schema schema_;
  std::vector<Json> values_;
  std::size_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Writer> open_result_in(Outcome& outcome, const Schema& schema) {
  return std::make_unique<ResultWriter>(outcome, schema);
}

}  // namespace codims::web
