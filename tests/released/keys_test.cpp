#include "tests/released/release.hpp"

namespace mpiemu::tests {
namespace {

bool has_type(const Json& value, const std::string& type) {
  return type == "integer" ? value.is_number_integer() : type == value.type_name();
}

// A line for each key of `shape` that the value lacks, or has with another type. A list needs an item of each shape.
std::string losses(const Json& shape, const Json& value, const std::string& path = "") {
  const std::string type = shape.is_string() ? shape.get<std::string>() : shape.type_name();
  if (!has_type(value, type)) return path + " is no longer " + type + '\n';
  std::string lines;
  if (shape.is_object()) {
    for (const auto& [key, inner] : shape.items()) {
      lines += value.contains(key) ? losses(inner, value[key], path + '/' + key) : path + '/' + key + " is gone\n";
    }
  } else if (shape.is_array()) {
    for (const Json& inner : shape) {
      std::string least = path + " is empty\n";
      for (std::size_t at = 0; at < value.size(); ++at) {
        const std::string of_item = losses(inner, value[at], path + "[]");
        if (at == 0 || of_item.size() < least.size()) least = of_item;
      }
      lines += least;
    }
  }
  return lines;
}

TEST(Keys, MayComeButNeitherGoNorChangeTheirType) {
  const Json shape = R"({"time": "number", "rows": [{"calls": "integer"}]})"_json;
  EXPECT_EQ(losses(shape, R"({"time": 1, "rows": [{"calls": 2, "new": 3}], "new": null})"_json), "");
  EXPECT_EQ(losses(shape, R"({"rows": [{"calls": 2.5}]})"_json), "/rows[]/calls is no longer integer\n/time is gone\n");
  EXPECT_EQ(losses(shape, R"({"time": "1", "rows": []})"_json), "/rows is empty\n/time is no longer number\n");
}

TEST_P(Release, JsonOutputsKeepEveryKeyAndItsType) {
  build("heat");
  build("pingpong");
  int outputs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path("keys"))) {
    const Json stored = file("keys/" + entry.path().filename().string());
    const std::string command = stored.at("command");
    // Some fail on purpose, and write their output all the same.
    const Outcome outcome = run_command(there + "rm -f out.* && " + command);
    ASSERT_NE(folder.read("out.json"), "") << command << '\n' << outcome.err;
    EXPECT_EQ(losses(stored.at("keys"), file("out.json")), "") << command;
    ++outputs;
  }
  EXPECT_GT(outputs, 0);
}

}  // namespace
}  // namespace mpiemu::tests
