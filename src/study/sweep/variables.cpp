#include "study/sweep/variables.hpp"

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "sim/settings_report.hpp"

namespace mpiemu::study {
namespace {

std::optional<std::set<std::string>> names_of_the_submitter;

}  // namespace

Environment variables_that_count() {
  Environment variables = process_environment();
  std::erase_if(variables, [](const auto& each) {
    return is_batch_variable(each.first) || (names_of_the_submitter && !names_of_the_submitter->contains(each.first));
  });
  return variables;
}

bool is_read_at_loading(std::string_view name) {
  return name.starts_with("OMP_") || name.starts_with("GOMP_") || name.ends_with("_NUM_THREADS") ||
         name == "LD_LIBRARY_PATH" || name == "LD_PRELOAD" || name == "PYTHONPATH";
}

Environment inherited_settings() {
  Environment settings = variables_that_count();
  std::erase_if(settings, [](const auto& each) {
    return sim::is_for_the_program(each.first) && !is_read_at_loading(each.first);
  });
  return settings;
}

std::string describe_variables() {
  nlohmann::json description = {{"settings", inherited_settings()}, {"names", nlohmann::json::array()}};
  for (const auto& [name, value] : variables_that_count()) description["names"].push_back(name);
  return description.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void adopt_variables(const std::string& description) {
  const nlohmann::json submitter = nlohmann::json::parse(description);
  for (const auto& [name, value] : process_environment()) {
    if (!sim::is_for_the_program(name) || is_read_at_loading(name)) unsetenv(name.c_str());
  }
  for (const auto& [name, value] : submitter.at("settings").get<Environment>()) setenv(name.c_str(), value.c_str(), 1);
  names_of_the_submitter = submitter.at("names").get<std::set<std::string>>();
}

}  // namespace mpiemu::study
