#include "compute/origin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/file_log.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compute/own_code.hpp"

namespace mpiemu::compute {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_fact = "the file ";
constexpr std::string_view folder_fact = "the list of files in ";
constexpr std::string_view variable_fact = "the variable ";

std::string checksum_of_names(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(folder, ignored)) names.insert(file.filename());
  names.erase("__pycache__");
  return checksum_of(fmt::format("{}", fmt::join(names, "/")));
}

// So that the folder may move.
std::string name_in(const std::string& directory, const std::string& file) {
  const fs::path path = fs::path(file).lexically_normal(), inside = path.lexically_relative(directory);
  return *inside.begin() == ".." ? path : inside;
}

// Values may be secrets, or no text, so none is kept as it is.
std::string value_of(const std::string& fact, const Circumstances& run) {
  if (fact.starts_with(file_fact)) return checksum_of_file(fs::path(run.directory) / fact.substr(file_fact.size()));
  if (fact.starts_with(folder_fact))
    return checksum_of_names(fs::path(run.directory) / fact.substr(folder_fact.size()));
  if (fact.starts_with(variable_fact)) {
    const auto variable = run.environment->find(fact.substr(variable_fact.size()));
    return variable == run.environment->end() ? "none" : checksum_of(variable->second);
  }
  if (fact == cores_fact) return run.cores;
  if (fact == input_fact) return checksum_of_file("/proc/self/fd/0");
  if (run.command.empty()) return "none";
  if (fact == "the program") return checksum_of_file(run.command.front());
  return checksum_of(fmt::format("{}", fmt::join(run.command.begin() + 1, run.command.end(), "\n")));
}

// Or to the shell.
bool belongs_to_the_launcher(std::string_view variable) {
  constexpr auto of_the_place =
      std::to_array<std::string_view>({"HOSTNAME", "ENVIRONMENT", "TMPDIR", "PWD", "OLDPWD", "SHLVL", "_"});
  return variable.starts_with("MPIEMU_") || variable.starts_with("PMI_") || variable.starts_with("LD_") ||
         std::ranges::count(of_the_place, variable) > 0;
}

}  // namespace

Origin origin_of(const Circumstances& run, const Inputs& inputs, fs::file_time_type start) {
  Origin origin{{"the program", ""}, {"the list of arguments", ""}, {input_fact, ""}};
  if (inputs.threads) origin[cores_fact];

  std::set<std::string> variables = inputs.variables;
  std::erase_if(variables, is_batch_variable);
  variables.insert(run.given_variables.begin(), run.given_variables.end());
  if (inputs.threads || run.environment->contains("OMP_NUM_THREADS")) variables.insert("OMP_NUM_THREADS");
  for (const std::string& name : variables) {
    if (!belongs_to_the_launcher(name)) origin[std::string(variable_fact) + name];
  }

  // An interpreter reads its script before it is a rank.
  std::set<std::string> files = inputs.files;
  for (std::size_t at = 1; at < run.command.size(); ++at) files.insert(fs::path(run.directory) / run.command[at]);
  for (const std::string& file : files) {
    std::error_code error;
    const bool was_missed = inputs.files.contains(file) && !fs::exists(file, error);
    const bool was_read = fs::is_regular_file(file, error) && !has_changed_since(file, start);
    // Saved times outlive the version of mpiemu that measured them.
    if (belongs_to_the_system(file) || is_ours(fs::canonical(file, error).native()) || !(was_missed || was_read))
      continue;
    if (fs::equivalent(file, "/proc/self/fd/0", error) ||
        (!run.command.empty() && fs::equivalent(file, run.command[0], error)))
      continue;
    origin[std::string(file_fact) + name_in(run.directory, file)];
  }
  // Results and logs appear in the working directory.
  for (const std::string& folder : inputs.folders) {
    if (std::error_code error; !fs::equivalent(folder, run.directory, error) && !has_changed_since(folder, start))
      origin[std::string(folder_fact) + name_in(run.directory, folder)];
  }

  for (auto& [fact, value] : origin) value = value_of(fact, run);
  return origin;
}

std::vector<std::string> files_among(const Origin& origin) {
  std::vector<std::string> files;
  for (const auto& [fact, value] : origin) {
    if (fact.starts_with(file_fact)) files.push_back(fact.substr(file_fact.size()));
  }
  return files;
}

std::optional<std::string> find_change(const Origin& saved, const Circumstances& run) {
  for (const auto& [fact, value] : saved) {
    if (value_of(fact, run) != value) return fact;
  }
  for (const std::string& name : run.given_variables) {
    if (std::string fact = std::string(variable_fact) + name; !saved.contains(fact) && !belongs_to_the_launcher(name))
      return fact;
  }
  return std::nullopt;
}

}  // namespace mpiemu::compute
