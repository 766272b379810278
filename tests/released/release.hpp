#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/support/programs.hpp"

namespace mpiemu::tests {

using Json = nlohmann::json;

// A working copy of one folder of tests/data/released. What the tests ask of it must hold under better models too.
class Release : public testing::TestWithParam<std::string> {
 protected:
  Release() {
    std::filesystem::copy(original, folder.path(), std::filesystem::copy_options::recursive);
    output_of(there + R"(for file in *.frozen plugins/*.frozen; do cp "$file" "${file%.frozen}"; done)");
  }

  Json file(const std::string& name) const {
    return Json::parse(folder.read(name), nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  }
  // Those with which the release made the file.
  std::string arguments(const std::string& name) const {
    return " " + file("arguments.json").at(name).get<std::string>();
  }
  Json json_of(const std::string& command, const std::string& rest) const {
    return Json::parse(output_of(there + "mpiemu " + command + " --json - " + rest));
  }
  void build(const std::string& name) const { output_of(there + "mpicc -O2 " + name + ".c -o " + name); }

  const TemporaryFolder folder;
  const std::string original = source_path("tests/data/released/" + GetParam());
  const std::string there = "cd '" + folder.path() + "' && ";
};

}  // namespace mpiemu::tests
